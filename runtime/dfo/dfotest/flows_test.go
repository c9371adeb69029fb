package dfotest_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
	"github.com/dfogen/dfogen/runtime/dfo/recipe"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

func wantCode(t *testing.T, code codes.Code, err error) {
	t.Helper()
	if e, ok := errors.AsType[*dfo.Error](err); !ok || e.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

func failure[T any](_ T, err error) error { return err }

func bytesOf(data *dfo.Dataset) string { return string(data.Members[0].Parquet) }

func TestTheCallersHandlerWins(t *testing.T) {
	fake := dfotest.NewFake(t)
	spec := fake.Add(aid)
	for _, pattern := range []string{
		"POST /api/search/resolve", "GET /api/datasets/{id}/options", "GET /api/datasets/operations/{id}", "GET /api/graph/a", "/api/graph/", "/api/datasets/x/",
	} {
		fake.Handle(pattern, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, pattern) })
	}
	for request, want := range map[string]string{
		"POST /search/resolve":             "POST /api/search/resolve",
		"GET /datasets/spec_1/options":     "GET /api/datasets/{id}/options",
		"GET /datasets/operations/options": "GET /api/datasets/operations/{id}", // the later of two that conflict
		"GET /graph/a":                     "GET /api/graph/a",                  // the more specific of two that do not
		"GET /graph/b":                     "/api/graph/",
	} {
		method, path, _ := strings.Cut(request, " ")
		equal(t, want, string(must(fake.Client().Request(t.Context(), method, path, nil)).Body))
	}
	wantCode(t, "spec_not_found", failure(fake.Client().Request(t.Context(), "GET", "/datasets/x", nil)))
	equal(t, "aid", bytesOf(must(fake.Client().FetchSpec(t.Context(), spec))))
}

func TestBuildsSayWhatWasAskedFor(t *testing.T) {
	fake := dfotest.NewFake(t)
	flow := aid
	flow.Entities = map[string][]string{"origin": {"country/DEU"}, "destination": {"country/KEN"}}
	ctx, client, spec := t.Context(), fake.Client(), fake.Add(flow)
	equal(t, flow.Entities, spec.Roles())

	plain := must(client.FetchSpec(ctx, spec))
	narrowed := must(client.FetchSpec(ctx, spec, dfo.LatestYear(), dfo.Unbind("origin"), dfo.Facet("unit", "u"), dfo.Frame(), dfo.PartyTotals()))
	converted := must(client.FetchSpec(ctx, spec, dfo.Years(2019, 2020), dfo.Currency("EUR"), dfo.ConstantPrices(2021)))
	must(client.FetchSpec(ctx, spec, dfo.GroupBy("a", "b"), dfo.RollUp("b", 1), dfo.Pivot("a", "b"), dfo.Columns("a")))
	must(client.FetchSpec(ctx, fake.Add(debt), dfo.Entities("place", "country/PER")))
	equal(t, []dfotest.Build{
		{Sentence: "Aid.", Entities: flow.Entities},
		{
			Sentence: "Aid.", LatestYear: true, Entities: map[string][]string{"destination": {"country/KEN"}},
			Facets: map[string]string{"unit": "u"}, Frame: true, PartyTotals: true,
		},
		{Sentence: "Aid.", FirstYear: 2019, LastYear: 2020, Entities: flow.Entities, Currency: "EUR", BaseYear: 2021},
		{Sentence: "Aid.", Entities: flow.Entities, GroupBy: []string{"a", "b"}, Levels: map[string]int{"b": 1}, Pivot: []string{"a", "b"}, Columns: []string{"a"}},
		{Sentence: "Debt.", Entities: map[string][]string{"place": {"country/PER"}}},
	}, fake.Builds())
	if plain.Ref.Equal(converted.Ref) || converted.Members[0].SpecID == narrowed.Members[0].SpecID {
		t.Error("a narrowed or converted spec has no id of its own")
	}

	later := dfotest.NewFake(t)
	later.Add(flow)
	equal(t, "aid", bytesOf(must(later.Client().FetchRef(ctx, converted.Ref))))
	must(later.Client().FetchRef(ctx, converted.Ref, dfo.Newest()))
	equal(t, "EUR", later.Builds()[0].Currency)
}

