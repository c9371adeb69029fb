package dfo_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// keeping stores the body of each request before it is answered.
func keeping(body *[]byte, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		*body, _ = io.ReadAll(r.Body)
		handler(w, r)
	}
}

func TestARestoredAnswerChooses(t *testing.T) {
	var posted []byte
	client := serve(t, routes{searchRoute: keeping(&posted, reply(200, answerOf(1)))}).client(t)
	saved := []byte(fixture(t, "answer-1"))
	answer := must(client.RestoreAnswer(append([]byte("\ufeff"), saved...)))(t)
	wantSameJSON(t, must(json.Marshal(answer))(t), saved)

	_, err := answer.Fetch(t.Context())
	e := coded(t, err, codes.AnswerIncomplete)
	wantEqual(t, "trace id", e.TraceID, "t1")
	wantSameJSON(t, must(json.Marshal(e.Gaps))(t), []byte(`[{"part":0,"kind":"choice","variable_text":"aid","reason":"entity_ambiguous",
		"options":[{"label":"Georgia","mentions":["Georgia"],"group":0}]}]`))
	wantEqual(t, "lists the options", strings.Contains(e.Message, `0 "Georgia"`), true)

	chosen := must(answer.Choose(t.Context(), dfo.ByLabel("Georgia")))(t)
	wantSameJSON(t, posted, []byte(`{"schema_version":1,"input":{"kind":"parsed","parts":[{"variable_text":"aid to Georgia, the country"}]}}`))
	restored := must(client.RestoreAnswer(must(json.Marshal(chosen))(t)))(t)
	var spec dfo.Spec
	if err := json.Unmarshal(must(json.Marshal(restored.Specs[0]))(t), &spec); err != nil || !reflect.DeepEqual(spec, chosen.Specs[0]) {
		t.Errorf("got %v (%v), want %v", spec, err, chosen.Specs[0])
	}
}

func TestWhatIsNotASavedAnswer(t *testing.T) {
	client := serve(t, nil).client(t)
	edited := func(old, edit string) string { return strings.Replace(fixture(t, "answer-1"), old, edit, 1) }
	for _, saved := range []string{"", "null", answerOf(1), `{"format_version":1}`, edited(": 1", ": 2"), edited("resolution", "poem"), edited("reason", "cause")} {
		_, err := client.RestoreAnswer([]byte(saved))
		wantCode(t, err, codes.InvalidArgument)
	}
}

func TestUnmarshallingAnAnswerPointsToRestoreAnswer(t *testing.T) {
	err := json.Unmarshal([]byte(fixture(t, "answer-1")), new(dfo.Answer))
	wantEqual(t, "names the call", strings.Contains(coded(t, err, codes.InvalidArgument).Message, "RestoreAnswer"), true)
}

func TestPrintingADatasetLeavesItsFilesOut(t *testing.T) {
	data := dfo.Dataset{Members: []dfo.Member{{SpecID: "spec_1", ContentVersion: "cv_1", Parquet: make([]byte, 1<<20)}}}
	printed := fmt.Sprintf("%v %+[1]v", data)
	wantEqual(t, "short", len(printed) < 500 && strings.Contains(printed, "spec_1 at cv_1, 1048576 bytes"), true)
}

