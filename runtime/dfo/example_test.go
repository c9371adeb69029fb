package dfo_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"time"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
)

// sample stands in for the API, so that the examples run.
type sample struct {
	*dfotest.Fake
	stop func()
}

func (*sample) Helper()                           {}
func (s *sample) Cleanup(stop func())             { s.stop = stop }
func (*sample) Errorf(format string, args ...any) { log.Panicf(format, args...) }
func (*sample) Fatalf(format string, args ...any) { log.Panicf(format, args...) }

var nigeria = dfotest.Dataset{Sentence: "Germany's aid to Nigeria.", Citation: dfo.Citation{Text: "Sample Aid Statistics"}}

func newSample() (context.Context, *dfo.Client, *sample) {
	s := new(sample)
	s.Fake = dfotest.NewFake(s)
	s.Answer("German aid to Nigeria", nigeria)
	s.Answer("German aid to Congo", dfotest.Choice{Text: "aid", Mention: "Congo", Options: []dfotest.Option{
		{Label: "Congo, Dem. Rep.", Part: dfotest.Dataset{Sentence: "Germany's aid to Congo, Dem. Rep."}},
		{Label: "Congo, Rep.", Part: dfotest.Dataset{Sentence: "Germany's aid to Congo, Rep."}},
	}})
	return context.Background(), s.Client(), s
}

func Example() {
	ctx, client, sample := newSample()
	defer sample.stop()

	answer, err := client.Search(ctx, "German aid to Nigeria")
	if err != nil {
		log.Panic(err)
	}
	data, err := answer.Fetch(ctx)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(data.Sentence, data.Citation)
	// Output: Germany's aid to Nigeria. Sample Aid Statistics
}

func ExampleNew() {
	client, err := dfo.New(
		dfo.WithBaseURL("https://dfo.example/api/v1"),
		dfo.WithoutAPIKey(),
		dfo.WithHeaders(http.Header{"User-Agent": {"aid-dashboard/1.0"}}),
		dfo.WithConcurrency(2),
	)
	fmt.Println(client, err)
	// Output: dfo.Client(https://dfo.example/api/v1) <nil>
}

func ExampleAnswer_Choose() {
	ctx, client, sample := newSample()
	defer sample.stop()

	answer, err := client.Search(ctx, "German aid to Congo")
	if err != nil {
		log.Panic(err)
	}
	for _, gap := range answer.Gaps {
		for i, option := range gap.Options {
			fmt.Println(gap.Part, i, option.Label)
		}
	}
	answer, err = answer.Choose(ctx, dfo.ByLabel("Congo, Rep."), dfo.InPart(dfo.ByIndex(0)))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(answer.Complete, answer.Sentence)
	// Output:
	// 0 0 Congo, Dem. Rep.
	// 0 1 Congo, Rep.
	// true Germany's aid to Congo, Rep.
}

func ExampleClient_RestoreAnswer() {
	ctx, client, sample := newSample()
	defer sample.stop()
	answer, _ := client.Search(ctx, "German aid to Congo")

	saved, err := json.Marshal(answer)
	if err != nil {
		log.Panic(err)
	}
	// In a later request, or another process:
	answer, err = client.RestoreAnswer(saved)
	if err != nil {
		log.Panic(err)
	}
	answer, err = answer.Choose(ctx, dfo.ByIndex(1))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(answer.Sentence)
	// Output: Germany's aid to Congo, Rep.
}

