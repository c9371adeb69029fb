package dfo_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// raw writes bytes to the connection, then closes it or resets it.
func raw(response string, reset bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, response)
		if reset {
			_ = conn.(*net.TCPConn).SetLinger(0)
		}
		conn.Close()
	}
}

func declaring(length int, body string) string {
	return fmt.Sprintf("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", length, body)
}

func endless(w http.ResponseWriter, _ *http.Request) {
	for chunk := make([]byte, 1<<20); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

func padded(json string, size int) string { return json + strings.Repeat(" ", size-len(json)) }

func TestFaultsOverLoopback(t *testing.T) {
	const html = "<html><h1>Bad gateway</h1></html>"
	var (
		answer, file = answerOf(1), string(fileOf(specID(1)))
		reset        = raw(declaring(1000, "{"), true)
		bomb         = strings.Repeat(gzipped(padded("", 1<<20)), 4096) // 4 GiB
		goodFile     = reply(200, file)
		toItself     = func(w http.ResponseWriter, r *http.Request) { reply(302, "", "Location", r.URL.Path)(w, r) }
		redirect     = func(to string) http.HandlerFunc { return reply(302, "", "Location", to) }
	)
	for _, c := range []struct {
		name, route string
		handler     http.HandlerFunc
		code        codes.Code // none for success
		requests    int        // of that route
	}{
		{"reset in mid-body", searchRoute, reset, codes.NetworkError, 3},
		{"reset once", searchRoute, inTurn(reset, reply(200, answer)), "", 2},
		{"closed with no response", searchRoute, raw("", false), codes.NetworkError, 3},
		{"not HTTP", searchRoute, raw("SSH-2.0\r\n", false), codes.NetworkError, 3},
		{"length too long", searchRoute, raw(declaring(len(answer)+1, answer), false), codes.NetworkError, 3},
		{"length too short", searchRoute, raw(declaring(20, answer), false), codes.UnexpectedResponse, 1},
		{"length past the cap", searchRoute, raw(declaring(1<<30, answer), false), codes.ResponseTooLarge, 1},
		{"body at the cap", searchRoute, reply(200, padded(answer, 16<<20)), "", 1},
		{"body past the cap", searchRoute, reply(200, padded(answer, 16<<20+1)), codes.ResponseTooLarge, 1},
		{"endless body", searchRoute, endless, codes.ResponseTooLarge, 1},
		{"gzip", searchRoute, reply(200, gzipped(answer), "Content-Encoding", "gzip"), "", 1},
		{"gzip bomb", searchRoute, reply(200, bomb, "Content-Encoding", "gzip"), codes.ResponseTooLarge, 1},
		{"gzip bomb in a refusal", searchRoute, reply(503, bomb, "Content-Encoding", "gzip"), codes.ResponseTooLarge, 1},
		{"broken gzip", searchRoute, reply(200, answer, "Content-Encoding", "gzip"), codes.NetworkError, 3},
		{"deep JSON", searchRoute, reply(200, strings.Repeat(`{"a":`, 1<<20)), codes.UnexpectedResponse, 1},
		{"HTML from a proxy", searchRoute, reply(502, html, "Content-Type", "text/html"), codes.RefusalWithoutCode, 3},
		{"HTML from a captive portal", searchRoute, reply(200, html, "Content-Type", "text/html"), codes.UnexpectedResponse, 1},
		{"redirect loop", searchRoute, toItself, codes.UnexpectedResponse, 1},

		{"operation id that is a path", buildRoute, reply(202, strings.Replace(running, operationID, "../capabilities", 1)), codes.ContractViolation, 1},
		{"files route that loops", filesRoute, toItself, codes.DownloadFailed, 4},
		{"files route reset", filesRoute, inTurn(reset, goodFile), "", 2},
		{"files route with no location", filesRoute, reply(302, ""), codes.UnexpectedResponse, 1},
		{"redirect to plain http storage", filesRoute, redirect("http://" + storageHost + "/bucket/x"), codes.ContractViolation, 1},
		{"redirect to another port", filesRoute, redirect("https://" + storageHost + ":8443/bucket/x"), codes.ContractViolation, 1},
		{"redirect to a look-alike", filesRoute, redirect("https://" + storageHost + ".dfo.test/x"), codes.ContractViolation, 1},
		{"redirect with a user", filesRoute, redirect("https://me@" + storageHost + "/bucket/x"), codes.ContractViolation, 1},

		{"storage reset", storageRoute, reset, codes.NetworkError, 2},
		{"storage reset once", storageRoute, inTurn(reset, goodFile), "", 2},
		{"storage reset then refused", storageRoute, inTurn(reset, reply(403, html)), codes.DownloadFailed, 2},
		{"storage length too short", storageRoute, raw(declaring(4, file), false), codes.DigestMismatch, 2},
		{"storage that loops", storageRoute, toItself, codes.DownloadFailed, 2},
		{"storage endless", storageRoute, endless, codes.ResponseTooLarge, 1},
		{"storage gzip bomb", storageRoute, reply(200, bomb, "Content-Encoding", "gzip"), codes.ResponseTooLarge, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, call := serve(t, routes{c.route: c.handler}), fetching
			s.transport.DisableKeepAlives = c.route != searchRoute && c.code == codes.NetworkError // net/http repeats a GET on a reused connection
			if c.route == searchRoute {
				call = searching
			}
			if err := call(t.Context(), s.client(t, noWaits())); c.code != "" {
				wantCode(t, err, c.code)
			} else if err != nil {
				t.Fatal(err)
			}
			wantEqual(t, "requests", len(s.seen(c.route)), c.requests)
		})
	}
}

