package provenance_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo"
)

func id(prefix string, n int) string { return fmt.Sprintf("%s_%032d", prefix, n) }

func quoted(text string) string { return strconv.Quote(text) }

// withRef completes the members from the ref.
func withRef(d *dfo.Dataset, named ...dfo.RefMember) *dfo.Dataset {
	for i, r := range named {
		r.Sentence, r.Artifact = "Aid.", dfo.RefArtifact{Digest: fmt.Sprintf("sha256:%064d", i), Rendering: dfo.Rendering{Format: "parquet"}}
		m := &d.Members[i]
		m.Parts, m.Sentence, m.SpecID, m.ContentVersion, m.Digest = r.Parts, r.Sentence, r.Spec.SpecID, r.ContentVersion, r.Artifact.Digest
		d.Ref.Members = append(d.Ref.Members, r)
	}
	return d
}

// fetched is a partial fetch of two members, with a value in every field that the formats hold.
func fetched() *dfo.Dataset {
	member := func(n int, part string) dfo.RefMember {
		definition := fmt.Appendf(nil, `{"schema_version":1,"spec_id":%q,"identity":{"z":1,"a":9007199254740993}}`, id("spec", n))
		return dfo.RefMember{Parts: []string{part}, ContentVersion: id("cv", n), Spec: dfo.RefSpec{SpecID: id("spec", n), Definition: definition}}
	}
	citation := dfo.Citation{Text: "Ours <2026>.", Sources: []dfo.Source{
		{Ref: "provenance/A", Label: "A", Licence: "CC0", LicenceURL: "https://a.example/l", URL: "https://a.example/?a&b"}, {Ref: "provenance/B", Label: "B"},
	}}
	unit := func(cell string) dfo.KeptSeries {
		return dfo.KeptSeries{Series: map[string]json.RawMessage{"unit": json.RawMessage(cell)}, TimePeriods: []string{"2021", "2022"}}
	}
	return withRef(&dfo.Dataset{
		Members: []dfo.Member{
			{Citation: citation, Rows: 3, Pinned: codec.Some(false), HeldUntil: "2027-03-01"},
			{Citation: citation, Rows: 0, Pinned: codec.Some(false), HeldUntil: "2027-02-01"},
		},
		Sentence: "Aid for \"water\" & energy.", Question: "water, energy and Congo", Citation: citation, Licences: []string{"CC0"},
		Missing: []dfo.Gap{{
			Part: 2, Kind: codes.GapChoice, VariableText: "Congo", Reason: "entity_ambiguous", Message: "Which Congo?",
			Served:  json.RawMessage(`{"status":"no_data","variable_text":"Congo","no_data":{"reason":"entity_ambiguous"}}`),
			Options: []dfo.Choice{{Label: "Congo, Rep.", Mentions: []string{"Congo"}, Group: -1, DataQuery: json.RawMessage(`{"parts":[]}`)}},
		}},
		Notes:               []dfo.Note{{Code: "thin", Severity: "info", Message: "Few rows.", SpecID: id("spec", 1)}, {Code: "x", Severity: "warn", Message: "X."}},
		Assumptions:         []dfo.Assumption{{Kind: "default", BindingRef: "how:type", Text: "grants", Refs: []string{"Grant"}}, {Kind: "k", BindingRef: "b", Text: "t"}},
		Departures:          []dfo.Departure{{Code: "wider", Text: "Wider.", Asked: "a", Shown: "s", BindingRef: "b"}, {Code: "c", Text: "T."}},
		RequestedOperations: []dfo.RequestedOperation{{Verb: "growth", Phrase: "by 2030", Over: "origin", TargetYear: codec.Some[int64](2030)}, {Verb: "rank", Phrase: "top"}},
		PartyTotalsLeftOut: []dfo.LeftOutTotals{
			{SpecID: id("spec", 1), Role: "donor", Entities: []string{"All"}, Provenance: codec.Some("provenance/A"), KeptIn: []dfo.KeptSeries{unit(`"USD"`), unit(`{"per":"head"}`)}},
			{SpecID: id("spec", 1), Role: "donor", Entities: []string{"All"}, Provenance: codec.Null[string]()},
			{SpecID: id("spec", 2), Role: "donor"},
		},
		FetchedAt: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), Stale: true, HeldUntil: "2027-02-01", LayoutVersion: "4",
	}, member(1, "water"), member(2, "energy"))
}

