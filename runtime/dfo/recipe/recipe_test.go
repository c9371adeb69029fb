package recipe

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo"
)

var (
	spec    = dfo.Spec{SpecID: "spec_a"}
	aid     = From(spec)
	people  = From(dfo.Spec{SpecID: "spec_b"})
	derived = dfo.Ref{Members: []dfo.RefMember{{Spec: dfo.RefSpec{SpecID: "ops_c", Recipe: dfo.Recipe{ReplayKey: "k"}}, ContentVersion: "ocv_c"}}}
	donor   = []string{"origin"}
)

func refOf(cuts ...bool) (ref dfo.Ref) {
	for _, cut := range cuts {
		ref.Members = append(ref.Members, dfo.RefMember{
			Spec: dfo.RefSpec{SpecID: "spec_a"}, ContentVersion: "cv_a",
			Artifact: dfo.RefArtifact{Rendering: dfo.Rendering{Format: "parquet", Layout: "frame", WithoutPartyTotals: cut}},
		})
	}
	return ref
}

func sameJSON(t *testing.T, want, got string) {
	t.Helper()
	var w, g any
	if err := errors.Join(json.Unmarshal([]byte(want), &w), json.Unmarshal([]byte(got), &g)); err != nil {
		t.Errorf("%v: %s", err, got)
	} else if diff := cmp.Diff(w, g); diff != "" {
		t.Error(diff)
	}
}

func TestRoots(t *testing.T) {
	several, _ := json.Marshal(refOf(true, false))
	grouping := Grouping{By: []string{"p"}, Levels: map[string]int{"p": 0}, Codes: map[string][]string{"p": {"c"}}}
	for want, r := range map[string]Recipe{
		`{"spec_id":"spec_a","rendering":{"without_party_totals":true}}`:                           aid,
		`{"spec_id":"spec_a","rendering":{"without_party_totals":false,"columns":[]}}`:             From(spec, PartyTotals(), Columns()),
		`{"spec_id":"spec_a","content_version":"cv_a","rendering":{"without_party_totals":true}}`:  From(refOf(true)),
		`{"spec_id":"spec_a","content_version":"cv_a","rendering":{"without_party_totals":false}}`: From(&dfo.Dataset{Ref: refOf(false)}),
		`{"spec_id":"ops_c","content_version":"ocv_c"}`:                                            From(derived),
		`{"ref":` + string(several) + `}`:                                                          From(refOf(true, false)),
		`{"spec_id":"spec_a","rendering":{"without_party_totals":true,
			"groupby":{"by":["p"],"op":"sum","levels":{"p":0},"codes":{"p":["c"]}}}}`: From(spec, GroupBy(grouping)),
	} {
		sameJSON(t, want, r.String())
	}
	if _, err := From(derived).Tree(); err != nil {
		t.Errorf("an earlier result needs no step: %v", err)
	}
}

func TestSteps(t *testing.T) {
	for _, c := range []struct {
		r               Recipe
		verb, arguments string
		hasOther        bool
	}{
		{aid.Filter(Keep("origin", "a", "b"), Where("value", AtLeast, 0), PlaceLevel("destination", "country")), "filter",
			`{"predicates":[{"kind":"category_match","column":"origin","values":["a","b"]},
			{"kind":"ordered_threshold","column":"value","op":"gte","value":0},{"kind":"place_level","column":"destination","level":"country"}]}`, false},
		{aid.Aggregate(Aggregate{}), "aggregate", `{"group_by":["time_period"],"aggregation":"sum"}`, false},
		{aid.Aggregate(Aggregate{By: []string{"origin", "time_period"}, How: Mean, Unit: "u", AllowSparseBreakdowns: true}), "aggregate",
			`{"group_by":["time_period","origin"],"aggregation":"mean","unit":"u","allow_sparse_breakdowns":true}`, false},
		{aid.Growth(Growth{Window: Years(2020, 2010)}), "growth", `{"window_start":"2020","window_end":"2010","entity_by":[],"change":"relative"}`, false},
		{aid.Growth(Growth{Window: Window{LatestYear(-4), LatestYear(0)}, By: donor, Change: Difference, Unit: "u"}), "growth",
			`{"window_start":{"anchor":"latest","offset":-4},"window_end":{"anchor":"latest","offset":0},"entity_by":["origin"],"change":"absolute","unit":"u"}`, false},
		{aid.Rank(Rank{By: donor}), "rank", `{"rank_by":["origin"]}`, false},
		{aid.Rank(Rank{By: donor, Per: []string{"p"}, PerPeriod: true, Window: Years(1000, 9999), How: Max, Limit: new(1000), Ascending: true, Unit: "u", AllowSparseBreakdowns: true}),
			"rank", `{"rank_by":["origin"],"partition_by":["p"],"per_period":true,"window_start":"1000","window_end":"9999",
			"aggregation":"max","limit":1000,"ascending":true,"unit":"u","allow_sparse_breakdowns":true}`, false},
		{aid.ShareOf(Share{By: donor}), "share_of", `{"numerator_by":["origin"]}`, false},
		{aid.ShareOf(Share{Total: &people, On: []Pairing{On("origin")}}), "share_of", `{"on":["origin"]}`, true},
		{aid.QuotientOf(people, Pair("destination", "place"), On("p")), "quotient_of", `{"on":{"destination":"place","p":"p"}}`, true},
		{aid.SumOf(people), "sum_of", `{}`, true},
		{aid.Compare(people, On("b", "a")), "compare", `{"on":["b","a"]}`, true},
		{aid.Join(people), "join", `{}`, true},
	} {
		inputs := `"data":` + aid.String()
		if c.hasOther {
			inputs += `,"other":` + people.String()
		}
		tree, err := c.r.Tree()
		if err != nil {
			t.Fatal(err)
		}
		sameJSON(t, `{"verb":"`+c.verb+`","arguments":`+c.arguments+`,"inputs":{`+inputs+`}}`, string(tree))
		if node := new(wire.StepNode); codec.Unmarshal(tree, node) != nil || string(node.Verb) != c.verb {
			t.Errorf("%s is no step of the contract", tree)
		}
	}
}