func TestGzipThatTheCallerAskedFor(t *testing.T) {
	s := serve(t, routes{searchRoute: inTurn(
		reply(200, gzipped(answerOf(1)), "Content-Encoding", "gzip"),
		reply(200, gzipped(padded(answerOf(1), 17<<20)), "Content-Encoding", "gzip"),
		reply(200, answerOf(1), "Content-Encoding", "gzip"),
	)})
	client := s.client(t, noWaits(), dfo.WithHeaders(http.Header{"Accept-Encoding": {"gzip"}}))
	wantEqual(t, "complete", must(client.Search(t.Context(), "aid"))(t).Complete, true)
	wantCode(t, searching(t.Context(), client), codes.ResponseTooLarge)
	wantCode(t, searching(t.Context(), client), codes.NetworkError)
}

func TestAFileMayPassTheCapOnJSON(t *testing.T) {
	file := make([]byte, 17<<20)
	s := serve(t, routes{buildRoute: reply(200, manifestOf(specID(1), file)), filesRoute: reply(200, string(file))})
	data := must(s.client(t).FetchSpec(t.Context(), spec(1)))(t)
	wantEqual(t, "size", len(data.Members[0].Parquet), len(file))
}

func TestAnOperationThatNeverEnds(t *testing.T) {
	s := serve(t, routes{buildRoute: reply(202, running), pollRoute: reply(200, running)})
	op := must(s.client(t, noWaits()).Mint(t.Context(), spec(1)))(t)
	_, err := op.Result(t.Context())
	wantEqual(t, "operation", coded(t, err, codes.DeadlineExceeded).OperationID, operationID)
	wantEqual(t, "polls in 30 minutes", len(s.seen(pollRoute)), 3+225)
}

func TestVersionsThatNeverEnd(t *testing.T) {
	const route = "GET /api/datasets/{spec}/versions"
	for want, next := range map[int]func(string) string{
		2:    func(string) string { return "a b&c" },
		1001: func(cursor string) string { return digestOf([]byte(cursor)) },
	} {
		s := serve(t, routes{route: func(w http.ResponseWriter, r *http.Request) {
			reply(200, fmt.Sprintf(`{"versions":[],"next_cursor":%q}`, next(r.FormValue("cursor"))))(w, r)
		}})
		_, err := s.client(t).NewestVersion(t.Context(), specID(1))
		wantCode(t, err, codes.ContractViolation)
		wantEqual(t, "pages", len(s.seen(route)), want)
		wantEqual(t, "second query", s.seen(route)[1].URL.RawQuery, "limit=100&cursor="+url.QueryEscape(next("")))
	}
}

