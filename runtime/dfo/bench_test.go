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

// tape notes the requests of a call, so that they can be made again with no client.
type tape struct {
	http.RoundTripper
	requests []*http.Request
}

func (t *tape) RoundTrip(r *http.Request) (*http.Response, error) {
	t.requests = append(t.requests, r)
	return t.RoundTripper.RoundTrip(r)
}

// play makes each request bare, and decodes or hashes its response.
func (t *tape) play(b *testing.B) {
	for _, r := range t.requests {
		bare := must(http.NewRequest(r.Method, r.URL.String(), nil))(b)
		if r.ContentLength > 0 {
			bare.Body, bare.ContentLength = must(r.GetBody())(b), r.ContentLength
		}
		resp, err := t.RoundTripper.RoundTrip(bare)
		if err != nil {
			b.Fatal(err)
		}
		body := must(io.ReadAll(resp.Body))(b)
		_ = resp.Body.Close()
		switch path := r.URL.Path; {
		case r.URL.Host == storageHost || strings.Contains(path, "/derived/"):
			digestOf(body)
		case resp.StatusCode == http.StatusFound || strings.HasSuffix(path, "/raw"):
		case strings.Contains(path, "/search/"):
			decode[wire.SearchResolveResponse](b, body)
		case strings.HasSuffix(path, "/analysis"):
			decode[wire.AnalysisReady](b, body)
		case strings.HasSuffix(path, "/heads"):
			decode[wire.DatasetHeads](b, body)
		case strings.HasSuffix(path, "/pin"):
			decode[wire.PinResponse](b, body)
		case strings.Contains(path, "/graph/"):
			decode[wire.ResolveResponse](b, body)
		case strings.HasSuffix(path, "/versions"):
			decode[wire.DatasetVersionsPage](b, body)
		case resp.StatusCode == http.StatusAccepted || strings.Contains(path, "/operations/"):
			decode[struct {
				Operation wire.OperationEnvelope `json:"operation"`
				Manifest  *wire.Manifest         `json:"manifest,omitzero"`
				Extra     codec.Extra
			}](b, body)
		default:
			decode[wire.Manifest](b, body)
		}
	}
}

func decode[T any](b *testing.B, body []byte) {
	if err := codec.Unmarshal(body, new(T)); err != nil {
		b.Fatal(err)
	}
}

// againstBare compares a call with its floor: the same requests over net/http, and the decoding of their responses.
// prepare does what must precede the call.
func againstBare(b *testing.B, own routes, prepare func(*testing.B, *dfo.Client) (call func())) {
	s := serve(b, own)
	s.forget = true
	recorder := &tape{RoundTripper: s.transport}
	call := prepare(b, s.client(b, noWaits(), dfo.WithHTTPClient(&http.Client{Transport: recorder})))
	recorder.requests = nil
	call()
	compare(b, "×bare", prepare(b, s.client(b, noWaits(), dfo.WithAPIKey(key))), func() { recorder.play(b) })
}

// bySize runs a benchmark on inputs of a few items and of many.
func bySize(b *testing.B, item string, run func(b *testing.B, n int)) {
	for _, n := range []int{1, 10, 100} {
		b.Run(fmt.Sprint(item, "=", n), func(b *testing.B) { run(b, n) })
	}
}

func search(b *testing.B, c *dfo.Client) func() {
	return func() { must(c.Search(b.Context(), "aid"))(b) }
}

func BenchmarkSearch(b *testing.B) {
	bySize(b, "parts", func(b *testing.B, n int) { againstBare(b, routes{searchRoute: reply(200, answerOf(n))}, search) })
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
		b.Run(fmt.Sprint("bytes=", len(compact)), func(b *testing.B) { againstBare(b, routes{searchRoute: reply(200, string(compact))}, search) })
	}
}

func BenchmarkSearchStream(b *testing.B) {
	bySize(b, "parts", func(b *testing.B, n int) {
		streamed, whole := streaming(stepEvent+responseEvent(answerOf(n))+doneEvent), reply(200, answerOf(n))
		either := func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Accept") == "text/event-stream" {
				streamed(w, r)
			} else {
				whole(w, r)
			}
		}
		againstBare(b, routes{searchRoute: either}, func(b *testing.B, c *dfo.Client) func() {
			return func() { must(c.SearchStream(b.Context(), "aid", func(dfo.Event) {}))(b) }
		})
	})
}