// derived is the pinned result of an analysis that read two roots.
func derived() *dfo.Dataset {
	roots := []dfo.Root{{SpecID: id("spec", 1), ContentVersion: id("cv", 1)}, {SpecID: id("spec", 2), ContentVersion: id("cv", 2)}}
	roots[0].Rendering.Format, roots[1].Rendering.Format = "parquet", "parquet"
	dropped := dfo.DroppedSeries{Coordinates: map[string]string{"donor": "A"}, Side: "left", Reason: "gap", Rows: 3}
	dropped.Step.Verb, dropped.Step.Node = "growth", 1
	return withRef(&dfo.Dataset{
		Members: []dfo.Member{{Rows: 1, Pinned: codec.Some(true)}}, Complete: true, Pinned: true, LayoutVersion: "frame",
		Steps:              []dfo.Step{{Verb: "growth"}, {Verb: "rank", By: []string{"recipient"}, Limit: codec.Some[int64](3), Per: []string{"donor"}}},
		LeftOut:            &dfo.LeftOutSeries{Series: []dfo.DroppedSeries{dropped, {}}},
		PartyTotalsLeftOut: []dfo.LeftOutTotals{{SpecID: id("spec", 1), Role: "donor"}, {SpecID: id("spec", 2), Role: "donor"}},
	}, dfo.RefMember{
		Spec:           dfo.RefSpec{SpecID: id("ops", 1), Recipe: dfo.Recipe{NormalFormHash: id("rnf", 1), ReplayKey: id("rpk", 1)}},
		ContentVersion: id("ocv", 1), OutputDigest: id("out", 1), ExecutionIdentity: "1|2|3", Roots: roots,
	})
}

func unpartitioned() *dfo.Dataset {
	d := derived()
	d.Steps[1].Per = nil
	return d
}

func withoutRef() *dfo.Dataset { return &dfo.Dataset{Sentence: "Some rows.", Complete: true} }

var datasets = []func() *dfo.Dataset{fetched, derived, unpartitioned, withoutRef}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decoded(data []byte) (value any) {
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		panic(err)
	}
	return value
}

func isPlain(key string) bool {
	return !strings.HasPrefix(key, "dfo.") || slices.Contains([]string{"dfo.format_version", "dfo.sentence", "dfo.licence"}, key)
}

// treeOf decodes the keys that hold JSON, and keysOf encodes them again.
func treeOf(keys map[string]string) map[string]any {
	tree := map[string]any{}
	for key, text := range keys {
		if tree[key] = text; !isPlain(key) {
			tree[key] = decoded([]byte(text))
		}
	}
	return tree
}

func keysOf(tree any) map[string]string {
	keys := map[string]string{}
	for key, value := range tree.(map[string]any) {
		if keys[key] = fmt.Sprint(value); !isPlain(key) {
			keys[key] = string(must(json.MarshalIndent(value, "", " ")))
		}
	}
	return keys
}

// edit sets what is at a path to some JSON, or with "" removes it. Each edit is "PATH JSON".
func edit(tree any, edits ...string) any {
	var set func(node any, path []string, value string) any
	set = func(node any, path []string, value string) any {
		if len(path) == 0 {
			return decoded([]byte(value))
		}
		remove := len(path) == 1 && value == ""
		if list, ok := node.([]any); ok {
			i := must(strconv.Atoi(path[0]))
			if remove {
				return slices.Delete(list, i, i+1)
			}
			list[i] = set(list[i], path[1:], value)
		} else if object := node.(map[string]any); remove {
			delete(object, path[0])
		} else {
			object[path[0]] = set(object[path[0]], path[1:], value)
		}
		return node
	}
	for _, e := range edits {
		path, value, _ := strings.Cut(e, " ")
		set(tree, strings.Split(path, "/")[1:], value)
	}
	return tree
}

func editedKeys(d *dfo.Dataset, edits ...string) map[string]string {
	return keysOf(edit(treeOf(must(d.Metadata())), edits...))
}

func editedRecord(d *dfo.Dataset, edits ...string) []byte {
	return must(json.Marshal(edit(decoded(must(json.Marshal(d.Provenance()))), edits...)))
}