func TestRefusals(t *testing.T) {
	doubled := aid
	for range 100 {
		doubled = doubled.SumOf(doubled)
	}
	for _, c := range []struct {
		r    Recipe
		want string
	}{
		{Recipe{}, "is empty"},
		{aid, "no step"},
		{From(refOf(true, true)), "no step"},
		{From(dfo.Spec{}), "spec id"},
		{From(dfo.Ref{}), "no member"},
		{From((*dfo.Dataset)(nil)), "nil dataset"},
		{From(&dfo.Dataset{NoRef: errors.New("it was pivoted")}), "it was pivoted"},
		{From(refOf(true), PartyTotals()), "cannot add party totals"},
		{From(derived, Columns()), "no options"},
		{From(refOf(true, true), Columns()), "no options"},
		{From(spec, GroupBy(Grouping{})), "column in GroupBy"},
		{From(spec, GroupBy(Grouping{By: donor, Levels: map[string]int{"p": 1}})), "Levels"},
		{From(spec, GroupBy(Grouping{By: donor, Codes: map[string][]string{"origin": nil}})), "Codes"},
		{aid.Filter(), "needs a condition"},
		{aid.Filter(Condition{}), "empty condition"},
		{aid.Filter(Keep("origin")), "needs a value"},
		{aid.Filter(Keep("", "a")), "not blank"},
		{aid.Filter(Keep("origin", "\xff")), "UTF-8"},
		{aid.Filter(Where("value", ">", 1)), "comparison"},
		{aid.Filter(Where("value", Above, math.NaN())), "finite"},
		{aid.Aggregate(Aggregate{How: "median"}), "median"},
		{aid.Aggregate(Aggregate{By: []string{" "}}), "not blank"},
		{aid.Growth(Growth{}), "needs a Window"},
		{aid.Growth(Growth{Window: Years(999, 2000)}), "not 999"},
		{aid.Growth(Growth{Window: Years(2000, 10000)}), "not 10000"},
		{aid.Growth(Growth{Window: Window{Year(2000), LatestYear(1)}}), "not 1 "},
		{aid.Growth(Growth{Window: Window{LatestYear(-10000), LatestYear(0)}}), "not -10000"},
		{aid.Growth(Growth{Window: Years(2000, 2001), Change: "ratio"}), "ratio"},
		{aid.Rank(Rank{}), "column in By"},
		{aid.Rank(Rank{By: donor, Per: []string{}}), "column in Per"},
		{aid.Rank(Rank{By: donor, Per: donor}), "both By and Per"},
		{aid.Rank(Rank{By: donor, Per: []string{"p", "p"}}), "twice"},
		{aid.Rank(Rank{By: donor, Limit: new(0)}), "not 0"},
		{aid.Rank(Rank{By: donor, Limit: new(1001)}), "not 1001"},
		{aid.Rank(Rank{By: donor, Window: Window{End: Year(2020)}}), "both ends"},
		{aid.ShareOf(Share{}), "or a Total"},
		{aid.ShareOf(Share{By: donor, On: []Pairing{On("origin")}}), "only with a Total"},
		{aid.ShareOf(Share{Total: &people, On: []Pairing{}}), "pair rows on"},
		{aid.Join(people, On()), "pair rows on"},
		{aid.Join(people, On("a"), Pair("a", "b")), "twice"},
		{aid.Compare(Recipe{}), "is empty"},
		{aid.Filter().Rank(Rank{}), "Filter needs"},
		{aid.SumOf(people.Filter(), On()), "Filter needs"},
		{doubled, "larger than"},
	} {
		tree, err := c.r.Tree()
		if e, ok := errors.AsType[*dfo.Error](err); !ok || e.Code != codes.InvalidArgument || !strings.Contains(err.Error(), c.want) || tree != nil {
			t.Errorf("got %s, %v, want a refusal with %q", tree, err, c.want)
		}
	}
}

func TestARecipeNeverChanges(t *testing.T) {
	columns, limit := []string{"time_period", "origin"}, 3
	base := From(spec, Columns(columns...), GroupBy(Grouping{By: columns})).
		Filter(Keep("origin", columns...)).Aggregate(Aggregate{By: columns}).Rank(Rank{By: columns, Limit: &limit}).Join(people, On(columns...))
	if columns[0] != "time_period" {
		t.Errorf("the caller's slice became %q", columns)
	}
	before := base.String()
	columns[0], columns[1], limit = "x", "y", 4
	base.Filter(Keep("place", "a"))
	if after := base.String(); after != before {
		t.Errorf("%s became %s", before, after)
	}
}
