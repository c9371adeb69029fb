package dfotest_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
)

var (
	aid = dfotest.Dataset{Text: "aid", Sentence: "Aid.", Parquet: []byte("aid"), Citation: dfo.Citation{
		Text:    "A source",
		Sources: []dfo.Source{{Ref: "source/1", Label: "One", Licence: "CC0", LicenceURL: "https://licence.example", URL: "https://one.example"}},
	}}
	debt = dfotest.Dataset{Sentence: "Debt.", Parquet: []byte("debt")}
	tax  = dfotest.Dataset{Sentence: "Tax."}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// reports keeps the failures that a server reports.
type reports struct {
	*testing.T
	mu   sync.Mutex
	text string
}

func (r *reports) Errorf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text += fmt.Sprintf(format, args...)
}

func (r *reports) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func (r *reports) want(text string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !strings.Contains(r.text, text) {
		r.T.Errorf("got the report %q, want one with %q", r.text, text)
	}
}

func TestSeveralPartsSurviveEachChoice(t *testing.T) {
	fake := dfotest.NewFake(t)
	fake.Answer("four things",
		aid,
		dfotest.Choice{Text: "money", Options: []dfotest.Option{{Label: "none"}, {Label: "debt", Part: debt}}},
		dfotest.NoData{Text: "rain", Reason: "variable_not_resolved"},
		dfotest.Choice{Text: "levies", Mention: "Georgia", Options: []dfotest.Option{{Label: "tax", Part: tax}}},
	)
	ctx := t.Context()
	answer := must(fake.Client().Search(ctx, "four things"))
	answer = must(answer.Choose(ctx, dfo.ByLabel("tax"), dfo.InPart(dfo.ByLabel("Georgia"))))
	if none := must(answer.Choose(ctx, dfo.ByLabel("none"))); none.Gaps[0].Kind != codes.GapNoData {
		t.Errorf("an option without a part gave %+v", none.Gaps[0])
	}
	answer = must(answer.Choose(ctx, dfo.ByLabel("debt")))
	data := must(answer.Fetch(ctx, dfo.Partial()))

	var got []string
	for _, m := range data.Members {
		got = append(got, fmt.Sprintf("%s|%s|%s", m.Part(), m.Sentence, m.Parquet))
	}
	equal(t, []string{"aid|Aid.|aid", "money|Debt.|debt", "levies|Tax.|"}, got)
	equal(t, "mixed", answer.Status)
	equal(t, aid.Citation, data.Citation)
	equal(t, codes.GapNotUnderstood, data.Missing[0].Kind)
	if again := must(fake.Client().FetchRef(ctx, data.Ref)); !again.Ref.Equal(data.Ref) {
		t.Errorf("the ref gave %+v", again.Ref)
	}
}

func TestAnyNarrowingAndLayoutGiveTheSameBytes(t *testing.T) {
	fake := dfotest.NewFake(t)
	client := fake.Client()
	data := must(client.FetchSpec(t.Context(), fake.Add(aid), dfo.Frame(), dfo.Years(2020, 2021), dfo.Entities("origin", "country/FRA")))
	equal(t, aid.Parquet, must(client.FetchRef(t.Context(), data.Ref)).Members[0].Parquet)
}

func TestVersions(t *testing.T) {
	fake := dfotest.NewFake(t)
	ctx, client, spec := t.Context(), fake.Client(), fake.Add(aid)
	old := must(client.FetchSpec(ctx, spec))

	other := dfotest.NewFake(t)
	if _, err := other.Client().FetchRef(ctx, old.Ref); !errors.Is(err, dfo.ErrNotFound) {
		t.Errorf("a fake without the dataset gave %v", err)
	}
	equal(t, "", must(other.Client().NewestVersion(ctx, spec.SpecID)))
	other.Add(aid)
	equal(t, aid.Parquet, must(other.Client().FetchRef(ctx, old.Ref)).Members[0].Parquet)

	fake.Expire(aid)
	equal(t, aid.Parquet, must(client.FetchRef(ctx, old.Ref)).Members[0].Parquet)
	if !slices.Contains(fake.Requests()[2:], "POST /api/datasets") {
		t.Errorf("an expired ref was not rebuilt: %q", fake.Requests())
	}

	fake.Add(dfotest.Dataset{Sentence: aid.Sentence, Parquet: []byte("more aid")})
	newer := must(client.FetchSpec(ctx, spec)).Members[0]
	equal(t, "more aid", string(newer.Parquet))
	equal(t, newer.ContentVersion, must(client.NewestVersion(ctx, spec.SpecID)))
}