func TestWholeRequestsAreRecorded(t *testing.T) {
	fake := dfotest.NewFake(t)
	fake.Answer("aid", aid)
	must(fake.Client(dfo.WithHeaders(http.Header{"X-Tenant": {"7"}})).Search(t.Context(), "aid"))
	r := fake.Received()[0]
	if r.String() != "POST /api/search/resolve" || r.Header.Get("X-Tenant") != "7" || !strings.Contains(string(r.Body), `"query":"aid"`) {
		t.Errorf("got %v, %v, %s", r, r.Header, r.Body)
	}
}

func TestItRefusesWhatTheServerWould(t *testing.T) {
	fake := dfotest.NewFake(t)
	ctx, client, spec := t.Context(), fake.Client(), fake.Add(aid)
	for _, options := range [][]dfo.FetchOption{
		{dfo.Entities("donor", "country/DEU")},
		{dfo.Entities("donor", "country/DEU"), dfo.Currency("EUR")},
		{dfo.Entities("origin", "country/DEU,country/FRA")},
		{dfo.Facet("colour", "red")},
		{dfo.Facet("provenance", "")},
	} {
		if _, err := client.FetchSpec(ctx, spec, options...); !errors.Is(err, dfo.ErrInvalidRequest) {
			t.Errorf("got %v", err)
		}
	}
	for _, rest := range []string{
		`,"scope":{"window":{"kind":"range","start_year":2022,"end_year":2020}}}`,
		`,"scope":{"entities":{"origin":[]}}}`,
		`},"options":{"layout":"frame","pivot":{"index":"a","columns":"b"}}`,
		`},"options":{"groupby":{"by":["a"],"levels":{"b":0}}}`,
	} {
		body := json.RawMessage(`{"input":{"spec_id":"` + spec.SpecID + `"` + rest + `}`)
		wantCode(t, "request_invalid", failure(client.Request(ctx, "POST", "/datasets", body)))
	}
}

func TestSearchStreams(t *testing.T) {
	fake := dfotest.NewFake(t)
	fake.Answer("aid", aid)
	fake.Refuse("debt", dfotest.Refusal{Code: "query_too_long"})
	var kinds []string
	report := func(e dfo.Event) { kinds = append(kinds, e.Kind) }
	equal(t, "Aid.", must(fake.Client().SearchStream(t.Context(), "aid", report)).Sentence)
	kinds = slices.DeleteFunc(slices.Compact(kinds), func(kind string) bool { return kind == "response" })
	equal(t, []string{"step", "interpretation", "step", "done"}, kinds)
	wantCode(t, "query_too_long", failure(fake.Client().SearchStream(t.Context(), "debt", report)))
}

func TestVaryAndEmptyNarrowings(t *testing.T) {
	fake := dfotest.NewFake(t)
	varied := aid
	varied.Vary = func(asked dfotest.Build, served *dfotest.Dataset) {
		switch {
		case asked.FirstYear > 2030:
			served.Empty, served.Sentence = true, "Nothing yet."
		case asked.Currency != "" || asked.Pivot != nil:
			served.Parquet = fmt.Append(nil, asked.Currency, asked.Pivot)
		}
	}
	ctx, client, spec := t.Context(), fake.Client(), fake.Add(varied)
	empty := must(client.FetchSpec(ctx, spec, dfo.Years(2040, 2041)))
	equal(t, "Nothing yet. 0", fmt.Sprint(empty.Sentence, " ", empty.Members[0].Rows))
	euros := must(client.FetchSpec(ctx, spec, dfo.Currency("EUR")))
	equal(t, "[a b]", bytesOf(must(client.FetchSpec(ctx, spec, dfo.Pivot("a", "b")))))
	equal(t, "aid", bytesOf(must(client.FetchSpec(ctx, spec))))
	equal(t, "EUR[]", bytesOf(must(client.FetchRef(ctx, euros.Ref))))
}

func TestRowsAreCounted(t *testing.T) {
	fake := dfotest.NewFake(t)
	columns := strings.Fields("time_period value a b c d e f g h i j k l m n o")
	row := append([]any{2020, 1.5}, slices.Repeat([]any{"text"}, 15)...)
	for _, rows := range []int{0, 1, 300} {
		spec := fake.Add(dfotest.Dataset{Parquet: must(table.Encode(columns, slices.Repeat([][]any{row}, rows)...))})
		equal(t, int64(rows), must(fake.Client().FetchSpec(t.Context(), spec)).Members[0].Rows)
	}
	for _, text := range []string{"", "PAR1", "\xff\xff\xff\xffPAR1", "\x19\xfc\xff\x03\x00\x00\x00PAR1"} {
		spec := fake.Add(dfotest.Dataset{Parquet: []byte(text)})
		equal(t, -1, must(fake.Client().FetchSpec(t.Context(), spec)).Members[0].Rows)
	}
}

