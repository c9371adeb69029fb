package main

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"example.com/service/internal/dfo"
	"example.com/service/internal/dfo/dfotest"
	"example.com/service/internal/dfo/table"
)

func TestWithTheFake(t *testing.T) {
	fake := dfotest.NewFake(t)
	kenya := dfotest.Dataset{
		Sentence: "Aid to Kenya, 2021 to 2022.",
		Parquet:  must(table.Encode([]string{"time_period", "value"}, []any{2022, 5.3}, []any{2021, 4.8})),
		Citation: dfo.Citation{Text: "Sample Aid Statistics"},
	}
	fake.Answer("aid", dfotest.Choice{Options: []dfotest.Option{{Label: "Peru", Part: dfotest.NoData{}}, {Label: "Kenya", Part: kenya}}})
	fake.Refuse("aid to Peru", dfotest.Refusal{Status: http.StatusTooManyRequests, RetryAfter: 5 * time.Second})
	client, ctx := fake.Client(), t.Context()

	data := must(must(must(client.Search(ctx, "aid")).Choose(ctx, dfo.ByIndex(1))).Fetch(ctx))
	if data.Sentence != kenya.Sentence || data.Citation.Text != kenya.Citation.Text || len(fake.Requests()) == 0 {
		t.Errorf("got %q, cited as %q", data.Sentence, data.Citation.Text)
	}
	if _, err := client.Search(ctx, "aid to Peru"); !errors.Is(err, dfo.ErrRateLimit) {
		t.Errorf("got %v, want a rate limit", err)
	}
}