func TestManyCallersShareOneClient(t *testing.T) {
	s := serve(t, routes{searchRoute: reply(200, answerOf(2), "X-Dfo-Warning", "once")})
	var warned atomic.Int64
	client := s.client(t, dfo.WithConcurrency(2), dfo.WithFreshWarnings(), dfo.WithWarningHandler(func(w dfo.Warning) {
		if w.Code == codes.ServerWarning {
			warned.Add(1)
		}
	}))
	shared := must(client.Search(t.Context(), "aid"))(t)
	var callers sync.WaitGroup
	for i := range 200 {
		callers.Go(func() {
			own, err := client.FetchSpec(t.Context(), spec(i))
			if err != nil || !bytes.Equal(own.Members[0].Parquet, fileOf(specID(i))) {
				t.Errorf("caller %d: %v, %v", i, own, err)
			}
			if data, err := shared.Fetch(t.Context()); err != nil || len(data.Warnings) != 2 {
				t.Errorf("caller %d: %v, %v", i, data, err)
			}
			if err := searching(t.Context(), client); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	wantEqual(t, "server warnings", warned.Load(), 1)
}

func TestJSONOfTheWrongShape(t *testing.T) {
	const versionsRoute = "GET /api/datasets/{spec}/versions"
	fetchingRef := func(name string) func(context.Context, *dfo.Client) error {
		return func(ctx context.Context, c *dfo.Client) error {
			_, err := c.FetchRef(ctx, must(editedRef(t, name))(t))
			return err
		}
	}
	calls := map[string]func(context.Context, *dfo.Client) error{
		searchRoute: searching, buildRoute: fetching, pollRoute: fetching,
		snapshotRoute: fetchingRef("ref-1"), derivedRoute: fetchingRef("ref-2"),
		versionsRoute: func(ctx context.Context, c *dfo.Client) error {
			_, err := c.NewestVersion(ctx, specID(1))
			return err
		},
	}
	for route, call := range calls {
		for _, body := range []string{"null", "[]", "{}", `"a"`, "1"} {
			own := routes{buildRoute: reply(202, running)}
			own[route] = reply(200, body, "X-Dfo-Trace-Id", "t1")
			t.Run(route+" "+body, func(t *testing.T) {
				err := call(t.Context(), serve(t, own).client(t, noWaits()))
				wantEqual(t, "trace id", coded(t, err, codes.ContractViolation).TraceID, "t1")
			})
		}
	}
}

func TestAnAnswerOfTooManyParts(t *testing.T) {
	parts := func(n int) http.HandlerFunc {
		return reply(200, `{"kind":"resolution","parts":[`+strings.Repeat(`{"status":"new"},`, n-1)+`{"status":"new"}]}`)
	}
	client := serve(t, routes{searchRoute: inTurn(parts(1000), parts(1001))}).client(t)
	wantEqual(t, "gaps", len(must(client.Search(t.Context(), "aid"))(t).Gaps), 1000)
	wantCode(t, searching(t.Context(), client), codes.ResponseTooLarge)
}

func listOf(n int, item string) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func TestAManifestThatListsTooMuch(t *testing.T) {
	const warning = `{"code":"thin"}`
	for more, code := range map[string]codes.Code{
		`"warnings":` + listOf(10_000, warning):                  "",
		`"warnings":` + listOf(10_001, warning):                  codes.ResponseTooLarge,
		`"citation":{"sources":` + listOf(10_001, "{}") + "}":    codes.ResponseTooLarge,
		`"definition":` + definitionOf(strings.Repeat("a", 201)): codes.ContractViolation,
		`"content_version":"../a"`:                               codes.ContractViolation,
	} {
		data, err := serve(t, routes{buildRoute: reply(200, manifestWith(1, more))}).client(t).FetchSpec(t.Context(), spec(1))
		if code != "" {
			wantCode(t, err, code)
		} else {
			wantEqual(t, "a warning that is repeated", len(must(data, err)(t).Warnings), 1)
		}
	}
}

// The client reads some values with encoding/json, which has no limit on memory of its own.
func TestDenseJSONCostsASmallMultipleOfItsSize(t *testing.T) {
	dense := listOf(300_000, `{"":0}`)
	totals := func(more string) string {
		return manifestWith(1, `"trace":{"party_totals_left_out":[{"role":"a","entities":[],`+more+`}]}`)
	}
	analysing := func(ctx context.Context, c *dfo.Client) error {
		_, err := c.Analyze(ctx, rankTree)
		wantCode(t, err, codes.ResponseTooLarge)
		return nil
	}
	for name, c := range map[string]struct {
		route, body string
		call        func(context.Context, *dfo.Client) error
	}{
		"beside party totals": {buildRoute, totals(`"x":` + dense), fetching},
		"in a kept series":    {buildRoute, totals(`"kept_in":[{"series":{"unit":{"x":` + dense + `}},"time_periods":["2020"]}]`), fetching},
		"as a ref":            {analysisRoute, `{"ref":{"x":` + dense + "}}", analysing},
	} {
		client := serve(t, routes{c.route: reply(200, c.body)}).client(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wantEqual(t, name, c.call(t.Context(), client), nil)
		runtime.ReadMemStats(&after)
		if times := (after.TotalAlloc - before.TotalAlloc) / uint64(len(dense)); times > 45 {
			t.Errorf("%s: it took %d times its size", name, times)
		}
	}
}

func TestAMenuInAnErrorIsShort(t *testing.T) {
	client := serve(t, routes{searchRoute: reply(200,
		`{"kind":"resolution","parts":[{"status":"no_data","no_data":{"reason":"entity_ambiguous","options":`+listOf(5000, `{"label":"a"}`)+`}}]}`)}).client(t)
	_, err := must(client.Search(t.Context(), "aid"))(t).Fetch(t.Context())
	wantEqual(t, "options", len(coded(t, err, codes.AnswerIncomplete).Gaps[0].Options), 5000)
	wantEqual(t, "the next step is not cut off", strings.Contains(err.Error(), `49 "a", and 4950 more; pick an option`), true)
}

func TestAnAnswerThatListsTooMuch(t *testing.T) {
	remarks := func(n int) http.HandlerFunc {
		return reply(200, strings.ReplaceAll(answerOf(2), `"spec":`, `"departures":`+listOf(n, "{}")+`,"spec":`))
	}
	client := serve(t, routes{searchRoute: inTurn(remarks(5000), remarks(5001))}).client(t)
	must(client.Search(t.Context(), "aid"))(t)
	wantCode(t, searching(t.Context(), client), codes.ResponseTooLarge)
}