// wantFault wants the code that the SDK gives for a reason, which an older contract may lack.
func wantFault(t *testing.T, err error, reason codes.Code, pointer string) {
	t.Helper()
	if e, ok := errors.AsType[*dfo.Error](err); !ok || e.Code != dfo.NewError(reason, "", nil).Code || e.Pointer != pointer {
		t.Errorf("got %v, want %s at %s", err, reason, pointer)
	}
}

func TestBothFormatsKeepEveryFact(t *testing.T) {
	for i, version := range []string{"1", "3", "2", "1"} {
		d := datasets[i]()
		keys := must(d.Metadata())
		loaded := must(dfo.ParseMetadata(keys))
		if diff := cmp.Diff(d, loaded, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(dfo.Dataset{}, "NoRef")); diff != "" || keys["dfo.format_version"] != version {
			t.Errorf("format %s, want %s: %s", keys["dfo.format_version"], version, diff)
		}
		if diff := cmp.Diff(keys, must(loaded.Metadata())); diff != "" {
			t.Error(diff)
		}
		var stored struct{ Of dfo.Provenance }
		err := json.Unmarshal(must(json.Marshal(map[string]any{"Of": d.Provenance()})), &stored)
		if diff := cmp.Diff(loaded.Provenance(), stored.Of, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Error(diff, err)
		}
	}
}

func TestWhatIsWritten(t *testing.T) {
	d := fetched()
	d.FetchedAt = time.Date(2027, 1, 2, 3, 4, 5, 999, time.FixedZone("", 3600))
	d.Missing[0].Options = append(d.Missing[0].Options, dfo.Choice{Label: "a candidate", Spec: &dfo.Spec{}})
	keys := must(d.Metadata())
	for key, want := range map[string]string{
		"dfo.fetched_at": `"2027-01-02T02:04:05Z"`,
		"dfo.sources":    `["A","B"]`,
		"dfo.sentence":   `Aid for "water" & energy.`,
		"dfo.retention":  `[{"pinned":false,"held_until":"2027-03-01"},{"pinned":false,"held_until":"2027-02-01"}]`,
	} {
		if keys[key] != want {
			t.Errorf("%s is %s, want %s", key, keys[key], want)
		}
	}
	if strings.Contains(keys["dfo.dataset"], "a candidate") {
		t.Error("a candidate reading is among the options")
	}
	want := []string{"dfo.citation", "dfo.dataset", "dfo.format_version", "dfo.licence", "dfo.sentence", "dfo.sources"}
	if got := slices.Sorted(maps.Keys(must(withoutRef().Metadata()))); !slices.Equal(got, want) {
		t.Errorf("a dataset without a ref has the keys %v", got)
	}

	d.Members = d.Members[:1]
	_, err := d.Metadata()
	wantFault(t, err, "format_invalid", "/dfo.dataset/member_rows")
	p := fetched().Provenance()
	p.Pinned = true
	_, err = json.Marshal(p)
	wantFault(t, err, "format_invalid", "/pinned")
}

func TestMetadataThatIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		keys map[string]string
		want func(*dfo.Dataset) bool
	}{
		"format 3 without per": {editedKeys(unpartitioned(), `/dfo.format_version "3"`),
			func(d *dfo.Dataset) bool { return must(d.Metadata())["dfo.format_version"] == "2" }},
		"no fetch time": {editedKeys(fetched(), "/dfo.fetched_at"), func(d *dfo.Dataset) bool { return d.FetchedAt.IsZero() }},
		"a fetch time in a zone": {editedKeys(fetched(), `/dfo.fetched_at "2027-01-02T04:04:05.5+01:00"`),
			func(d *dfo.Dataset) bool { return d.FetchedAt.Equal(fetched().FetchedAt.Add(time.Second / 2)) }},
		"no retention, held": {editedKeys(fetched(), "/dfo.retention"),
			func(d *dfo.Dataset) bool {
				return d.Members[0].Pinned.IsZero() && d.Members[0].HeldUntil == "2027-02-01"
			}},
		"no retention, pinned": {editedKeys(derived(), "/dfo.retention"), func(d *dfo.Dataset) bool { return d.Members[0].Pinned.Value() }},
		"a pinned member's day does not count": {editedKeys(fetched(), "/dfo.retention/1/pinned true", `/dfo.dataset/held_until "2027-03-01"`),
			func(d *dfo.Dataset) bool { return d.Provenance().HeldUntil == "2027-03-01" }},
		"integers with a point": {editedKeys(derived(), "/dfo.dataset/member_rows/0 7.0", "/dfo.steps/1/limit 2e0", "/dfo.left_out/series/0/rows 5.0"),
			func(d *dfo.Dataset) bool {
				return d.Members[0].Rows == 7 && d.Steps[1].Limit.Value() == 2 && d.LeftOut.Series[0].Rows == 5
			}},
		"unknown keys in any case": {editedKeys(derived(), "/dfo.later 1", `/other "x"`, "/dfo.retention/0/Pinned false", "/dfo.left_out/series/0/Rows 9"),
			func(d *dfo.Dataset) bool { return d.Members[0].Pinned.Value() && d.LeftOut.Series[0].Rows == 3 }},
		"optional properties left out": {editedKeys(fetched(), "/dfo.sources", "/dfo.licence", "/dfo.citation/sources/0/url", "/dfo.dataset/warnings/0/spec_id"),
			func(d *dfo.Dataset) bool { return d.Licences[0] == "CC0" && d.Notes[0].SpecID == "" }},
	} {
		if d, err := dfo.ParseMetadata(c.keys); err != nil || !c.want(d) {
			t.Errorf("%s: got %+v, %v", name, d, err)
		}
	}
}

func TestMetadataThatIsRefused(t *testing.T) {
	const totals = "/dfo.party_totals_left_out"
	for _, c := range []struct {
		of            func() *dfo.Dataset
		edit, pointer string // The pointer is the edit's path if it is empty.
	}{
		{fetched, `/dfo.format_version "4"`, ""}, {fetched, `/dfo.format_version "2"`, ""}, {withoutRef, `/dfo.format_version "3"`, ""},
		{derived, `/dfo.format_version "2"`, ""}, {unpartitioned, `/dfo.format_version "1"`, ""},
		{fetched, "/dfo.format_version", ""}, {fetched, "/dfo.sentence", ""}, {fetched, "/dfo.citation", ""}, {fetched, "/dfo.dataset", ""},
		{fetched, "/dfo.dataset/later 1", ""}, {fetched, "/dfo.dataset/stale", ""}, {fetched, "/dfo.citation/sources/0/later 1", ""},
		{fetched, "/dfo.sources/0 {}", ""}, {fetched, "/dfo.question null", ""}, {fetched, "/dfo.ref null", ""},
		{fetched, `/dfo.dataset/missing/0/kind "new"`, ""}, {fetched, "/dfo.dataset/missing/0/part/status", ""},
		{fetched, "/dfo.dataset/member_rows/0 -1", ""}, {fetched, "/dfo.dataset/member_rows/0 1.5", ""},
		{fetched, "/dfo.dataset/member_rows [1]", ""}, {fetched, "/dfo.dataset/member_citations []", ""}, {withoutRef, "/dfo.dataset/member_rows [1]", ""},
		{fetched, "/dfo.retention/0", "/dfo.retention"}, {fetched, "/dfo.retention []", ""}, {fetched, `/dfo.retention/0/pinned "yes"`, ""},
		{derived, "/dfo.dataset/pinned false", ""}, {fetched, "/dfo.dataset/pinned true", ""}, {withoutRef, "/dfo.dataset/pinned true", ""},
		{fetched, `/dfo.dataset/held_until "2027-03-01"`, ""}, {withoutRef, `/dfo.dataset/held_until "2027-03-01"`, ""},
		{fetched, "/dfo.dataset/complete true", ""}, {derived, "/dfo.dataset/complete false", ""},
		{fetched, `/dfo.dataset/held_until "2026-02-30"`, ""}, {fetched, `/dfo.retention/0/held_until "2027-02-30"`, ""},
		{fetched, `/dfo.fetched_at "2026-02-30T00:00:00Z"`, ""}, {fetched, `/dfo.fetched_at "2026-02-01T24:00:00Z"`, ""},
		{fetched, `/dfo.fetched_at "2026-02-01T00:00:00"`, ""}, {fetched, `/dfo.fetched_at "2026-02-01T00:00:00,5Z"`, ""},
		{derived, `/dfo.steps/0/per ["donor"]`, ""}, {derived, "/dfo.steps/1/per []", ""}, {derived, `/dfo.steps/1/per ["recipient"]`, ""},
		{derived, `/dfo.steps/1/per ["a","a"]`, "/dfo.steps/1/per/1"},
		{fetched, `/dfo.steps [{"verb":"rank","by":[],"limit":null,"per":["a"]}]`, "/dfo.steps/0/per"},
		{fetched, totals + " []", ""}, {fetched, totals + "/0/later 1", ""},
		{fetched, totals + "/0/spec_id " + quoted(id("spec", 2)), totals + "/1/spec_id"},
		{derived, totals + "/1/spec_id " + quoted(id("spec", 3)), ""}, {derived, totals + "/0/spec_id " + quoted(id("ops", 1)), ""},
		{withoutRef, totals + ` [{"spec_id":"x","role":"r","entities":[]}]`, totals + "/0/spec_id"},
		{fetched, totals + `/0/kept_in/1/series/unit "EUR"`, totals + "/0"}, {fetched, totals + `/0/kept_in/0/time_periods/0 "2023"`, totals + "/0"},
	} {
		if c.pointer == "" {
			c.pointer, _, _ = strings.Cut(c.edit, " ")
		}
		_, err := dfo.ParseMetadata(editedKeys(c.of(), c.edit))
		wantFault(t, err, "format_invalid", c.pointer)
	}

	for _, text := range []string{"", "NaN", `{"text":"","sources":[],"text":""}`, "\"\xff\"", "1e999"} {
		keys := editedKeys(fetched())
		keys["dfo.citation"] = text
		_, err := dfo.ParseMetadata(keys)
		wantFault(t, err, "format_invalid", "/dfo.citation")
	}
	_, err := dfo.ParseMetadata(editedKeys(fetched(), "/dfo.ref/members/0/spec/spec_id "+quoted(id("spec", 9))))
	wantFault(t, err, "definition_spec_id_mismatch", "/dfo.ref/members/0/spec/definition/spec_id")
}

