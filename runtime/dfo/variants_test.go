package dfo_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// posts notes the body of each request.
func posts(bodies *[]string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		*bodies, r.Body = append(*bodies, string(body)), io.NopCloser(strings.NewReader(string(body)))
		handler(w, r)
	}
}

// wantAt compares the value at a path of names and indexes, written with dots, in a JSON document.
func wantAt(t *testing.T, document, path, want string) {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	for name := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok {
			value = list[name[0]-'0']
		} else {
			value = value.(map[string]any)[name]
		}
	}
	wantSameJSON(t, must(json.Marshal(value))(t), []byte(want))
}

// manifestWith is the manifest of a spec with more properties.
func manifestWith(n int, more string) string {
	return strings.TrimSuffix(manifestOf(specID(n), fileOf(specID(n))), "}") + "," + more + "}"
}

func TestAnAnswerAndAMintAreNarrowed(t *testing.T) {
	var builds []string
	s := serve(t, routes{searchRoute: reply(200, answerOf(2)), buildRoute: posts(&builds, buildAtOnce)})
	client, narrowing := s.client(t), []dfo.FetchOption{dfo.Years(2020, 2021), dfo.Entities("destination", " country/KEN "), dfo.Facet("unit", "")}
	must(must(client.Search(t.Context(), "aid"))(t).Fetch(t.Context(), narrowing...))(t)
	must(client.Mint(t.Context(), spec(1), narrowing...))(t)
	wantEqual(t, "builds", len(builds), 3)
	for _, build := range builds {
		wantAt(t, build, "input.scope", `{"window":{"kind":"range","start_year":2020,"end_year":2021},
			"entities":{"origin":["country/DEU"],"destination":["country/KEN"]},"facets":{"unit":{"ref":null}}}`)
	}
}

func TestEveryReadingMustHaveTheRole(t *testing.T) {
	two := answerOf(2)
	last := strings.LastIndex(two, "origin")
	s := serve(t, routes{searchRoute: reply(200, two[:last]+"observationAbout"+two[last+len("origin"):])})
	_, err := must(s.client(t).Search(t.Context(), "aid"))(t).Fetch(t.Context(), dfo.Entities("origin", "country/FRA"))
	wantCode(t, err, codes.InvalidArgument)
	wantEqual(t, "builds", len(s.seen(buildRoute)), 0)
}

func TestANarrowingWithNoData(t *testing.T) {
	noData := reply(200, `{"kind":"resolution","parts":[{"status":"no_data","rendered_sentence":"Nothing in 1901.","no_data":{"reason":"no_observations"}}]}`)
	fetch := func(coverage string) (*dfo.Dataset, error) {
		s := serve(t, routes{searchRoute: noData, buildRoute: reply(200, manifestWith(2, coverage))})
		return s.client(t).FetchSpec(t.Context(), spec(1), dfo.Years(1901, 1901))
	}
	data := must(fetch(`"coverage":{"rows":0}`))(t)
	wantEqual(t, "dataset", fmt.Sprint(data.Sentence, " ", data.Members[0].Rows), "Nothing in 1901. 0")
	for _, coverage := range []string{`"coverage":{"rows":3}`, `"coverage":{}`, `"coverage":null`, `"other":0`} {
		_, err := fetch(coverage)
		wantCode(t, err, codes.ContractViolation)
	}
}

func TestOnlyAGroupThatIsStillBoundIsEchoed(t *testing.T) {
	var asked []string
	s := serve(t, routes{searchRoute: posts(&asked, reply(200, sentenceOf(2))), buildRoute: reply(200, manifestWith(2, `"other":0`))})
	grouped := spec(1)
	grouped.EntityGroups = []byte(`{"origin":{"label":"Germany"},"destination":{"label":"Nowhere"}}`)
	must(s.client(t).FetchSpec(t.Context(), grouped, dfo.AllYears()))(t)
	wantAt(t, asked[0], "input.entries.0.entity_groups", `{"origin":{"label":"Germany"}}`)
}

func TestAWarningWithoutASeverityCounts(t *testing.T) {
	client := serve(t, routes{buildRoute: reply(200, manifestWith(1, `"warnings":[{"code":"a","severity":"info"},{"code":"b"}]`))}).client(t)
	wantEqual(t, "issued", fmt.Sprint(must(client.FetchSpec(t.Context(), spec(1)))(t).Warnings), "[b [b]]")
	_, err := client.FetchSpec(t.Context(), spec(1), dfo.Strict())
	wantCode(t, err, "b")
}