func TestPartyTotals(t *testing.T) {
	fake := dfotest.NewFake(t)
	open := aid
	open.PartyTotals = []dfo.LeftOutTotals{{Role: "financingProvider", Entities: []string{"all"}}}
	ctx, client, spec := t.Context(), fake.Client(), fake.Add(open)
	cut, kept := must(client.FetchSpec(ctx, spec)), must(client.FetchSpec(ctx, spec, dfo.PartyTotals()))
	equal(t, "origin", cut.PartyTotalsLeftOut[0].RoleKey())
	equal(t, 0, len(kept.PartyTotalsLeftOut))
	equal(t, []string{"all"}, must(client.FetchRef(ctx, cut.Ref)).PartyTotalsLeftOut[0].Entities)
}

func TestNewestAndStoredVersions(t *testing.T) {
	fake := dfotest.NewFake(t)
	ctx, client, spec := t.Context(), fake.Client(), fake.Add(aid)
	ref := must(client.FetchSpec(ctx, spec, dfo.Years(2020, 2021))).Ref
	before := must(client.StoredVersions(ctx, ref, fake.Add(debt)))

	fake.Add(dfotest.Dataset{Sentence: aid.Sentence, Parquet: []byte("more aid"), Freshness: dfo.FreshnessPending})
	equal(t, []string{ref.Members[0].Spec.SpecID}, must(client.StoredVersions(ctx, ref, fake.Add(debt))).ChangedSince(before))
	equal(t, "aid", bytesOf(must(client.FetchRef(ctx, ref))))
	equal(t, "more aid", bytesOf(must(client.FetchRef(ctx, ref, dfo.Newest()))))
	stored := must(client.FetchRef(ctx, ref, dfo.Stored()))
	equal(t, "more aid pending", bytesOf(stored)+" "+string(stored.Freshness))
	equal(t, "", must(dfotest.NewFake(t).Client().StoredVersions(ctx, spec)).Heads[0].ContentVersion)
}

func TestAPinnedVersionOutlivesExpiry(t *testing.T) {
	fake := dfotest.NewFake(t)
	ctx, client := t.Context(), fake.Client()
	data := must(client.FetchSpec(ctx, fake.Add(aid)))
	equal(t, dfotest.HeldUntil[:10], data.HeldUntil)
	wantCode(t, "version_not_pinned", failure(client.FileURL(ctx, data.Ref.Members[0])))
	must(client.PinDataset(ctx, data))

	fake.Add(dfotest.Dataset{Sentence: aid.Sentence, Parquet: []byte("more aid")})
	fake.Expire(aid)
	again := must(client.FetchRef(ctx, data.Ref))
	equal(t, "aid true", fmt.Sprint(bytesOf(again), " ", again.Pinned))
	path := strings.TrimPrefix(must(client.FileURL(ctx, data.Ref.Members[0])), fake.URL)
	equal(t, "aid", string(must(client.Request(ctx, "GET", path, nil)).Body))
}

func TestLookup(t *testing.T) {
	fake := dfotest.NewFake(t)
	kenya, congos := dfo.Entity{ID: "country/KEN", Label: "Kenya", Kind: "country"}, []dfo.Entity{{ID: "country/COD"}, {ID: "country/COG"}}
	fake.Name("Kenya", kenya)
	fake.Name("Congo", congos...)
	equal(t, dfo.Matches{
		{Name: "kenya", Status: "resolved", Entity: kenya},
		{Name: "Congo", Status: "ambiguous", Candidates: congos},
		{Name: "Atlantis", Status: "not_found"},
	}, must(fake.Client().Lookup(t.Context(), "kenya", "Congo", "Atlantis")))
}