func TestRecordIsWrittenBackWithoutUnknownKeys(t *testing.T) {
	var edits []string
	for _, at := range []string{"", "/citation", "/citation/sources/0", "/warnings/0", "/missing/0", "/missing/0/options/0", "/members/1", "/members/1/citation"} {
		edits = append(edits, at+"/later [1]", at+`/Sentence "x"`, at+`/Label "x"`)
	}
	p := must(dfo.ParseProvenance(append([]byte("\ufeff"), editedRecord(fetched(), append(edits, "/format_version 1.0")...)...)))
	if diff := cmp.Diff(decoded(editedRecord(fetched())), decoded(must(json.Marshal(p)))); diff != "" {
		t.Error(diff)
	}
}

func TestRecordThatIsRefused(t *testing.T) {
	for _, c := range []struct {
		of            func() *dfo.Dataset
		edit, pointer string
	}{
		{fetched, "/format_version 2", ""}, {fetched, "/question", ""}, {fetched, "/warnings/0/spec_id", ""}, {fetched, "/ref/format_version 3", ""},
		{fetched, "/ref/later 1", ""}, {fetched, "/members/0/pinned", ""}, {fetched, "/members/0/pinned 1", ""},
		{fetched, "/members/0", "/members"}, {fetched, "/ref null", "/members"},
		{fetched, `/members/1/spec_id "x"`, ""}, {fetched, `/members/1/content_version "x"`, ""}, {fetched, `/members/1/digest "x"`, ""},
		{fetched, "/members/1/parts []", ""}, {fetched, `/members/1/sentence "x"`, ""},
		{fetched, `/members/1/held_until "2027-02-02"`, "/held_until"}, {fetched, "/held_until null", ""}, {derived, `/held_until "2027-02-02"`, ""},
		{derived, "/members/0/pinned null", "/pinned"}, {withoutRef, "/pinned true", ""},
		{fetched, `/members/0/held_until "2027-02-30"`, ""}, {fetched, `/fetched_at "2027-02-30T00:00:00Z"`, ""},
		{fetched, "/complete true", ""}, {fetched, "/missing []", "/complete"},
	} {
		if c.pointer == "" {
			c.pointer, _, _ = strings.Cut(c.edit, " ")
		}
		_, err := dfo.ParseProvenance(editedRecord(c.of(), c.edit))
		wantFault(t, err, "format_invalid", c.pointer)
	}
	first := quoted(id("spec", 1))
	_, err := dfo.ParseProvenance(editedRecord(fetched(), "/ref/members/1/spec/spec_id "+first, "/ref/members/1/spec/definition/spec_id "+first))
	wantFault(t, err, "repeated_spec_id", "/ref/members/1/spec/spec_id")
}