func TestArgumentsAreRefusedBeforeAnyRequest(t *testing.T) {
	s := serve(t, nil)
	client, ctx := s.client(t), t.Context()
	errorOf := func(_ any, err error) error { return err }
	for _, err := range []error{
		errorOf(client.Search(ctx, " \n")),
		errorOf(client.Search(ctx, "\xff")),
		errorOf(client.FetchSpec(ctx, dfo.Spec{})),
		errorOf(client.FetchSpec(ctx, dfo.Spec{SpecID: "a", Definition: []byte("[]")})),
		errorOf(client.FetchSpec(ctx, dfo.Spec{SpecID: "a"}, dfo.Entities("origin", "country/FRA"))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Entities("origin"))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Entities("place", "country/FRA"))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Partial())),
		errorOf(client.Mint(ctx, spec(1), dfo.Years(2021, 2020))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Years(20, 21))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Entities("origin", " "))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Currency("eur"))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.ConstantPrices(2020))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Currency("EUR"), dfo.Facet("unit", "USD"))),
		errorOf(client.FetchSpec(ctx, dfo.Spec{SpecID: "a"}, dfo.Currency("EUR"))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.GroupBy())),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.RollUp("crsPurpose", 1))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Pivot("a", ""))),
		errorOf(client.FetchSpec(ctx, spec(1), dfo.Newest())),
		errorOf(client.FetchRef(ctx, must(editedRef(t, "ref-1"))(t), dfo.Currency("EUR"))),
		errorOf(client.FetchRecipe(ctx, nil)),
		errorOf(client.FetchRecipe(ctx, dfo.Tree(`{"verb":"rank"}`))),
		errorOf(client.FetchRecipe(ctx, dfo.Tree(`{"spec_id":"spec_1"}`))),
		errorOf(client.Lookup(ctx)),
		errorOf(client.Lookup(ctx, "Kenya", " ")),
		errorOf(client.StoredVersions(ctx, dfo.Spec{SpecID: "a"})),
		client.Pin(ctx, must(editedRef(t, "ref-2"))(t)),
		errorOf(client.FetchRef(ctx, must(editedRef(t, "ref-1"))(t), dfo.Frame())),
		errorOf(client.Operation(ctx, "a/b")),
		errorOf(client.NewestVersion(ctx, "")),
		errorOf(new(dfo.Answer).Fetch(ctx)),
		errorOf(new(dfo.Answer).Choose(ctx, dfo.ByIndex(0))),
		errorOf(new(dfo.Operation).Result(ctx)),
	} {
		wantCode(t, err, codes.InvalidArgument)
	}
	wantEqual(t, "requests", len(s.seen("")), 0)
}

func TestADatasetSaysWhereItCameFrom(t *testing.T) {
	later := strings.NewReplacer(`"crs"`, `"dac"`, `"license": "CC BY 4.0"`, `"licence": "ODbL", "licence_url": "https://odbl.test"`, `"identity"`, `"added_later":1,"identity"`)
	s := serve(t, routes{
		searchRoute: reply(200, answerOf(3)),
		buildRoute:  inTurn(buildAtOnce, buildAtOnce, reply(200, later.Replace(manifestOf(specID(2), fileOf(specID(2)))))),
	})
	data := must(must(s.client(t).Search(t.Context(), "aid"))(t).Fetch(t.Context()))(t)
	wantEqual(t, "sentence", data.Sentence, "Aid 0. Aid 1. Aid 2.")
	wantEqual(t, "citation", data.Citation.String(), "Source: OECD.")
	wantEqual(t, "sources", fmt.Sprint(data.Citation.Sources), "[{crs OECD CC BY 4.0  } {dac OECD ODbL https://odbl.test }]")
	wantEqual(t, "licences", fmt.Sprint(data.Licences), "[CC BY 4.0 ODbL]")
	wantEqual(t, "the ref reads back", reflect.DeepEqual(must(dfo.ParseRef(must(json.Marshal(data.Ref))(t)))(t), data.Ref), true)
}

func TestReadingsThatAreBuiltAsOneSpec(t *testing.T) {
	s := serve(t, routes{
		searchRoute: inTurn(reply(200, answerOf(2)), reply(200, answerOf(1))),
		buildRoute:  reply(200, manifestOf(specID(0), fileOf(specID(0)))),
	})
	data := must(must(s.client(t).Search(t.Context(), "aid"))(t).Fetch(t.Context()))(t)
	wantEqual(t, "members", fmt.Sprint(len(data.Members), " ", data.Members[0].Part()), "1 part 0; part 1")
	must(s.client(t).FetchRef(t.Context(), data.Ref))(t)
}

func TestProgress(t *testing.T) {
	file := fileOf(specID(1))
	done := fmt.Sprintf(`{"operation":{"operation_id":%q,"status":"done"},"manifest":%s}`, operationID, manifestOf(specID(1), file))
	s := serve(t, routes{buildRoute: reply(202, running), pollRoute: reply(200, done)})
	var seen []dfo.Progress
	must(s.client(t, noWaits()).FetchSpec(t.Context(), spec(1), dfo.OnProgress(func(p dfo.Progress) { seen = append(seen, p) })))(t)
	wantEqual(t, "first", seen[0], dfo.Progress{Stage: dfo.Building, SpecID: specID(1), OperationID: operationID, Done: 5, Total: 9})
	wantEqual(t, "last", seen[len(seen)-1], dfo.Progress{Stage: dfo.Downloading, SpecID: specID(1), Done: int64(len(file)), Total: int64(len(file))})
}

