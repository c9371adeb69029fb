package dfo_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

const (
	analysisRoute    = "POST /api/datasets/analysis"
	derivedFileRoute = derivedRoute + "/files/{digest}"
)

var rankTree = dfo.Tree(fmt.Sprintf(`{"verb":"rank","arguments":{"rank_by":["origin"]},"inputs":{"data":{"spec_id":%q,"content_version":%q,"rendering":{"without_party_totals":true}}}}`,
	specID(1), versionOf(specID(1))))

// result is the server's side of the analysis that the fixture ref-2 names.
type result struct {
	ref      dfo.Ref
	manifest string
}

func newResult(t testing.TB, more string) result {
	ref := must(editedRef(t, "ref-2"))(t)
	m := ref.Members[0]
	return result{ref, fmt.Sprintf(`{"spec_id":%q,"content_version":%q,"citation":{"text":"Computed."},%s}`, m.Spec.SpecID, m.ContentVersion, more)}
}

func (r result) ready(t testing.TB, more string) string {
	return fmt.Sprintf(`{"status":"ready","ref":%s,"rows":3,"manifest":%s%s}`, must(json.Marshal(r.ref))(t), r.manifest, more)
}

func TestAResultCanBeSavedWhateverTheOrderOfItsManifestsRoots(t *testing.T) {
	root := func(id string) string {
		return fmt.Sprintf(`{"spec_id":%q,"party_totals_left_out":[{"role":"debtor","entities":["All"]}]}`, id)
	}
	first := must(editedRef(t, "ref-2"))(t).Members[0].Roots[0]
	second := first
	second.SpecID = specID(77)
	r := newResult(t, `"roots":[`+root(second.SpecID)+","+root(first.SpecID)+"]")
	r.ref.Members[0].Roots = []dfo.Root{first, second}
	s := serve(t, routes{analysisRoute: reply(200, r.ready(t, "")), derivedFileRoute: reply(200, string(fileOf("growth")))})
	data := must(s.client(t).FetchRecipe(t.Context(), rankTree))(t)
	saved := must(dfo.ParseMetadata(must(data.Metadata())(t)))(t).PartyTotalsLeftOut
	wantEqual(t, "roots", saved[0].SpecID+" "+saved[1].SpecID, first.SpecID+" "+second.SpecID)
}

func TestFetchRecipe(t *testing.T) {
	r := newResult(t, `"left_out":null,"left_out_complete":null,"retention":{"pinned":false,"held_until":"2027-02-01T00:00:00Z"},
		"roots":[{"spec_id":"root","party_totals_left_out":[{"role":"debtor","entities":["All"]}]}],
		"recipe":{"tree":{"op_spec":{"verb":"compare","parameters":{"join_keys":["k"]}},"inputs":{
			"frame_ref":{"op_spec":{"verb":"growth","parameters":{"entity_by":null}},"inputs":{"frame_ref":{"root":0}}},
			"right_frame_ref":{"op_spec":{"verb":"rank","parameters":{"rank_by":["a"],"partition_by":["b"],"limit":3}}}}}}`)
	ready := r.ready(t, `,"resolved_roots":[{"freshness":"current"},{"freshness":"pending"}],"stat_vars_summed":[{"spec_id":"s","content_version":"v","count":2}]`)
	for _, c := range []struct {
		option                   dfo.FetchOption
		latest, include, version string
		freshness                dfo.Freshness
		manifests                int
	}{
		{dfo.FetchOption{}, "false", `["manifest"]`, `"` + versionOf(specID(1)) + `"`, "", 0},
		{dfo.Stored(), `"stored"`, `["manifest"]`, "null", dfo.FreshnessPending, 0},
		{dfo.Newest(), "true", "null", `"` + versionOf(specID(1)) + `"`, "", 1},
	} {
		var posted []string
		s, clock := serve(t, routes{
			analysisRoute:    posts(&posted, inTurn(reply(202, `{"retry_after_s":0}`), reply(202, `{"retry_after_s":3}`, "Retry-After", "900"), reply(200, ready))),
			derivedRoute:     reply(200, r.manifest),
			derivedFileRoute: reply(200, string(fileOf("growth"))),
		}), new(instant)
		data := must(s.client(t, dfo.WithClock(clock)).FetchRecipe(t.Context(), rankTree, c.option))(t)
		wantAt(t, posted[2], "latest", c.latest)
		wantAt(t, posted[2], "include", c.include)
		wantAt(t, posted[2], "tree.inputs.data.content_version", c.version)
		wantEqual(t, "waits", time.Duration(clock.elapsed.Load()), 61*time.Second)
		wantEqual(t, "manifests asked for", len(s.seen(derivedRoute)), c.manifests)
		wantEqual(t, "freshness", data.Freshness, c.freshness)
		wantEqual(t, "dataset", fmt.Sprintln(data.Ref.Equal(r.ref), data.Members[0].Rows, data.Citation, data.HeldUntil, data.LayoutVersion, data.LeftOut, data.StatVarsSummed, data.Warnings),
			"true 3 Computed. 2027-02-01 frame <nil> [{s v 2}] []\n")
		wantEqual(t, "totals", data.PartyTotalsLeftOut[0].SpecID+data.PartyTotalsLeftOut[0].RoleKey(), "rootdestination")
		wantSameJSON(t, must(json.Marshal(data.Steps))(t), []byte(`[{"verb":"rank","by":["a"],"limit":3,"per":["b"]},
			{"verb":"growth","by":[],"limit":null},{"verb":"compare","by":["k"],"limit":null}]`))
	}
}

