package otel_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/dfogen/dfogen/examples/otel"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
)

// withStorage answers for the storage host from memory, and sends other requests to the fake.
type withStorage struct{ api http.RoundTripper }

func (s withStorage) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == "http" {
		return s.api.RoundTrip(r)
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(strings.NewReader("rows"))}, nil
}

func TestSpansAreNamedForTheirOperations(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	provider := trace.NewTracerProvider(trace.WithSpanProcessor(recorder))
	fake := dfotest.NewFake(t)
	fake.Answer("aid", dfotest.Dataset{Parquet: []byte("rows")})
	fake.Handle("GET /api/datasets/{id}/{version}/files/{digest}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://storage.googleapis.com/file?signature=secret", http.StatusFound)
	})
	client := fake.Client(otel.Options(provider, withStorage{otel.Transport()})...)

	ctx, span := provider.Tracer("service").Start(t.Context(), "report")
	answer, err := client.Search(ctx, "aid")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := answer.Fetch(ctx); err != nil {
		t.Fatal(err)
	}
	span.End()

	var got []string
	for _, s := range recorder.Ended() {
		got = append(got, fmt.Sprintf("%s, child %v, %d events", s.Name(), s.Parent().Equal(span.SpanContext()), len(s.Events())))
	}
	want := []string{
		"dfo search_resolve, child true, 0 events",
		"dfo datasets_mint, child true, 0 events",
		"dfo datasets_get_file, child true, 0 events",
		"report, child false, 4 events", // The download from storage is an event, and has no span.
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
