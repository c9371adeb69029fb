package dfo_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

type callerKey struct{}

// naming notes the operation of each request, as a tracing transport would.
type naming struct {
	http.RoundTripper
	names *[]string
}

func (n naming) RoundTrip(r *http.Request) (*http.Response, error) {
	x, _ := dfo.ExchangeFrom(r.Context())
	*n.names = append(*n.names, x.Operation)
	return n.RoundTripper.RoundTrip(r)
}

func TestHooksSayWhatHappened(t *testing.T) {
	limited := reply(429, `{"trace_id":"t1"}`, "Retry-After", "7", "X-RateLimit-Limit", "120", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "7")
	s := serve(t, routes{buildRoute: inTurn(limited, buildAtOnce)})
	var log, names []string
	hooks := dfo.WithHooks(dfo.Hooks{
		Request: func(ctx context.Context, x dfo.Exchange) {
			log = append(log, fmt.Sprint(ctx.Value(callerKey{}), " ", x.Operation, " ", x.Method, " ", x.Route, " ", x.Attempt, x.Status, x.Storage, x.CacheHit, x.RateLimit, x.Err != nil, " ", x.TraceID))
		},
		Wait: func(ctx context.Context, w dfo.Wait) {
			log = append(log, fmt.Sprintln(ctx.Value(callerKey{}), w.Reason, w.Duration))
		},
		Retry: func(wait time.Duration) { log = append(log, "retry after "+wait.String()) },
	})
	client := s.client(t, hooks, noWaits(), dfo.WithCacheDir(t.TempDir()), dfo.WithHTTPClient(&http.Client{Transport: naming{s.transport, &names}}))
	ctx := context.WithValue(t.Context(), callerKey{}, "mine")
	must(client.FetchRef(ctx, must(client.FetchSpec(ctx, spec(1)))(t).Ref))(t)

	const file = "mine datasets_get_file GET /api/datasets/{id}/{content_version}/files/{digest} "
	wantEqual(t, "log", strings.Join(strings.Fields(strings.Join(log, " | ")), " "), strings.Join([]string{
		"mine datasets_mint POST /api/datasets 1 429 false false &{120 0 7s} true t1",
		"mine retry 7s",
		"retry after 7s",
		"mine datasets_mint POST /api/datasets 2 200 false false <nil> false",
		file + "1 302 false false <nil> false",
		file + "1 200 true false <nil> false",
		file + "0 0 false true <nil> false",
	}, " | "))
	wantEqual(t, "spans", fmt.Sprint(names), "[datasets_mint datasets_mint datasets_get_file datasets_get_file]")

	_, err := serve(t, routes{searchRoute: limited}).client(t, dfo.WithMaxRetries(0)).Search(ctx, "aid")
	wantEqual(t, "on the error", *coded(t, err, codes.RefusalWithoutCode).RateLimit, dfo.RateLimit{Limit: 120, Reset: 7 * time.Second})
}

func TestADeprecationNamesItsRoute(t *testing.T) {
	s := serve(t, routes{snapshotRoute: reply(200, manifestOf(specID(1), fileOf(specID(1))), "Sunset", "soon")})
	client := s.client(t, dfo.WithFreshWarnings())
	warning := must(client.FetchRef(t.Context(), must(client.FetchSpec(t.Context(), spec(1)))(t).Ref))(t).Warnings[0]
	wantEqual(t, warning.Message, strings.HasPrefix(warning.Message, "GET /api/datasets/{id}/{content_version} is deprecated"), true)
}

func TestSettingsFromTheEnvironmentAndFromAParent(t *testing.T) {
	s := serve(t, routes{searchRoute: reply(503, "")})
	attempts := func(client *dfo.Client) int {
		before := len(s.seen(""))
		wantCode(t, searching(t.Context(), client), codes.RefusalWithoutCode)
		return len(s.seen("")) - before
	}
	env := map[string]string{"DFO_MAX_RETRIES": "4"}
	parent := s.client(t, noWaits(), withEnv(env))
	wantEqual(t, "variable", attempts(parent), 5)

	env["DFO_MAX_RETRIES"], env["DFO_TIMEOUT"] = "many", "-1"
	wantEqual(t, "inherited", attempts(must(parent.With())(t)), 5)
	wantEqual(t, "changed", attempts(must(parent.With(dfo.WithMaxRetries(0)))(t)), 1)
	wantEqual(t, "the parent is as it was", attempts(parent), 5)

	_, err := dfo.New(s.options(withEnv(env), dfo.WithMaxRetries(1))...)
	wantEqual(t, "names the variable", strings.Contains(coded(t, err, codes.InvalidArgument).Message, "DFO_TIMEOUT"), true)
	must(dfo.New(s.options(withEnv(env), dfo.WithMaxRetries(1), dfo.WithTimeouts(dfo.Timeouts{Call: -1}))...))(t)
	must(dfo.New(s.options(withEnv(env), dfo.WithMaxRetries(1), dfo.WithTimeouts(dfo.Timeouts{Call: time.Minute}))...))(t)
}