func TestARecipeThatLeftSeriesOut(t *testing.T) {
	r := newResult(t, `"left_out":[{"coordinates":{"a":"b"},"step":{"verb":"growth","node":1},"side":"data","reason":"non_finite","rows":2}],"left_out_complete":true`)
	s := serve(t, routes{analysisRoute: reply(200, r.ready(t, "")), derivedFileRoute: reply(200, string(fileOf("growth")))})
	_, err := s.client(t).FetchRecipe(t.Context(), rankTree, dfo.Strict())
	wantCode(t, err, codes.SeriesLeftOut)
	wantEqual(t, "downloads", len(s.seen(derivedFileRoute)), 0)
	data := must(s.client(t).FetchRecipe(t.Context(), rankTree))(t)
	wantEqual(t, "left out", fmt.Sprint(*data.LeftOut, " ", data.Warnings[0].Code), "{[{map[a:b] {growth 1} data non_finite 2}] true} series_left_out")
}

func TestAnAnalysisThatCannotBeRead(t *testing.T) {
	r := newResult(t, `"left_out":[]`)
	for more, pointer := range map[string]string{
		`,"ref":` + fixture(t, "ref-1"): "/ref",
		`,"rows":-1`:                    "/rows",
		`,"rows":1.5`:                   "/rows",
		`,"rows":true`:                  "/rows",
		`,"stat_vars_summed":{}`:        "/stat_vars_summed",
		`,"stat_vars_summed":[{"spec_id":"s","content_version":"v","count":1}]`: "/stat_vars_summed/0",
		`,"derived_roots":[7]`: "/derived_roots/0",
		`,"derived_roots":[{"spec_id":"s","content_version":"v","base_content_version":1}]`: "/derived_roots/0",
		`,"manifest":null`: "/manifest",
		`,"manifest":[]`:   "/manifest",
		`,"manifest":{}`:   "/manifest/spec_id",
		`,"manifest":` + newResult(t, `"left_out":{}`).manifest: "/manifest/left_out",
	} {
		_, err := serve(t, routes{analysisRoute: reply(200, r.ready(t, more), "X-Dfo-Trace-Id", "t1")}).client(t).FetchRecipe(t.Context(), rankTree)
		e := coded(t, err, codes.ContractViolation)
		wantEqual(t, more, e.Pointer+e.TraceID, pointer+"t1")
	}
	_, err := serve(t, routes{analysisRoute: reply(201, r.ready(t, ""))}).client(t).FetchRecipe(t.Context(), rankTree)
	wantCode(t, err, codes.UnexpectedResponse)
	_, err = serve(t, routes{analysisRoute: reply(200, r.ready(t, "")), derivedFileRoute: reply(200, "other")}).client(t).FetchRecipe(t.Context(), rankTree)
	wantCode(t, err, codes.DigestMismatch)
}

func TestAnAnalysisDoesNotWaitPastItsDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
	defer cancel()
	_, err := serve(t, routes{analysisRoute: reply(202, `{"retry_after_s":60}`)}).client(t).FetchRecipe(ctx, rankTree)
	wantCode(t, err, codes.DeadlineExceeded)
	wantEqual(t, "the context is still live", ctx.Err(), nil)
}

func TestADerivedRefThatHasExpiredIsComputedAgain(t *testing.T) {
	r, expired := newResult(t, `"left_out":[]`), reply(410, `{"code":"artifact_expired"}`)
	member, file := r.ref.Members[0], reply(200, string(fileOf("growth")))
	for _, own := range []routes{
		{derivedRoute: inTurn(expired, reply(200, r.manifest)), derivedFileRoute: file},
		{derivedRoute: reply(200, r.manifest), derivedFileRoute: inTurn(expired, file)},
	} {
		var posted []string
		own[analysisRoute] = posts(&posted, reply(200, r.ready(t, "")))
		data := must(serve(t, own).client(t).FetchRef(t.Context(), r.ref))(t)
		wantEqual(t, "the same ref", data.Ref.Equal(r.ref) && len(data.Warnings) == 0, true)
		wantSameJSON(t, []byte(posted[0]), fmt.Appendf(nil, `{"tree":{"spec_id":%q,"content_version":%q},"latest":false}`, member.Spec.SpecID, member.ContentVersion))
	}

	fetch := func(status int, answer string) (*dfo.Dataset, error) {
		return serve(t, routes{
			derivedRoute: reply(200, r.manifest), derivedFileRoute: inTurn(expired, reply(200, "again")), analysisRoute: reply(status, answer),
		}).client(t).FetchRef(t.Context(), r.ref)
	}
	data := must(fetch(200, strings.Replace(r.ready(t, ""), member.Artifact.Digest, digestOf([]byte("again")), 1)))(t)
	wantEqual(t, "rendered again", data.Warnings[0].Code, codes.RefDigestChanged)

	other := "ocv_" + strings.Repeat("9", 32)
	_, err := fetch(200, strings.ReplaceAll(r.ready(t, ""), member.ContentVersion, other))
	wantEqual(t, "another version", coded(t, err, codes.ArtifactExpired).NewestVersion, other)
	_, err = fetch(404, `{"code":"recipe_not_found"}`)
	wantEqual(t, "no recipe", errors.Is(err, dfo.ErrVersionUnavailable), true)
	_, err = fetch(403, `{}`)
	wantEqual(t, "another refusal", errors.Is(err, dfo.ErrPermissionDenied), true)
}