func TestAFailedBuildThatIsResumed(t *testing.T) {
	s := serve(t, routes{pollRoute: reply(500, `{"code":"operation_failed","retryable":true,"trace_id":"t1"}`)})
	op := must(s.client(t, noWaits()).Operation(t.Context(), operationID))(t)
	wantEqual(t, "operation", op.ID+op.Status, operationID+"failed")
	for range 2 {
		_, err := op.Result(t.Context())
		e := coded(t, err, codes.OperationFailed)
		wantEqual(t, "error", e.OperationID+e.TraceID, operationID+"t1")
	}
	wantEqual(t, "requests", len(s.seen("")), 1)

	_, err := s.client(t, noWaits()).API().Datasets.GetOperation(t.Context(), operationID)
	wantCode(t, err, codes.OperationFailed)
	_, err = s.client(t, noWaits()).Request(t.Context(), "GET", "/datasets/operations/"+operationID, nil)
	wantCode(t, err, codes.OperationFailed)
	wantEqual(t, "a poll of the caller's own is not repeated either", len(s.seen("")), 3)
}

func TestCurrency(t *testing.T) {
	const unit = `{"state":"value","request":{"currency":"EUR","prices":"constant","base_year":2022}}`
	converted := strings.Replace(sentenceOf(7), `"identity":{`, `"identity":{"facets":{"unit":`+unit+`},`, 1)
	first := strings.Replace(answerOf(1), `"identity":{`, `"identity":{"open_roles":["destination"],"facets":{"provenance":{"state":"value","ref":"p"}},`, 1)
	first = strings.Replace(first, `"spec":`, `"separate":true,"assumptions":[],"spec":`, 1)
	options := []dfo.FetchOption{dfo.Currency("EUR"), dfo.ConstantPrices(2022), dfo.LatestYear(), dfo.Entities("destination", "country/KEN")}
	var searches, builds []string
	fetch := func(second string) (*dfo.Dataset, error) {
		s := serve(t, routes{searchRoute: posts(&searches, inTurn(reply(200, first), reply(200, second))), buildRoute: posts(&builds, buildAtOnce)})
		return must(s.client(t).Search(t.Context(), "aid"))(t).Fetch(t.Context(), options...)
	}

	data := must(fetch(converted))(t)
	wantEqual(t, "member", fmt.Sprint(data.Members[0].SpecID, data.Members[0].Parts), specID(7)+"[part 0]")
	wantSameJSON(t, []byte(searches[1]), []byte(`{"schema_version":1,"response_options":{"include_observations":false},
		"input":{"kind":"dataset_resubmit","entries":[{"entry_kind":"identity","variable_text":"part 0","separate":true,"assumptions":[],
		"identity":{"entities":{"origin":["country/DEU"],"destination":["country/KEN"]},"requested_window":{"kind":"latest"},
		"facets":{"provenance":{"state":"value","ref":"p"},"unit":`+unit+`}}}]}}`))
	wantAt(t, builds[0], "input.scope", "null")

	for answer, code := range map[string]codes.Code{
		strings.Replace(converted, "2022", "2021", 1): codes.ContractViolation,
		sentenceOf(7): codes.ContractViolation,
		answerOf(2):   codes.ContractViolation,
		`{"kind":"resolution","parts":[{"status":"unsupported","unsupported":{"code":"capability_unavailable"}}]}`: codes.CapabilityUnavailable,
	} {
		_, err := fetch(answer)
		wantCode(t, err, code)
	}
	wantEqual(t, "builds", len(builds), 1)
}

// reshapedManifest lists the plain file first, and then a reshaped one.
func reshapedManifest(rendering string) string {
	artifact := fmt.Sprintf(`{"artifact_digest":%q,"rendering":{"format":"parquet","bundle":false,%s},"url":"/api/reshaped"}`, digestOf([]byte("reshaped")), rendering)
	return strings.TrimSuffix(manifestOf(specID(1), fileOf(specID(1))), "]}") + "," + artifact + "]}"
}

