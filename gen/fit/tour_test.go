package fit_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/recipe"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

const (
	digits   = "00000000000000000000000000000000"
	specID   = "spec_" + digits
	identity = `{"entities":{"origin":["country/NOR"]},"open_roles":["destination"],` +
		`"shape":{"kind":"stat_var","id":"Aid"},"requested_window":{"kind":"range","start_year":1990,"end_year":1991}}`
	definition = `{"schema_version":1,"spec_id":"` + specID + `","identity":` + identity + `}`
	artifact   = `"artifact":{"digest":"sha256:` + digits + digits + `","rendering":{"format":"parquet","bundle":false%s}}`
)

func datasetRef(t *testing.T, rendering string) dfo.Ref {
	return parseRef(t, `{"format_version":1,"members":[{"parts":[],"sentence":"Aid.","content_version":"cv_`+digits+`",
		"spec":{"spec_id":"`+specID+`","definition":`+definition+`},`+fmt.Sprintf(artifact, rendering)+`}]}`)
}

func derivedRef(t *testing.T) dfo.Ref {
	return parseRef(t, strings.ReplaceAll(`{"format_version":2,"members":[{"parts":[],"sentence":"Growth.","content_version":"ocv_#",
		"spec":{"spec_id":"ops_#","recipe":{"normal_form_hash":"rnf_#","replay_key":"rpk_#"}},"output_digest":"out_#",
		"roots":[{"spec_id":"spec_#","content_version":"cv_#","rendering":{"format":"parquet","bundle":false}}],
		"execution_identity":"1|1|1","resolved_periods":[],`+fmt.Sprintf(artifact, `,"layout":"frame"`)+`}]}`, "#", digits))
}