func TestAMintThatIsBuiltAtOnce(t *testing.T) {
	op := must(serve(t, nil).client(t).Mint(t.Context(), spec(1)))(t)
	wantEqual(t, "status", op.ID+op.Status, "done")
	wantEqual(t, "file", string(must(op.Result(t.Context()))(t).Members[0].Parquet), string(fileOf(specID(1))))
}

func TestCandidatesThatRepeatASpec(t *testing.T) {
	candidate := `{"spec_id":"s","definition":` + definitionOf("s") + `,"resolved":{}}`
	part := `{"status":"candidates","variable_text":"a","reading_assumptions":{"s":[{}]},"candidates":{"specs":[` + candidate + `,` + candidate + `]}}`
	s := serve(t, routes{searchRoute: reply(200, `{"kind":"resolution","parts":[`+part+`,`+part+`]}`)})
	_, err := must(s.client(t).Search(t.Context(), "aid"))(t).Choose(t.Context(), dfo.ByIndex(0), dfo.InPart(dfo.ByIndex(0)))
	if e, ok := errors.AsType[*dfo.Error](err); !ok || e.Pointer != "/parts/1/candidates/specs/1/spec_id" {
		t.Errorf("got %v", err)
	}
}

// FuzzAnswer holds that whatever a server answers, each choice and fetch ends in a result or a coded error.
func FuzzAnswer(f *testing.F) {
	f.Add(fixture(f, "answer-1"))
	candidates := `{"status":"candidates","variable_text":"a","candidates":{"specs":[{"spec_id":"s","definition":` + definitionOf("s") + `,"resolved":{}}]}},`
	f.Add(`{"format_version":1,"response":` + strings.Replace(answerOf(1), `"parts":[`, `"parts":[{"status":"new","restatement":{}},`+candidates, 1) + "}")
	client := must(dfo.New(withEnv(nil), dfo.WithOffline(), dfo.WithWarningHandler(func(dfo.Warning) {})))(f)
	f.Fuzz(func(t *testing.T, saved string) {
		answer, err := client.RestoreAnswer([]byte(saved))
		failures := []error{err}
		if err == nil {
			_, failures[0] = answer.Fetch(t.Context(), dfo.Partial())
			for _, gap := range answer.Gaps {
				_, err := answer.Choose(t.Context(), dfo.ByIndex(0), dfo.InPart(dfo.ByIndex(gap.Part)))
				failures = append(failures, err)
			}
		}
		for _, err := range failures {
			if e, ok := errors.AsType[*dfo.Error](err); !ok || e.Class == "" {
				t.Errorf("got %#v", err)
			}
		}
	})
}

func TestAResubmissionThatIsBuiltAtOnce(t *testing.T) {
	failed := fmt.Sprintf(`{"operation":{"operation_id":%q,"status":"failed"}}`, operationID)
	s := serve(t, routes{buildRoute: inTurn(reply(202, running), buildAtOnce), pollRoute: reply(200, failed)})
	must(s.client(t, noWaits()).FetchSpec(t.Context(), spec(1)))(t)
	wantEqual(t, "polls", len(s.seen(pollRoute)), 1)
}