func TestAReshapedTableHasNoRef(t *testing.T) {
	for posted, options := range map[string][]dfo.FetchOption{
		`"groupby":{"by":["time_period"],"op":"sum","levels":{"crsPurpose":0}}`: {dfo.GroupBy("time_period"), dfo.RollUp("crsPurpose", 0)},
		`"pivot":{"index":"a","columns":"b"}`:                                   {dfo.Pivot("a", "b")},
		`"columns":["value"]`:                                                   {dfo.Columns("value")},
	} {
		var builds []string
		s := serve(t, routes{buildRoute: posts(&builds, reply(200, reshapedManifest(posted))), "GET /api/reshaped": reply(200, "reshaped")})
		cache := dfo.WithCacheDir(t.TempDir())
		client := s.client(t, cache)
		data := must(client.FetchSpec(t.Context(), spec(1), options...))(t)
		wantAt(t, builds[0], "options", `{"format":"parquet","bundle":false,"party_totals":false,`+posted+`}`)
		wantEqual(t, "table", string(data.Members[0].Parquet)+", "+data.Citation.Text, "reshaped, Source: OECD.")
		wantEqual(t, "pivoted by a", data.Members[0].PivotIndex == "a", strings.Contains(posted, "pivot"))
		wantCode(t, data.NoRef, codes.RefUnavailable)
		_, err := client.FetchRef(t.Context(), data.Ref)
		wantCode(t, err, codes.RefUnavailable)
		_, err = s.client(t, cache, dfo.WithOffline()).FetchSpec(t.Context(), spec(1), dfo.PartyTotals())
		wantCode(t, err, codes.Offline)
		wantEqual(t, "a plain fetch", string(must(client.FetchSpec(t.Context(), spec(1)))(t).Members[0].Parquet), string(fileOf(specID(1))))
	}
}

func TestAResumedBuildThatWasReshapedHasNoRef(t *testing.T) {
	pivoted := strings.Replace(manifestOf(specID(1), fileOf(specID(1))), `"layout": 4`, `"pivot":{"index":"a","columns":"b"}`, 1)
	done := strings.TrimSuffix(strings.Replace(running, `"running"`, `"done"`, 1), "}") + `,"manifest":` + pivoted + "}"
	client := serve(t, routes{pollRoute: reply(200, done), searchRoute: reply(200, sentenceOf(1))}).client(t)
	data := must(must(client.Operation(t.Context(), operationID))(t).Result(t.Context()))(t)
	wantCode(t, data.NoRef, codes.RefUnavailable)
	wantEqual(t, "the pivot's index", data.Members[0].PivotIndex, "a")
}

func TestADatasetTellsItsProvenance(t *testing.T) {
	explained := strings.ReplaceAll(answerOf(3), `"spec":`, `"warnings":[{"code":"w","severity":"info","message":"Mind."}],
		"assumptions":[{"kind":"open_role","binding_ref":"b","text":"all donors","refs":["r",1]},{"kind":1}],
		"departures":[{"code":"closest_match","text":"Near.","asked":"far"}],"operations":[{"verb":"rank","phrase":"top","target_year":2020.0}],"spec":`)
	totals := `"trace":{"party_totals_left_out":[{"role":"financingProvider","entities":["DAC"],"provenance":null},{"role":""},{"role":"x","entities":[]}]}`
	s := serve(t, routes{searchRoute: reply(200, explained), buildRoute: inTurn(
		reply(200, manifestWith(0, `"coverage":{"rows":4},"retention":{"pinned":false,"held_until":"2027-02-01T23:30:00-02:00"},`+totals)),
		reply(200, manifestWith(1, `"retention":{"pinned":true,"held_until":"2020-01-01T00:00:00Z"},"trace":[]`)),
		reply(200, manifestWith(2, `"retention":{"pinned":false,"held_until":"2027-03-01"}`)),
	)})
	clock := new(instant)
	clock.elapsed.Store(int64(90*time.Second + time.Millisecond))
	client := s.client(t, dfo.WithClock(clock))
	answer := must(client.RestoreAnswer(must(json.Marshal(must(client.Search(t.Context(), "what was given?"))(t)))(t)))(t)
	data := must(answer.Fetch(t.Context()))(t)
	for want, got := range map[string]string{
		"what was given? 1970-01-01T00:01:30Z 4":  data.Question + " " + data.FetchedAt.Format(time.RFC3339Nano) + " " + data.LayoutVersion,
		"false 2027-02-02 true 4 -1":              fmt.Sprint(data.Pinned, " ", data.HeldUntil, " ", data.Members[1].Pinned, data.Members[0].Rows, data.Members[1].Rows),
		"[{open_role b all donors [r]}]":          fmt.Sprint(data.Assumptions),
		"[{closest_match Near. far  }]":           fmt.Sprint(data.Departures),
		"[{rank top  2020}]":                      fmt.Sprint(data.RequestedOperations),
		"4 {w info Mind. } " + specID(2):          fmt.Sprint(len(data.Notes), data.Notes[0], " ", data.Notes[3].SpecID),
		"origin, and none for the second entry: ": data.PartyTotalsLeftOut[0].RoleKey() + ", and none for the second entry: " + data.PartyTotalsLeftOut[1].RoleKey(),
	} {
		wantEqual(t, "provenance", got, want)
	}
	wantSameJSON(t, must(json.Marshal(data.PartyTotalsLeftOut))(t), fmt.Appendf(nil,
		`[{"spec_id":%q,"role":"financingProvider","entities":["DAC"],"provenance":null},{"spec_id":%[1]q,"role":"x","entities":[]}]`, specID(0)))
}

