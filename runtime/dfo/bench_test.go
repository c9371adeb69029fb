package dfo_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// compare runs two ways of doing one job in turn, so that both meet the same noise, and reports their ratio.
func compare(b *testing.B, unit string, subject, baseline func()) {
	var took [2]time.Duration
	for b.Loop() {
		for i, run := range []func(){subject, baseline} {
			start := time.Now()
			run()
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[0])/float64(b.N), "ns/op")
	b.ReportMetric(float64(took[0])/float64(took[1]), unit)
}

// benchmarkSearch compares Search with a bare round trip and the decode of the same body.
func benchmarkSearch(b *testing.B, body string) {
	s := serve(b, routes{searchRoute: reply(200, body)})
	s.forget = true
	client, bare := s.client(b, dfo.WithAPIKey(key)), &http.Client{Transport: s.transport}
	compare(b, "×bare", func() { must(client.Search(b.Context(), "aid"))(b) }, func() {
		question := strings.NewReader(`{"schema_version":1,"input":{"kind":"raw_text","query":"aid"}}`)
		resp, err := bare.Post("https://dfo.test/api/search/resolve", "application/json", question)
		if err != nil {
			b.Fatal(err)
		}
		defer resp.Body.Close()
		if err := codec.Unmarshal(must(io.ReadAll(resp.Body))(b), new(wire.SearchResolveResponse)); err != nil {
			b.Fatal(err)
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	for _, parts := range []int{1, 10, 100} {
		b.Run(fmt.Sprint("parts=", parts), func(b *testing.B) { benchmarkSearch(b, answerOf(parts)) })
	}
}

func BenchmarkSearchRecorded(b *testing.B) {
	for _, name := range []string{"answer-declined", "search-place-ambiguous", "answer-definite-fetch", "choose-candidate-by-label", "fetch-frame-several-readings"} {
		var record struct {
			Exchanges []struct {
				Response struct{ JSON json.RawMessage }
			}
		}
		if err := json.Unmarshal(must(os.ReadFile(filepath.Join(upstream.Dir(b), "scenarios", name+".json")))(b), &record); err != nil {
			b.Fatal(err)
		}
		compact := must(json.Marshal(record.Exchanges[0].Response.JSON))(b)
		b.Run(fmt.Sprint("bytes=", len(compact)), func(b *testing.B) { benchmarkSearch(b, string(compact)) })
	}
}

// BenchmarkConcurrency fetches four members, with 100 ms of latency for each request.
func BenchmarkConcurrency(b *testing.B) {
	s := serve(b, routes{searchRoute: reply(200, answerOf(4))})
	s.latency = 100 * time.Millisecond
	fetch := func(n int) func() {
		answer := must(s.client(b, dfo.WithConcurrency(n)).Search(b.Context(), "aid"))(b)
		return func() { must(answer.Fetch(b.Context()))(b) }
	}
	compare(b, "×serial", fetch(4), fetch(1))
}

// BenchmarkDownload compares a fetch with a bare download and hash of its file.
func BenchmarkDownload(b *testing.B) {
	for _, size := range []int{4 << 20, 128 << 20} {
		b.Run(fmt.Sprint("bytes=", size), func(b *testing.B) {
			file := make([]byte, size)
			s := serve(b, routes{buildRoute: reply(200, manifestOf(specID(1), file)), storageRoute: func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", fmt.Sprint(size))
				_, _ = w.Write(file)
			}})
			s.forget = true
			client, bare := s.client(b), &http.Client{Transport: s.transport}
			compare(b, "×bare", func() { must(client.FetchSpec(b.Context(), spec(1)))(b) }, func() {
				resp, err := bare.Get("https://" + storageHost + "/bucket/file")
				if err != nil {
					b.Fatal(err)
				}
				defer resp.Body.Close()
				digestOf(must(io.ReadAll(resp.Body))(b))
			})
		})
	}
}