func TestAFailureLateInAFlow(t *testing.T) {
	const versionsRoute = "GET /api/datasets/{spec}/versions"
	ref := must(serve(t, nil).client(t).FetchSpec(t.Context(), spec(1)))(t).Ref
	fetchingRef := func(options ...dfo.FetchOption) func(context.Context, *dfo.Client) error {
		return func(ctx context.Context, c *dfo.Client) error {
			_, err := c.FetchRef(ctx, ref, options...)
			return err
		}
	}
	failed := func(code string) string {
		return fmt.Sprintf(`{"operation":{"operation_id":%q,"status":"failed"},"error":{"code":%q,"status":503}}`, operationID, code)
	}
	resubmitted := func(again http.HandlerFunc) routes {
		return routes{buildRoute: inTurn(reply(202, running), again), pollRoute: reply(200, failed("timeout"))}
	}
	elsewhere := strings.Replace(manifestOf(specID(1), fileOf(specID(1))), `"/api/`, `"//other.test/`, 1)
	otherCandidate := `{"kind":"resolution","parts":[{"status":"candidates","candidates":{"specs":[{"spec_id":"a","resolved":{},"definition":` + definitionOf("b") + `}]}}]}`

	for _, c := range []struct {
		routes   routes
		call     func(context.Context, *dfo.Client) error
		code     codes.Code
		requests int
	}{
		{routes{searchRoute: reply(200, otherCandidate)}, searching, codes.ContractViolation, 1},
		{resubmitted(reply(422, `{"code":"over_ceiling"}`)), fetching, codes.OverCeiling, 3},
		{resubmitted(reply(202, failed("upstream_error"))), fetching, codes.UpstreamError, 3},
		{nil, fetchingRef(dfo.Strict()), codes.Code("thin_" + specID(1)), 1},
		{routes{snapshotRoute: reply(200, elsewhere)}, fetchingRef(), codes.ContractViolation, 1},
		{routes{
			snapshotRoute: reply(410, `{"code":"artifact_expired"}`), buildRoute: reply(422, ""), versionsRoute: reply(403, `{"code":"write_refused"}`),
		}, fetchingRef(), codes.WriteRefused, 3},
	} {
		t.Run(string(c.code), func(t *testing.T) {
			s := serve(t, c.routes)
			wantCode(t, c.call(t.Context(), s.client(t, noWaits())), c.code)
			wantEqual(t, "requests", len(s.seen("")), c.requests)
		})
	}
}

func TestSortingAGapsOptionsDoesNotChangeAChoice(t *testing.T) {
	option := func(label string) string {
		return fmt.Sprintf(`{"label":%q,"data_query":{"kind":"parsed","parts":[{"variable_text":%[1]q}]}}`, label)
	}
	var posted []string
	client := serve(t, routes{searchRoute: posts(&posted, reply(200,
		`{"kind":"resolution","parts":[{"status":"no_data","no_data":{"reason":"entity_ambiguous","options":[`+option("Niger")+","+option("Congo")+`]}}]}`))}).client(t)
	for _, gapsOf := range []func(*dfo.Answer) []dfo.Gap{
		func(a *dfo.Answer) []dfo.Gap { return a.Gaps },
		func(a *dfo.Answer) []dfo.Gap {
			_, err := a.Fetch(t.Context())
			return coded(t, err, codes.AnswerIncomplete).Gaps
		},
	} {
		answer := must(client.Search(t.Context(), "aid"))(t)
		slices.Reverse(gapsOf(answer)[0].Options)
		must(answer.Choose(t.Context(), dfo.ByLabel("Congo")))(t)
		wantAt(t, posted[len(posted)-1], "input.parts", `[{"variable_text":"Congo"}]`)
	}
}

func TestADepartureWithNoWordsStillWarns(t *testing.T) {
	client := serve(t, routes{searchRoute: reply(200, strings.Replace(answerOf(1), `"spec":`, `"departures":[{}],"spec":`, 1))}).client(t)
	_, err := must(client.Search(t.Context(), "aid"))(t).Fetch(t.Context(), dfo.Strict())
	wantEqual(t, "refused", errors.Is(err, dfo.ErrSearchWarning), true)
}

func TestPartyTotalsAreReadByTheirExactNames(t *testing.T) {
	const entry = `"role":"debtor","entities":["All"],"provenance":null,"kept_in":[{"series":{"a":null,"unit":{"x":1.5}},"time_periods":["2020"]}]`
	s := serve(t, routes{buildRoute: reply(200, manifestWith(1, `"trace":{"party_totals_left_out":[{`+entry+`,"Role":"other","ENTITIES":[]}]}`))})
	data := must(s.client(t).FetchSpec(t.Context(), spec(1)))(t)
	wantEqual(t, "entries", fmt.Sprint(data.PartyTotalsLeftOut), `[{"spec_id":"`+specID(1)+`",`+entry+`}]`)
}