func TestARefAtALaterVersion(t *testing.T) {
	later := func(n int) string {
		return strings.ReplaceAll(manifestOf(specID(n), fileOf(specID(n))), versionOf(specID(n)), versionOf(specID(9)))
	}
	done := strings.TrimSuffix(strings.Replace(running, `"running"`, `"done"`, 1), "}") + `,"manifest":` + later(1) + "}"
	s := serve(t, routes{searchRoute: reply(200, answerOf(2))})
	ref := must(must(s.client(t).Search(t.Context(), "aid"))(t).Fetch(t.Context()))(t).Ref

	for want, heads := range map[dfo.Freshness][]http.HandlerFunc{
		dfo.FreshnessCurrent: {reply(200, later(0), "X-Dfo-Freshness", "Current"), reply(202, running)},
		dfo.FreshnessStale:   {reply(200, later(0), "X-Dfo-Freshness", "stale"), reply(200, later(1), "X-Dfo-Freshness", "pending")},
		"":                   {reply(200, later(0), "X-Dfo-Freshness", "stale"), reply(200, later(1), "X-Dfo-Freshness", "odd")},
	} {
		s := serve(t, routes{headRoute: inTurn(heads...), pollRoute: reply(200, done)})
		data := must(s.client(t, noWaits()).FetchRef(t.Context(), ref, dfo.Stored()))(t)
		wantEqual(t, "freshness", data.Freshness, want)
		wantEqual(t, "member", fmt.Sprint(data.Members[1].ContentVersion, data.Members[1].Parts, data.Sentence), versionOf(specID(9))+"[part 1]Aid 0. Aid 1.")
		wantEqual(t, "query", s.seen(headRoute)[0].URL.RawQuery, "format=parquet&bundle=false&party_totals=false")
	}
	_, err := serve(t, routes{headRoute: reply(200, later(5))}).client(t).FetchRef(t.Context(), ref, dfo.Stored())
	wantCode(t, err, codes.ContractViolation)

	s = serve(t, routes{buildRoute: inTurn(reply(200, later(0)), reply(200, later(1)))})
	wantEqual(t, "newest", must(s.client(t).FetchRef(t.Context(), ref, dfo.Newest()))(t).Ref.Members[1].ContentVersion, versionOf(specID(9)))
	ref.Members[1].Artifact.Rendering.WithoutPartyTotals = false
	_, err = s.client(t).FetchRef(t.Context(), ref, dfo.Newest())
	wantCode(t, err, codes.InvalidArgument)
}

func TestASpecIsServedOffline(t *testing.T) {
	cut := strings.Replace(manifestOf(specID(1), fileOf(specID(1))), `"layout": 4`, `"layout": 4, "without_party_totals": true`, 1)
	s, cache := serve(t, routes{buildRoute: reply(200, cut)}), dfo.WithCacheDir(t.TempDir())
	first := must(s.client(t, cache).FetchSpec(t.Context(), spec(1)))(t)
	offline := s.client(t, cache, dfo.WithOffline())
	for _, again := range []*dfo.Dataset{must(offline.FetchSpec(t.Context(), spec(1)))(t), must(offline.FetchRef(t.Context(), first.Ref, dfo.Stored()))(t)} {
		wantEqual(t, "the cached version", sameRows(again, first) && again.Stale && again.FromCache, true)
	}
	for _, option := range []dfo.FetchOption{dfo.PartyTotals(), dfo.AllYears(), dfo.Frame(), dfo.Currency("EUR"), dfo.Columns("value")} {
		_, err := offline.FetchSpec(t.Context(), spec(1), option)
		wantCode(t, err, codes.Offline)
	}
}