func ExampleClient_SearchStream() {
	ctx, client, sample := newSample()
	defer sample.stop()

	answer, err := client.SearchStream(ctx, "German aid to Nigeria", func(event dfo.Event) {
		if step, ok := event.Payload.(*dfo.StepEvent); ok {
			log.Println("finished", step.Step)
		}
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(answer.Sentence)
	// Output: Germany's aid to Nigeria.
}

func ExampleClient_FetchSpec() {
	ctx, client, sample := newSample()
	defer sample.stop()
	answer, _ := client.Search(ctx, "German aid to Nigeria")

	data, err := client.FetchSpec(ctx, answer.Specs[0],
		dfo.Years(2020, 2023),
		dfo.Entities("origin", "country/FRA", "country/ITA"),
	)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(len(data.Members))
	// Output: 1
}

func ExampleClient_FetchRef() {
	ctx, client, sample := newSample()
	defer sample.stop()
	data, _ := client.FetchSpec(ctx, sample.Add(nigeria))

	stored, err := json.Marshal(data.Ref)
	if err != nil {
		log.Panic(err)
	}
	ref, err := dfo.ParseRef(stored)
	if err != nil {
		log.Panic(err)
	}
	again, err := client.FetchRef(ctx, ref)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(again.Ref.Equal(data.Ref))
	// Output: true
}

func ExampleClient_Mint() {
	ctx, client, sample := newSample()
	defer sample.stop()
	spec := sample.Add(dfotest.Dataset{Sentence: "Aid from every donor to every country.", Slow: true})

	op, err := client.Mint(ctx, spec)
	if err != nil {
		log.Panic(err)
	}
	// In a later request, or another process:
	op, err = client.Operation(ctx, op.ID)
	if err != nil {
		log.Panic(err)
	}
	data, err := op.Result(ctx, dfo.OnProgress(func(p dfo.Progress) {
		log.Println(p.Stage, p.Done, "of", p.Total)
	}))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(data.Sentence)
	// Output: Aid from every donor to every country.
}

func ExampleClient_API() {
	ctx, client, sample := newSample()
	defer sample.stop()
	sample.Handle("GET /api/graph/node/country/DEU", reply(200, `{"kind":"country","label":"Germany"}`))

	node, err := client.API().Graph.GetNode(ctx, "country/DEU", api.GraphGetNodeParams{})
	if err != nil {
		log.Panic(err)
	}
	if country, ok := node.(*wire.CountryNode); ok {
		fmt.Println(country.Label)
	}
	// Output: Germany
}

func ExampleError() {
	ctx, client, sample := newSample()
	defer sample.stop()
	sample.RefuseAll(dfotest.Refusal{Status: 429, Code: codes.AllowanceExhausted, RetryAfter: time.Hour})

	_, err := client.Search(ctx, "German aid to Nigeria")
	if errors.Is(err, dfo.ErrQuotaExceeded) {
		fmt.Println("out of quota")
	}
	if e, ok := errors.AsType[*dfo.Error](err); ok {
		fmt.Println(e.Code, e.Status, e.RetryAfter)
	}
	// Output:
	// out of quota
	// allowance_exhausted 429 1h0m0s
}

func ExampleStrict() {
	ctx, _, sample := newSample()
	defer sample.stop()
	client := sample.Client(dfo.WithLogger(slog.New(slog.DiscardHandler)))
	sample.Answer("aid in 2031", dfotest.Dataset{Sentence: "Aid in 2024.", Caveats: []string{"The data ends in 2024."}})
	answer, _ := client.Search(ctx, "aid in 2031")

	data, err := answer.Fetch(ctx)
	if err != nil {
		log.Panic(err)
	}
	for _, warning := range data.Warnings {
		fmt.Println(warning.Message)
	}
	_, err = answer.Fetch(ctx, dfo.Strict())
	fmt.Println(errors.Is(err, dfo.ErrSearchWarning))
	// Output:
	// Note: The data ends in 2024.
	// true
}

func ExampleClient_Lookup() {
	ctx, client, sample := newSample()
	defer sample.stop()
	sample.Name("France", dfo.Entity{ID: "country/FRA", Label: "France"})
	answer, _ := client.Search(ctx, "German aid to Nigeria")

	matches, err := client.Lookup(ctx, "France")
	if err != nil {
		log.Panic(err)
	}
	donors, err := matches.IDs()
	if err != nil {
		log.Panic(err)
	}
	data, err := answer.Fetch(ctx, dfo.Entities("origin", donors...), dfo.Currency("EUR"), dfo.ConstantPrices(2022))

	asked := sample.Builds()[0]
	fmt.Println(len(data.Members), err, asked.Entities["origin"], asked.Currency, asked.BaseYear)
	// Output: 1 <nil> [country/FRA] EUR 2022
}

func ExampleClient_StoredVersions() {
	ctx, client, sample := newSample()
	defer sample.stop()
	data, _ := client.FetchSpec(ctx, sample.Add(nigeria))

	built, err := client.StoredVersions(ctx, data.Ref)
	if err != nil {
		log.Panic(err)
	}
	// Some days later:
	now, err := client.StoredVersions(ctx, data.Ref)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(len(now.ChangedSince(built)), "specs have new data")
	// Output: 0 specs have new data
}

func ExampleHooks() {
	ctx, _, sample := newSample()
	defer sample.stop()

	hooks := dfo.WithHooks(dfo.Hooks{
		Request: func(_ context.Context, x dfo.Exchange) {
			fmt.Println(x.Operation, x.Route, x.Attempt, x.Status, x.CacheHit)
		},
	})

	_, _ = sample.Client(hooks).Search(ctx, "German aid to Nigeria")
	// Output: search_resolve /api/search/resolve 1 200 false
}