func TestSlowBuild(t *testing.T) {
	fake := dfotest.NewFake(t)
	ctx, client := t.Context(), fake.Client()
	operation := must(client.Mint(ctx, fake.Add(dfotest.Dataset{Sentence: "Slow.", Slow: true})))
	equal(t, "pending", operation.Status)
	equal(t, "Slow.", must(operation.Result(ctx)).Sentence)
	equal(t, "Slow.", must(must(client.Operation(ctx, operation.ID)).Result(ctx)).Sentence)
}

func TestCaveats(t *testing.T) {
	fake := dfotest.NewFake(t)
	fake.Answer("aid", dfotest.Dataset{Caveats: []string{"2023 is provisional."}})
	_, err := must(fake.Client().Search(t.Context(), "aid")).Fetch(t.Context(), dfo.Strict())
	if !errors.Is(err, codes.ClassSearchWarning) || !strings.Contains(err.Error(), "2023 is provisional.") {
		t.Errorf("got %v", err)
	}
}

func TestRefuseAll(t *testing.T) {
	fake := dfotest.NewFake(t)
	client, spec := fake.Client(), fake.Add(aid)
	stop := fake.RefuseAll(dfotest.Refusal{Status: http.StatusServiceUnavailable, Code: "service_unavailable", RetryAfter: 29500 * time.Millisecond})
	_, err := client.FetchSpec(t.Context(), spec)
	e, ok := errors.AsType[*dfo.Error](err)
	if !ok || e.Class != codes.ClassServer || e.Code != "service_unavailable" || e.RetryAfter != 30*time.Second || e.TraceID != dfotest.TraceID {
		t.Errorf("got %#v", err)
	}
	equal(t, slices.Repeat([]string{"POST /api/datasets"}, 3), fake.Requests())
	stop()
	equal(t, aid.Sentence, must(client.FetchSpec(t.Context(), spec)).Sentence)
}

func TestHandle(t *testing.T) {
	fake := dfotest.NewFake(t)
	fake.Handle("GET /api/graph/node/{dcid...}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.PathValue("dcid")) })
	response := must(fake.Client().Request(t.Context(), http.MethodGet, "/graph/node/country/KEN", nil))
	equal(t, "country/KEN", string(response.Body))
}

func TestTheUnexpectedFailsTheTest(t *testing.T) {
	r := &reports{T: t}
	refused := func(_ any, err error) {
		t.Helper()
		if !errors.Is(err, dfo.ErrInvalidRequest) {
			t.Errorf("got %v", err)
		}
	}
	fake := dfotest.NewFake(r)
	fake.Decline("hello")
	refused(fake.Client().Search(t.Context(), "hullo"))
	r.want(`no answer to "hullo"; it knows ["hello"]`)
	refused(fake.Client().Request(t.Context(), http.MethodGet, "/graph/schema", nil))
	r.want("does not serve GET /api/graph/schema")
	fake.Expire(aid)
	r.want(`does not hold that version of "Aid."`)

	scenarios := os.DirFS("../../../contract/scenarios")
	refused(dfotest.Serve(r, scenarios, "read-declined").Client().Search(t.Context(), "hullo"))
	r.want(`/input/query: want "hello", got "hullo"`)
	dfotest.Serve(r, scenarios, "gone")
	r.want(`no scenario is named "gone"`)
}

func TestConcurrentUse(t *testing.T) {
	fake := dfotest.NewFake(t)
	client := fake.Client()
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			question := fmt.Sprint("question ", i)
			fake.Answer(question, dfotest.Dataset{Sentence: question})
			equal(t, question, must(must(client.Search(t.Context(), question)).Fetch(t.Context())).Sentence)
		})
	}
	group.Wait()
}

func TestLinksNoArrowAndNoSchemaValidator(t *testing.T) {
	deps := string(must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()))
	if !strings.Contains(deps, "runtime/scenario") || strings.Contains(deps, "arrow") || strings.Contains(deps, "jsonschema") {
		t.Errorf("it links:\n%s", deps)
	}
}