func TestADerivedRefFallsBackOnTheSelector(t *testing.T) {
	r := newResult(t, `"left_out":[]`)
	selector := "GET /api/datasets/derived/{spec}/" + r.ref.Members[0].ContentVersion + "/file"
	s := serve(t, routes{
		derivedRoute: reply(200, r.manifest), derivedFileRoute: reply(404, `{"code":"not_found"}`), selector: reply(200, string(fileOf("growth"))),
	})
	must(s.client(t).FetchRef(t.Context(), r.ref))(t)
	wantEqual(t, "query", s.seen(selector)[0].URL.RawQuery, "format=parquet&bundle=false&layout=frame")
}

func TestADerivedRefAtItsStoredRoots(t *testing.T) {
	var posted []string
	r := newResult(t, `"left_out":[]`)
	s := serve(t, routes{analysisRoute: posts(&posted, reply(200, r.ready(t, ""))), derivedFileRoute: reply(200, string(fileOf("growth")))})
	must(s.client(t).FetchRef(t.Context(), r.ref, dfo.Stored()))(t)
	wantAt(t, posted[0], "latest", `"stored"`)
	wantAt(t, posted[0], "tree.content_version", `"`+r.ref.Members[0].ContentVersion+`"`)
	wantEqual(t, "requests", len(s.seen("")), 2)
}

func TestStoredVersionsAreSavedAndCompared(t *testing.T) {
	heads := func(entries ...string) string { return `{"heads":[` + strings.Join(entries, ",") + `]}` }
	head := func(n int, version string) string {
		return fmt.Sprintf(`{"spec_id":%q,"content_version":%s}`, specID(n), version)
	}
	version := func(n int) string { return `"` + versionOf(specID(n)) + `"` }
	check := func(answer string) (*dfo.StoredVersions, error) {
		return serve(t, routes{"GET /api/datasets/heads": reply(200, answer)}).client(t).StoredVersions(t.Context(), spec(2), rankTree, spec(1))
	}
	saved := must(json.Marshal(must(check(heads(head(2, "null"), head(1, version(1)))))(t)))(t)
	wantSameJSON(t, saved, []byte(`{"format_version":1,`+heads(head(1, version(1)), head(2, "null"))[1:]))
	earlier := must(dfo.ParseStoredVersions(append([]byte("\ufeff"), saved...)))(t)
	wantEqual(t, "unchanged", len(earlier.ChangedSince(earlier)), 0)
	wantEqual(t, "changed", fmt.Sprint(must(check(heads(head(1, version(1)), head(2, version(2)))))(t).ChangedSince(earlier)), "["+specID(2)+"]")

	for _, answer := range []string{
		`[]`, heads(head(1, "null")), heads(head(1, "null"), head(1, "null"), head(2, "null")), heads(head(1, "null"), head(2, "null"), head(3, "null")),
		heads(head(1, `"v"`), head(2, "null")), heads(head(1, "7"), head(2, "null")), heads(`{"spec_id":"`+specID(1)+`"}`, head(2, "null")),
	} {
		_, err := check(answer)
		wantCode(t, err, codes.ContractViolation)
	}
	for _, text := range []string{
		heads(head(1, "null")), `{"format_version":2,` + heads(head(1, "null"))[1:], `{"format_version":1,"heads":[]}`,
		`{"format_version":1,` + heads(head(2, "null"), head(1, "null"))[1:], `{"format_version":1,` + heads(head(1, "null"), head(1, "null"))[1:],
	} {
		wantCode(t, json.Unmarshal([]byte(text), new(dfo.StoredVersions)), codes.FormatInvalid)
	}
}

func TestAHugeSummaryDoesNotFailAFetch(t *testing.T) {
	var posted []string
	r := newResult(t, `"left_out":[]`)
	s := serve(t, routes{
		analysisRoute:    posts(&posted, inTurn(reply(200, padded(r.ready(t, ""), 17<<20)), reply(200, r.ready(t, "")))),
		derivedRoute:     reply(200, r.manifest),
		derivedFileRoute: reply(200, string(fileOf("growth"))),
	})
	must(s.client(t).FetchRecipe(t.Context(), rankTree, dfo.Newest()))(t)
	wantAt(t, posted[1], "include", "[]")
}