func TestALoadedGapHasItsChoices(t *testing.T) {
	candidate := fmt.Sprintf(`{"spec_id":%[1]q,"definition":{"spec_id":%[1]q},"resolved":{"rendered_sentence":"Loans."}}`, id("spec", 7))
	for part, want := range map[string]func([]dfo.Choice) bool{
		`{"status":"candidates","candidates":{"specs":[` + candidate + `]}} []`: func(c []dfo.Choice) bool {
			return len(c) == 1 && c[0].Label == "Loans." && c[0].Spec.SpecID == id("spec", 7)
		},
		`{"status":"no_data","no_data":{"options":[{"label":"A","entity_choice":3}]}} [{"label":"B","mentions":[],"data_query":{}}]`: func(c []dfo.Choice) bool {
			return len(c) == 1 && c[0].Label == "B" && c[0].Group == 3
		},
		`{"status":"no_data","no_data":{"options":[{"label":"A"}]}} []`: func(c []dfo.Choice) bool { return c == nil },
		`{"status":"definite","spec":7} []`:                             func(c []dfo.Choice) bool { return c == nil },
		`{"status":null} []`:                                            func(c []dfo.Choice) bool { return c == nil },
	} {
		part, options, _ := strings.Cut(part, " ")
		record := editedRecord(fetched(), "/missing/0/part "+part, "/missing/0/options "+options)
		p := must(dfo.ParseProvenance(record))
		if !want(p.Missing[0].Options) {
			t.Errorf("%s: got the options %+v", part, p.Missing[0].Options)
		}
		if diff := cmp.Diff(decoded(record), decoded(must(json.Marshal(p)))); diff != "" {
			t.Errorf("%s is written back changed: %s", part, diff)
		}
	}
}

func TestAnEarlyFileWithoutARefNeedsARetentionForEachMember(t *testing.T) {
	const early = `/dfo.dataset {"complete":true,"member_citations":[{"text":"Ours.","sources":[]}]}`
	if d, err := dfo.ParseMetadata(editedKeys(withoutRef(), early)); err != nil || len(d.Members) != 1 || d.Members[0].Rows != -1 {
		t.Errorf("got %v, %v", d, err)
	}
	_, err := dfo.ParseMetadata(editedKeys(withoutRef(), early, "/dfo.retention []"))
	wantFault(t, err, "format_invalid", "/dfo.retention")
}

func TestTheExactTextOfARecord(t *testing.T) {
	d := withoutRef()
	d.Citation.Sources = []dfo.Source{{Ref: "a", Label: "<A>"}}
	d.Missing = []dfo.Gap{{Part: 1, Kind: codes.GapChoice, VariableText: "aid", Options: []dfo.Choice{{Label: "B"}}}}
	want := `{"format_version":1,"sentence":"Some rows.",` +
		`"citation":{"text":"","sources":[{"ref":"a","label":"\u003cA\u003e","licence":null,"licence_url":null,"url":null}]},` +
		`"fetched_at":null,"question":null,"ref":null,"pinned":false,"held_until":null,"warnings":[],"complete":false,` +
		`"missing":[{"part_index":1,"part":{"status":"unknown","variable_text":"aid"},"kind":"choice","message":"",` +
		`"options":[{"label":"B","mentions":[],"data_query":{}}]}],"members":[]}`
	if got := string(must(json.Marshal(d.Provenance()))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if gap := d.Missing[0]; gap.Served != nil || gap.Options[0].DataQuery != nil {
		t.Errorf("writing changed the dataset's gap to %#v", gap)
	}
}

func TestRawJSONCannotAddAProperty(t *testing.T) {
	d := fetched()
	d.Missing[0].Served = json.RawMessage(`{"status":"no_data"},"later":1`)
	_, err := json.Marshal(d.Provenance())
	wantFault(t, err, "format_invalid", "")
	_, err = d.Metadata()
	wantFault(t, err, "format_invalid", "")
}