func BenchmarkChoose(b *testing.B) {
	const gap = `{"status":"no_data","no_data":{"reason":"entity_ambiguous","options":[{"data_query":{"kind":"parsed","parts":[{}]}}]}},`
	bySize(b, "parts", func(b *testing.B, n int) {
		againstBare(b, routes{searchRoute: reply(200, strings.Replace(answerOf(n), `"parts":[`, `"parts":[`+gap, 1))}, func(b *testing.B, c *dfo.Client) func() {
			answer := must(c.Search(b.Context(), "aid"))(b)
			return func() { must(answer.Choose(b.Context(), dfo.ByIndex(0)))(b) }
		})
	})
}

func BenchmarkRestoreAnswer(b *testing.B) {
	bySize(b, "parts", func(b *testing.B, n int) {
		body := []byte(answerOf(n))
		client := serve(b, routes{searchRoute: reply(200, answerOf(n))}).client(b)
		saved := must(json.Marshal(must(client.Search(b.Context(), "aid"))(b)))(b)
		compare(b, "×decode", func() { must(client.RestoreAnswer(saved))(b) }, func() { decode[wire.SearchResolveResponse](b, body) })
	})
}

func BenchmarkFetch(b *testing.B) {
	bySize(b, "members", func(b *testing.B, n int) {
		againstBare(b, routes{searchRoute: reply(200, answerOf(n))}, func(b *testing.B, c *dfo.Client) func() {
			answer := must(c.Search(b.Context(), "aid"))(b)
			return func() { must(answer.Fetch(b.Context()))(b) }
		})
	})
}

func BenchmarkFetchRef(b *testing.B) {
	bySize(b, "members", func(b *testing.B, n int) {
		againstBare(b, routes{searchRoute: reply(200, answerOf(n))}, func(b *testing.B, c *dfo.Client) func() {
			ref := must(must(c.Search(b.Context(), "aid"))(b).Fetch(b.Context()))(b).Ref
			return func() { must(c.FetchRef(b.Context(), ref))(b) }
		})
	})
}

func BenchmarkParseRef(b *testing.B) {
	bySize(b, "members", func(b *testing.B, n int) {
		answer := must(serve(b, routes{searchRoute: reply(200, answerOf(n))}).client(b).Search(b.Context(), "aid"))(b)
		stored := must(json.Marshal(must(answer.Fetch(b.Context()))(b).Ref))(b)
		compare(b, "×decode", func() { must(dfo.ParseRef(stored))(b) }, func() { _ = json.Unmarshal(stored, new(any)) })
	})
}

func BenchmarkFetchSpec(b *testing.B) {
	for _, size := range []int{4 << 10, 4 << 20, 128 << 20} {
		file := make([]byte, size)
		own := routes{buildRoute: reply(200, manifestOf(specID(1), file)), storageRoute: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(size))
			_, _ = w.Write(file)
		}}
		b.Run(fmt.Sprint("bytes=", size), func(b *testing.B) {
			againstBare(b, own, func(b *testing.B, c *dfo.Client) func() {
				return func() { must(c.FetchSpec(b.Context(), spec(1), dfo.Entities("origin", "country/FRA")))(b) }
			})
		})
	}
}

// citing returns a manifest with n more sources.
func citing(n int) string {
	source := `{"ref":"dac","label":"OECD","license":"CC BY 4.0","url":"https://source.test"},`
	return strings.Replace(manifestOf(specID(0), fileOf(specID(0))), `"sources": [`, `"sources": [`+strings.Repeat(source, n), 1)
}

// BenchmarkLongBuild calls Mint, Operation and Result.
func BenchmarkLongBuild(b *testing.B) {
	bySize(b, "sources", func(b *testing.B, n int) {
		done := fmt.Sprintf(`{"operation":{"operation_id":%q,"status":"done"},"manifest":%s}`, operationID, citing(n))
		againstBare(b, routes{buildRoute: reply(202, running), pollRoute: reply(200, done)}, func(b *testing.B, c *dfo.Client) func() {
			return func() {
				id := must(c.Mint(b.Context(), spec(0)))(b).ID
				must(must(c.Operation(b.Context(), id))(b).Result(b.Context()))(b)
			}
		})
	})
}