func TestASuccessIsNeverRedacted(t *testing.T) {
	const word = "development"
	spoken := strings.NewReplacer("Aid", "Official "+word+" assistance", "OECD", word, "Thin", word)
	step := "event: step\ndata: {\"step\":\"" + word + "\"}\n\n"
	s := serve(t, routes{
		searchRoute:      inTurn(streaming(step+"event: response\ndata: {\"response\":"+spoken.Replace(answerOf(1))+"}\n\n"+doneEvent), reply(400, `{"detail":"`+word+`"}`)),
		buildRoute:       reply(200, spoken.Replace(manifestOf(specID(0), fileOf(specID(0))))),
		"GET /api/other": reply(200, word, "X-Topic", word),
	})
	client := s.client(t, dfo.WithAPIKey(word))
	var steps string
	answer := must(client.SearchStream(t.Context(), "aid", func(e dfo.Event) { steps += e.Step }))(t)
	data := must(answer.Fetch(t.Context()))(t)
	raw := must(client.Request(t.Context(), "GET", "/other", nil))(t)
	for _, text := range []string{steps, answer.Sentence, data.Sentence, data.Citation.Text, string(raw.Body), raw.Header.Get("X-Topic")} {
		wantEqual(t, text, strings.Contains(text, word), true)
	}
	wantEqual(t, "a warning", data.Warnings[0].Message, "[redacted].")
	wantEqual(t, "an error", strings.Contains(searching(t.Context(), client).Error(), word), false)
}

func TestEventsAreTyped(t *testing.T) {
	var stream string
	for _, event := range [][2]string{
		{"step", `{"step":"recall","ran":true,"ms":1.5,"variable_index":0}`},
		{"sentence", `{"spec_id":"s","sentence_plan":[{"text":"Aid"}],"variable_index":"odd"}`},
		{"facet_options", `{"axis":"unit","options":[{},{}],"truncated":true}`},
		{"shape", `[]`},
		{"later", `{}`},
		{"response", `{"response":` + answerOf(1) + `}`},
		{"done", `{"timed_out":true,"warnings":[{"code":"slow"}]}`},
	} {
		stream += "event: " + event[0] + "\ndata: " + event[1] + "\n\n"
	}
	var got []string
	must(serve(t, routes{searchRoute: streaming(stream)}).client(t).SearchStream(t.Context(), "aid", func(e dfo.Event) {
		switch p := e.Payload.(type) {
		case *dfo.StepEvent:
			got = append(got, fmt.Sprint(p.Step, " ", p.Ran, p.Milliseconds, p.Part))
		case *dfo.SentenceEvent:
			got = append(got, p.SpecID+" "+p.SentencePlan[0].GetText())
		case *dfo.OptionsEvent:
			got = append(got, fmt.Sprint(p.Axis, " ", len(p.Options), p.Truncated))
		case *dfo.DoneEvent:
			got = append(got, fmt.Sprint(p.TimedOut, " ", p.Warnings[0].GetCode()))
		case nil:
			got = append(got, e.Kind+" "+string(e.Data))
		}
	}))(t)
	wantEqual(t, "events", strings.Join(got, "; "), "recall true 1.5 0; s Aid; unit 2 true; shape []; later {}; true slow")
}

func TestValuesPrintForAPerson(t *testing.T) {
	s := serve(t, routes{searchRoute: inTurn(reply(200, strings.Replace(answerOf(1), "Aid.", `Aid\u001b[2J\u202e.`, 1)), reply(200, `{"kind":"catalogue"}`))})
	client := s.client(t)
	answer := must(client.Search(t.Context(), "aid"))(t)
	data := must(answer.Fetch(t.Context()))(t)
	unsettled := must(client.RestoreAnswer([]byte(fixture(t, "answer-1"))))(t)
	for want, value := range map[string]any{
		"Aid [2J .":                  answer,
		"Aid 0. [" + specID(0) + "]": answer.Specs[0],
		"Aid 0.\n  " + specID(0) + " at " + versionOf(specID(0)) + ", 50 bytes\nSource: OECD.": data,
		`part 0 "aid" (choice), with the options 0 "Georgia"`:                                  unsettled.Gaps[0],
	} {
		wantEqual(t, "printed", fmt.Sprint(value), want)
	}
	wantEqual(t, "an answer shows its gaps", strings.Contains(fmt.Sprintf("%+v", *unsettled), `0 "Georgia"`), true)
	_, err := must(client.Search(t.Context(), "what is there?"))(t).Fetch(t.Context())
	wantEqual(t, "where the catalogue is", strings.Contains(coded(t, err, codes.AnswerDeclined).Message, "GetCatalogue"), true)
}

func TestNoValuePrintsItsJSONAsBytes(t *testing.T) {
	s := serve(t, routes{analysisRoute: reply(200, newResult(t, `"roots":[]`).ready(t, `,"summary":{"a":1}`))})
	ref := must(s.client(t).FetchSpec(t.Context(), spec(1)))(t).Ref
	wantEqual(t, "a printed ref parses", must(dfo.ParseRef([]byte(fmt.Sprint(ref))))(t).Equal(ref), true)
	for want, value := range map[string]any{
		`"identity":{"entities"`: ref.Members[0],
		`{"verb":"rank"`:         rankTree,
		"\n  3 rows of ops_":     must(s.client(t).Analyze(t.Context(), rankTree))(t),
		`step {"step":"bind"}`:   dfo.Event{Kind: "step", Data: []byte(`{"step":"bind"}`)},
		"2 rows of a at b\nText": dfo.Dataset{Members: []dfo.Member{{SpecID: "a", ContentVersion: "b", Rows: 2}}, Citation: dfo.Citation{Text: "Text"}},
	} {
		if got := fmt.Sprint(value); !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
}
