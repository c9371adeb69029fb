package dfo_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

const (
	storageHost = "storage.googleapis.com"
	signature   = "X-Goog-Signature=5ec2e7"

	searchRoute   = "POST /api/search/resolve"
	buildRoute    = "POST /api/datasets"
	pollRoute     = "GET /api/datasets/operations/{id}"
	headRoute     = "GET /api/datasets/{spec}"
	snapshotRoute = "GET /api/datasets/{spec}/{version}"
	filesRoute    = "GET /api/datasets/{spec}/{version}/files/{digest}"
	storageRoute  = "GET " + storageHost + "/bucket/{spec}"
)

var operationID = "op_" + strings.Repeat("0", 64)

func specID(n int) string { return fmt.Sprintf("spec_%032x", n) }

func definitionOf(id string) string {
	return fmt.Sprintf(`{"schema_version":1,"spec_id":%q,"identity":{"entities":{"origin":["country/DEU"]}}}`, id)
}

func spec(n int) dfo.Spec {
	return dfo.Spec{SpecID: specID(n), Definition: []byte(definitionOf(specID(n))), Sentence: "Aid."}
}

func fileOf(id string) []byte { return []byte("PAR1 rows of " + id) }

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func versionOf(id string) string { return "cv_" + strings.TrimPrefix(id, "spec_") }

// manifestOf is spaced, as a proxy may leave it.
func manifestOf(id string, file []byte) string {
	return fmt.Sprintf(`{"definition": %s, "content_version": %q,
		"citation": {"text": "Source: OECD.", "sources": [{"ref": "crs", "label": "OECD", "license": "CC BY 4.0"}]},
		"warnings": [{"code": "thin_%[3]s", "severity": "warn", "message": "Thin."}],
		"artifacts": [{"artifact_digest": %[4]q, "bytes": %[5]d, "rendering": {"format": "parquet", "bundle": false , "layout": 4},
		"url": "/api/datasets/%[3]s/%[2]s/files/%[4]s"}]}`, definitionOf(id), versionOf(id), id, digestOf(file), len(file))
}

// answerOf has n definite parts.
func answerOf(n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(`{"status":"definite","variable_text":"part %d","spec":{"spec_id":%q,"definition":%s,"resolved":{"rendered_sentence":"Aid %[1]d."}}}`,
			i, specID(i), definitionOf(specID(i)))
	}
	return `{"kind":"resolution","status":"definite","rendered_sentence":"Aid.","parts":[` + strings.Join(parts, ",") + `]}`
}

// sentenceOf answers the request for the sentence of one spec.
func sentenceOf(n int) string { return strings.ReplaceAll(answerOf(1), specID(0), specID(n)) }

var running = fmt.Sprintf(`{"operation":{"operation_id":%q,"status":"running","progress":{"rows_written":5,"estimate_rows":9}}}`, operationID)

// reply answers JSON, with headers as names and values in turn.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// inTurn gives each request the next handler, and the last one ever after.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var calls atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(calls.Add(1)), len(handlers))-1](w, r)
	}
}

// hang answers nothing until the client gives up.
func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func buildAtOnce(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Input struct {
			SpecID string `json:"spec_id"`
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&body)
	reply(200, manifestOf(body.Input.SpecID, fileOf(body.Input.SpecID)))(w, r)
}

// routes replace those of a server that otherwise answers every flow.
type routes map[string]http.HandlerFunc

// server is the API and its storage host, on one listener.
type server struct {
	transport *http.Transport
	latency   time.Duration
	forget    bool // keeps no requests

	mu       sync.Mutex
	requests []*http.Request
}

func (s *server) handler(own routes) http.Handler {
	all := routes{
		searchRoute: reply(200, answerOf(1)),
		buildRoute:  buildAtOnce,
		snapshotRoute: func(w http.ResponseWriter, r *http.Request) {
			reply(200, manifestOf(r.PathValue("spec"), fileOf(r.PathValue("spec"))))(w, r)
		},
		filesRoute: func(w http.ResponseWriter, r *http.Request) {
			reply(302, "", "Location", "https://"+storageHost+"/bucket/"+r.PathValue("spec")+"?"+signature)(w, r)
		},
		storageRoute: func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(fileOf(r.PathValue("spec"))) },
	}
	maps.Copy(all, own)
	mux := http.NewServeMux()
	for pattern, handler := range all {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			if !s.forget {
				s.requests = append(s.requests, r)
			}
			s.mu.Unlock()
			time.Sleep(s.latency)
			handler(w, r)
		})
	}
	return mux
}