func BenchmarkNewestVersion(b *testing.B) {
	bySize(b, "versions", func(b *testing.B, n int) {
		page := `{"versions":[` + strings.Repeat(`{"content_version":"cv_2","base_content_version":"cv_1"},`, n-1) + `{"content_version":"cv_1","base_content_version":null}]}`
		againstBare(b, routes{snapshotRoute: reply(200, page)}, func(b *testing.B, c *dfo.Client) func() {
			return func() { must(c.NewestVersion(b.Context(), specID(0)))(b) }
		})
	})
}

// listFrom returns a JSON list of n items.
func listFrom(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func BenchmarkFetchRecipe(b *testing.B) {
	bySize(b, "dropped", func(b *testing.B, n int) {
		r := newResult(b, `"left_out":`+listFrom(n, func(int) string { return `{"coordinates":{"a":"b"},"reason":"non_finite","rows":2}` }))
		own := routes{analysisRoute: reply(200, r.ready(b, "")), derivedFileRoute: reply(200, string(fileOf("growth")))}
		againstBare(b, own, func(b *testing.B, c *dfo.Client) func() {
			return func() { must(c.FetchRecipe(b.Context(), rankTree))(b) }
		})
	})
}

func BenchmarkStoredVersions(b *testing.B) {
	bySize(b, "specs", func(b *testing.B, n int) {
		var targets []dfo.Target
		heads := listFrom(min(n, 64), func(i int) string {
			targets = append(targets, spec(i))
			return fmt.Sprintf(`{"spec_id":%q,"content_version":%q}`, specID(i), versionOf(specID(i)))
		})
		againstBare(b, routes{"GET /api/datasets/heads": reply(200, `{"heads":`+heads+`}`)}, func(b *testing.B, c *dfo.Client) func() {
			return func() { must(c.StoredVersions(b.Context(), targets...))(b) }
		})
	})
}

func BenchmarkLookup(b *testing.B) {
	bySize(b, "names", func(b *testing.B, n int) {
		results := listFrom(min(n, 25), func(int) string { return `{"status":"resolved","entity":{"ref":"country/KEN","label":"Kenya"}}` })
		names := strings.Fields(strings.Repeat("Kenya ", n))
		againstBare(b, routes{"POST /api/graph/resolve": reply(200, `{"results":`+results+`}`)}, func(b *testing.B, c *dfo.Client) func() {
			return func() { must(c.Lookup(b.Context(), names...))(b) }
		})
	})
}

func BenchmarkPin(b *testing.B) {
	bySize(b, "members", func(b *testing.B, n int) {
		againstBare(b, routes{searchRoute: reply(200, answerOf(n)), pinRoute: pinning}, func(b *testing.B, c *dfo.Client) func() {
			data := must(must(c.Search(b.Context(), "aid"))(b).Fetch(b.Context()))(b)
			return func() { must(c.PinDataset(b.Context(), data))(b) }
		})
	})
}

func BenchmarkParseProvenance(b *testing.B) {
	bySize(b, "members", func(b *testing.B, n int) {
		answer := must(serve(b, routes{searchRoute: reply(200, answerOf(n))}).client(b).Search(b.Context(), "aid"))(b)
		stored := must(json.Marshal(must(answer.Fetch(b.Context()))(b).Provenance()))(b)
		compare(b, "×decode", func() { must(dfo.ParseProvenance(stored))(b) }, func() { _ = json.Unmarshal(stored, new(any)) })
	})
}

func BenchmarkAPI(b *testing.B) {
	bySize(b, "sources", func(b *testing.B, n int) {
		againstBare(b, routes{snapshotRoute: reply(200, citing(n))}, func(b *testing.B, c *dfo.Client) func() {
			return func() { must(c.API().Datasets.GetSnapshot(b.Context(), specID(0), versionOf(specID(0))))(b) }
		})
	})
}

func BenchmarkRequest(b *testing.B) {
	bySize(b, "sources", func(b *testing.B, n int) {
		againstBare(b, routes{"GET /api/raw": reply(200, citing(n))}, func(b *testing.B, c *dfo.Client) func() {
			return func() { must(c.Request(b.Context(), "GET", "/raw", nil))(b) }
		})
	})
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