func TestRecipes(t *testing.T) {
	r := &reports{T: t}
	fake := dfotest.NewFake(r)
	open := aid
	open.PartyTotals, open.Freshness = []dfo.LeftOutTotals{{Role: "provider", Entities: []string{"all"}}}, dfo.FreshnessStale
	ctx, client, spec := t.Context(), fake.Client(dfo.WithWarningHandler(func(dfo.Warning) {})), fake.Add(open)
	top := func(start recipe.Recipe) recipe.Recipe {
		return start.Aggregate(recipe.Aggregate{}).Compare(recipe.From(fake.Add(debt)).Rank(recipe.Rank{By: []string{"origin"}}))
	}
	first := dfotest.Dataset{Sentence: "Top.", Parquet: []byte("first"), Slow: true, LeftOut: []dfo.DroppedSeries{{Reason: "unmatched_key", Rows: 1}}}
	fake.Result(top(recipe.From(spec)), first)

	data := must(client.FetchRecipe(ctx, top(recipe.From(spec))))
	equal(t, "first Top. unmatched_key origin", fmt.Sprint(bytesOf(data), " ", data.Sentence, " ", data.LeftOut.Series[0].Reason, " ", data.PartyTotalsLeftOut[0].RoleKey()))
	equal(t, "aggregate rank compare", data.Steps[0].Verb+" "+data.Steps[1].Verb+" "+data.Steps[2].Verb)
	equal(t, []string{"POST /api/datasets/analysis", "POST /api/datasets/analysis"}, fake.Requests()[:2])
	fromData := top(recipe.From(must(client.FetchSpec(ctx, spec))))
	equal(t, dfo.FreshnessStale, must(client.FetchRecipe(ctx, fromData, dfo.Stored())).Freshness)
	equal(t, 2, len(must(client.StoredVersions(ctx, fromData, data.Ref)).Heads))

	fake.Expire(first)
	equal(t, "first", bytesOf(must(client.FetchRef(ctx, data.Ref))))
	fake.Result(fromData, dfotest.Dataset{Sentence: "Top.", Parquet: []byte("second")})
	equal(t, "first", bytesOf(must(client.FetchRef(ctx, data.Ref))))
	equal(t, "second", bytesOf(must(client.FetchRef(ctx, data.Ref, dfo.Newest()))))

	further := recipe.From(data).Filter(recipe.Keep("origin", "a"))
	fake.Result(further, debt)
	equal(t, 2, len(must(client.FetchRecipe(ctx, further)).Ref.Members[0].Roots))
	fake.Expire(first)
	if _, err := client.FetchRef(ctx, data.Ref); !errors.Is(err, dfo.ErrVersionUnavailable) {
		t.Errorf("an expired result that is not the newest gave %v", err)
	}

	several := dfo.Ref{Members: slices.Concat(must(client.FetchSpec(ctx, spec)).Ref.Members, must(client.FetchSpec(ctx, fake.Add(debt))).Ref.Members)}
	wantCode(t, "several_members", failure(client.FetchRecipe(ctx, recipe.From(several).Aggregate(recipe.Aggregate{}))))
	equal(t, "", r.text)
	wantCode(t, "unexpected_request", failure(client.FetchRecipe(ctx, recipe.From(spec).Aggregate(recipe.Aggregate{}))))
	r.want("no result for the recipe")
}

func TestAnEarlierCacheServesASpecOffline(t *testing.T) {
	fake, home := dfotest.NewFake(t), t.TempDir()
	inHome := dfo.WithEnv(func(name string) string {
		return map[string]string{"HOME": home, "USERPROFILE": home}[name]
	})
	root := map[string]string{"darwin": "Library/Caches/readerkit", "windows": "AppData/Local/readerkit/Cache"}[runtime.GOOS]
	spec := fake.Add(aid)
	online := must(fake.Client(dfo.WithCacheDir(filepath.Join(home, cmp.Or(root, ".cache/readerkit")))).FetchSpec(t.Context(), spec))
	equal(t, false, online.FetchedAt.IsZero())

	offline := fake.Client(inHome, dfo.WithCache(), dfo.WithOffline())
	for _, data := range []*dfo.Dataset{must(offline.FetchSpec(t.Context(), spec)), must(offline.FetchRef(t.Context(), online.Ref))} {
		equal(t, "aid A source true true", fmt.Sprint(bytesOf(data), " ", data.Citation, " ", data.FromCache, data.FetchedAt.IsZero()))
	}
}

// Dropping the entities would ask for the data of all of them.
func TestAConversionKeepsEntitiesBesideOneThatIsNotUTF8(t *testing.T) {
	fake := dfotest.NewFake(t)
	spec := fake.Add(dfotest.Dataset{Entities: map[string][]string{"destination": {"country/KEN"}}})
	must(fake.Client().FetchSpec(t.Context(), spec, dfo.Currency("EUR"), dfo.Entities("origin", "a\xff")))
	if got := fake.Builds()[0].Entities; !slices.Equal(got["destination"], []string{"country/KEN"}) || len(got["origin"]) != 1 {
		t.Errorf("the build has the entities %q", got)
	}
}