// seen returns the requests for a route, or all of them for "".
func (s *server) seen(pattern string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *http.Request) bool { return pattern != "" && r.Pattern != pattern })
}

// dialOnly sends every host, http or https, to the test's own listener.
func (s *server) dialOnly(dial func() (net.Conn, error)) {
	connect := func(context.Context, string, string) (net.Conn, error) { return dial() }
	s.transport = &http.Transport{DialContext: connect, DialTLSContext: connect}
}

// serve listens on loopback. When the test ends, no connection may be in use and no goroutine left.
func serve(t testing.TB, own routes) *server {
	t.Helper()
	goroutines := runtime.NumGoroutine()
	s := new(server)
	var open atomic.Int64
	listening := httptest.NewUnstartedServer(s.handler(own))
	listening.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		open.Add(map[http.ConnState]int64{http.StateNew: 1, http.StateClosed: -1, http.StateHijacked: -1}[state])
	}
	listening.Start()
	s.dialOnly(func() (net.Conn, error) { return net.Dial("tcp", listening.Listener.Addr().String()) })
	t.Cleanup(func() {
		if !eventually(func() bool { s.transport.CloseIdleConnections(); return open.Load() == 0 }) {
			t.Errorf("%d connections are still in use", open.Load())
			listening.CloseClientConnections()
		}
		listening.Close()
		if !eventually(func() bool { return runtime.NumGoroutine() <= goroutines }) {
			t.Errorf("%d goroutines are left", runtime.NumGoroutine()-goroutines)
		}
	})
	return s
}

func eventually(done func() bool) bool {
	for range 5000 {
		if done() {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

// pipes is a listener whose connections a synctest bubble can wait on.
type pipes struct {
	net.Listener
	conns chan net.Conn
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p.conns); return nil }

// serveInBubble speaks HTTP over pipes, so that time is synctest's. The bubble fails on a goroutine that is left.
func serveInBubble(t *testing.T, own routes) *server {
	s, listener := new(server), pipes{conns: make(chan net.Conn)}
	listening := &http.Server{Handler: s.handler(own)}
	go func() { _ = listening.Serve(listener) }()
	s.dialOnly(func() (net.Conn, error) {
		near, far := net.Pipe()
		listener.conns <- far
		return near, nil
	})
	t.Cleanup(func() {
		time.Sleep(time.Minute) // for handlers that were sleeping
		s.transport.CloseIdleConnections()
		_ = listening.Close()
	})
	return s
}

func (s *server) options(more ...dfo.Option) []dfo.Option {
	return append([]dfo.Option{
		dfo.WithBaseURL("https://dfo.test/api"),
		dfo.WithHTTPClient(&http.Client{Transport: s.transport}),
		withEnv(nil),
		dfo.WithWarningHandler(func(dfo.Warning) {}),
	}, more...)
}

func (s *server) client(t testing.TB, options ...dfo.Option) *dfo.Client {
	t.Helper()
	return must(dfo.New(s.options(options...)...))(t)
}

func withEnv(env map[string]string) dfo.Option {
	return dfo.WithEnv(func(name string) string { return env[name] })
}

// instant is a clock whose waits take no time.
type instant struct{ elapsed atomic.Int64 }

func (c *instant) Now() time.Time { return time.Unix(0, c.elapsed.Load()) }

func (c *instant) Sleep(_ context.Context, d time.Duration) error {
	c.elapsed.Add(int64(d))
	return nil
}

func noWaits() dfo.Option { return dfo.WithClock(new(instant)) }

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantCode(t testing.TB, err error, code codes.Code) {
	t.Helper()
	_ = coded(t, err, code)
}

// coded returns err, which must have the code.
func coded(t testing.TB, err error, code codes.Code) *dfo.Error {
	t.Helper()
	e, ok := errors.AsType[*dfo.Error](err)
	if !ok || e.Code != code {
		t.Fatalf("got error %v, want code %s", err, code)
	}
	return e
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func searching(ctx context.Context, c *dfo.Client) error {
	_, err := c.Search(ctx, "aid")
	return err
}

func fetching(ctx context.Context, c *dfo.Client) error {
	_, err := c.FetchSpec(ctx, spec(1))
	return err
}