func parseRef(t *testing.T, text string) dfo.Ref {
	ref, err := dfo.ParseRef([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return ref
}

// tour makes the calls that no step of a scenario can, each with every option that changes its request.
func tour(t *testing.T, document *openapi.Document, list *samples) {
	server := &tourServer{t: t, document: document, list: list}
	client, err := dfo.New(dfo.WithBaseURL("https://dfo.example/api"), dfo.WithHTTPClient(&http.Client{Transport: server}),
		dfo.WithEnv(func(string) string { return "" }))
	if err != nil {
		t.Fatal(err)
	}
	// Each call ends in the server's refusal. One that ends sooner has shown nothing.
	in := func(flow string) func(any, error) {
		server.flow = flow
		before := server.requests
		return func(_ any, err error) {
			t.Helper()
			if server.requests == before {
				t.Errorf("the call makes no request: %v", err)
			}
		}
	}
	ctx, spec := t.Context(), dfo.Spec{SpecID: specID, Definition: []byte(definition)}
	plain, cut, derived := datasetRef(t, ""), datasetRef(t, `,"layout":"frame","without_party_totals":true`), derivedRef(t)

	in("search")(client.SearchStream(ctx, "aid", func(dfo.Event) {}))
	for _, options := range [][]dfo.FetchOption{
		{dfo.Currency("EUR")},
		{dfo.Currency("EUR"), dfo.ConstantPrices(2022), dfo.Years(2020, 2021), dfo.Entities("destination", "country/KEN"), dfo.Facet("provenance", "dfo/crs")},
		{dfo.Currency("EUR"), dfo.LatestYear(), dfo.Unbind("origin"), dfo.Facet("provenance", "")},
		{dfo.Currency("EUR"), dfo.AllYears()},
		{dfo.GroupBy("time_period")},
		{dfo.GroupBy("time_period", "crsPurpose"), dfo.RollUp("crsPurpose", 1)},
		{dfo.Pivot("origin", "time_period")},
		{dfo.Columns("time_period", "value")},
		{dfo.Frame(), dfo.PartyTotals()},
	} {
		in("fetch")(client.FetchSpec(ctx, spec, options...))
	}
	for _, ref := range []dfo.Ref{plain, cut, derived} {
		in("refs")(client.FetchRef(ctx, ref))
		in("refs")(client.FetchRef(ctx, ref, dfo.Newest()))
		in("refs")(client.FetchRef(ctx, ref, dfo.Stored()))
	}
	// A fetch asks for this route by a URL that a manifest gives, with nothing added.
	list.add(t, "fetch", document.ByID(dialect.Files.Operation), openapi.Request{
		Values: []string{specID, "cv_" + digits, "sha256:" + digits + digits}, Headers: []string{rules.ClientIdentityHeader},
	})
	in("pin")(nil, client.Pin(ctx, plain))
	in("pin")(client.FileURL(ctx, plain.Members[0]))
	in("lookup")(client.Lookup(ctx, "Kenya"))
	in("lookup")(client.Lookup(ctx, slices.Repeat([]string{"Kenya"}, 100)...)) // as many as one request takes
	in("stored versions")(client.StoredVersions(ctx, spec))
	for _, r := range recipes(spec, plain, cut, derived) {
		in("analysis")(client.FetchRecipe(ctx, r))
		in("analysis")(client.FetchRecipe(ctx, r, dfo.Newest()))
		in("analysis")(client.FetchRecipe(ctx, r, dfo.Stored()))
		in("analysis")(client.Analyze(ctx, r, dfo.Include("manifest", "summary")))
	}
}

// recipes has each verb and each form of root. The contract leaves a verb's arguments open.
func recipes(spec dfo.Spec, plain, cut, derived dfo.Ref) []recipe.Recipe {
	by, start := []string{"origin"}, recipe.From(spec)
	grouping := recipe.Grouping{By: []string{"crsPurpose"}, Levels: map[string]int{"crsPurpose": 1}, Codes: map[string][]string{"crsPurpose": {"120"}}}
	return []recipe.Recipe{
		recipe.From(derived),
		start.Filter(recipe.Keep("origin", "country/NOR"), recipe.PlaceLevel("origin", "Country"), recipe.Where("value", "gt", 0)),
		recipe.From(spec, recipe.PartyTotals()).Aggregate(recipe.Aggregate{By: by, How: recipe.Mean, AllowSparseBreakdowns: true}),
		recipe.From(spec, recipe.Columns("value")).Growth(recipe.Growth{Window: recipe.Window{Start: recipe.Year(2015), End: recipe.LatestYear(0)}, By: by}),
		recipe.From(spec, recipe.GroupBy(grouping)).Rank(recipe.Rank{By: by, Per: []string{"destination"}, Limit: new(5)}),
		recipe.From(plain).ShareOf(recipe.Share{By: by}),
		recipe.From(cut).QuotientOf(start, recipe.On("origin")),
		start.SumOf(recipe.From(derived)),
		start.Compare(start.Join(start, recipe.Pair("origin", "destination"))),
	}
}

// tourServer notes each request, and answers so that the client goes on to every further one that it may make.
type tourServer struct {
	t        *testing.T
	document *openapi.Document
	list     *samples
	flow     string
	requests int
}

func (s *tourServer) RoundTrip(r *http.Request) (*http.Response, error) {
	s.requests++
	op := s.document.Find(r.Method, r.URL.EscapedPath())
	if op == nil {
		s.t.Fatalf("the embedded contract has no %s %s", r.Method, r.URL.Path)
	}
	request := openapi.Request{Query: r.URL.Query(), Headers: slices.Sorted(maps.Keys(r.Header)), OpenQuery: op.ID == dialect.Head.Operation}
	request.Values, _ = openapi.Values(op.Path, r.URL.EscapedPath())
	if r.Body != nil {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			request.Body = body
		}
	}
	var given openapi.Objects
	given.Add([]byte(identity))
	request.Echoes = openapi.Echoes(request.Body, &given)
	flow := s.flow
	if op.ID == "datasets_post_analysis" {
		flow = "analysis" // through which a derived ref is computed again
	}
	s.list.add(s.t, flow, op, request)

	status, body := http.StatusGone, `{"code":"artifact_expired","retryable":false}`
	switch op.ID {
	case dialect.DerivedManifest.Operation:
		status, body = http.StatusOK, `{"spec_id":"ops_`+digits+`","content_version":"ocv_`+digits+`","citation":{"text":"","sources":[]}}`
	case dialect.DerivedFiles.Operation:
		status, body = http.StatusNotFound, `{"code":"artifact_not_found","retryable":false}`
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewBufferString(body)), Request: r}, nil
}