const pinRoute = "POST /api/datasets/{spec}/{version}/pin"

func pinning(w http.ResponseWriter, r *http.Request) {
	reply(200, fmt.Sprintf(`{"pinned":{"content_version":%q,"artifact_digest":%q}}`, r.PathValue("version"), digestOf(fileOf(r.PathValue("spec")))))(w, r)
}

func TestPin(t *testing.T) {
	var pins []string
	s := serve(t, routes{
		searchRoute:   reply(200, answerOf(2)),
		pinRoute:      posts(&pins, inTurn(reply(503, ""), pinning, pinning, pinning, reply(200, `{"pinned":{}}`))),
		snapshotRoute: inTurn(reply(200, manifestWith(0, `"retention":{"pinned":false,"held_until":"2027-02-01T00:00:00Z"}`)), reply(200, manifestWith(0, `"retention":{"pinned":true}`))),
	})
	client := s.client(t, noWaits(), dfo.WithCacheDir(t.TempDir()))
	data := must(must(client.Search(t.Context(), "aid"))(t).Fetch(t.Context()))(t)
	_, err := client.FileURL(t.Context(), data.Ref.Members[0])
	wantEqual(t, "held until", coded(t, err, codes.VersionNotPinned).HeldUntil, "2027-02-01")

	pinned := must(client.PinDataset(t.Context(), data))(t)
	wantEqual(t, "only the copy is pinned", pinned.Pinned && pinned.Members[1].Pinned.Value() && !data.Pinned && !data.Members[1].Pinned.Value(), true)
	wantSameJSON(t, []byte(pins[2]), fmt.Appendf(nil, `{"schema_version":1,"artifact_digest":%q}`, data.Members[1].Digest))
	wantEqual(t, "the cache knows", must(client.FetchRef(t.Context(), data.Ref))(t).Pinned, true)
	wantEqual(t, "link", must(client.FileURL(t.Context(), data.Ref.Members[0]))(t),
		"https://dfo.test/api/datasets/"+specID(0)+"/"+versionOf(specID(0))+"/file?format=parquet&bundle=false")

	e := coded(t, client.Pin(t.Context(), data.Ref), codes.ContractViolation)
	wantEqual(t, "names what was pinned", strings.HasSuffix(e.Message, versionOf(specID(0))), true)
}

func TestLookup(t *testing.T) {
	const lookupRoute = "POST /api/graph/resolve"
	known := map[string]string{
		"Kenya":    `{"status":"resolved","entity":{"ref":"country/KEN","label":"Kenya","kind":"country"}}`,
		"Congo":    `{"status":"ambiguous","entity":null,"candidates":[{"ref":"country/COG","label":"Congo, Rep."},{"ref":"country/COD","label":"DR Congo"}]}`,
		"Kenia":    `{"status":"not_found","near_matches":[{"ref":"country/KEN","label":"Kenya"}]}`,
		"Atlantis": `{"status":"not_held","entity":{"ref":"country/ATL","label":"Atlantis"}}`,
	}
	s := serve(t, routes{lookupRoute: func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Texts []string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		for i, name := range body.Texts {
			body.Texts[i] = known[name]
		}
		reply(200, `{"results":[`+strings.Join(body.Texts, ",")+`]}`)(w, r)
	}})
	client := s.client(t)
	ids := must(must(client.Lookup(t.Context(), strings.Fields(strings.Repeat("Kenya ", 26))...))(t).IDs())(t)
	wantEqual(t, "batches", fmt.Sprint(len(ids), " ", ids[25], " ", len(s.seen(""))), "26 country/KEN 2")
	for name, want := range map[string]string{
		"Congo": "[Congo, Rep. (country/COG) DR Congo (country/COD)]", "Kenia": "[Kenya (country/KEN)]", "Atlantis": "[]",
	} {
		_, err := must(client.Lookup(t.Context(), "Kenya", name))(t).IDs()
		wantEqual(t, name, fmt.Sprint(coded(t, err, codes.MatchUnresolved).Candidates), want)
		wantEqual(t, "class", errors.Is(err, dfo.ErrInvalidRequest), true)
	}
	_, err := client.Lookup(t.Context(), "a name with no result")
	wantCode(t, err, codes.ContractViolation)
}
