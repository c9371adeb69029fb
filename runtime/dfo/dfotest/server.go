// Package dfotest stands in for the API in the tests of a program that uses
// package dfo.
//
// [NewFake] starts a server that gives the answers and datasets you describe,
// in any order and any number of times. [Serve] starts one that holds the
// program to a scenario record. Both listen on loopback, close with the test,
// and fail it on a request that they did not expect. Neither links Arrow.
package dfotest

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// TB is what this package needs of a *testing.T or a *testing.B.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Server is a running stand-in for the API. It is safe for concurrent use.
type Server struct {
	// URL is the base URL, for dfo.WithBaseURL or DFO_BASE_URL. Any key will do, or none.
	URL string

	t    TB
	http *httptest.Server

	mu       sync.Mutex
	requests []Request
}

// Request is a request that a [Server] received.
type Request struct {
	Method string
	URL    url.URL // Its path and query.
	Header http.Header
	Body   []byte
}

// String returns the method, path and query, such as "POST /api/search/resolve".
func (r Request) String() string { return r.Method + " " + r.URL.RequestURI() }

// Serve starts a server that makes the exchanges of the record NAME.json at the
// root of fsys, in order. Its first request starts the scenario again. For a
// folder, pass os.DirFS("testdata").
func Serve(t TB, fsys fs.FS, name string) *Server {
	t.Helper()
	record, err := scenario.Load(fsys, name)
	if err != nil {
		t.Fatalf("dfotest: %v", err)
		return nil
	}
	s := start(t, scenario.NewMock(record, func(_ *http.Request, mismatch error) {
		if mismatch != nil {
			t.Errorf("dfotest: %v", mismatch)
		}
	}))
	s.URL = record.BaseURLAt(s.http.URL)
	return s
}

func start(t TB, handler http.Handler) *Server {
	s := &Server{t: t}
	s.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a client that has gone sent no more than this
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		s.requests = append(s.requests, Request{r.Method, *r.URL, r.Header.Clone(), body})
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(s.http.Close)
	return s
}

// Client returns a client of the server. It reads no environment variable or
// credentials file, and it retries and polls without waiting. The options
// apply after those settings.
func (s *Server) Client(options ...dfo.Option) *dfo.Client {
	s.t.Helper()
	client, err := dfo.New(append([]dfo.Option{
		dfo.WithBaseURL(s.URL),
		dfo.WithHTTPClient(s.http.Client()),
		dfo.WithEnv(func(string) string { return "" }),
		dfo.WithClock(impatient{}),
		dfo.WithFreshWarnings(),
	}, options...)...)
	if err != nil {
		s.t.Fatalf("dfotest: %v", err)
	}
	return client
}

// Received lists the whole requests so far, in order.
func (s *Server) Received() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Requests lists the requests so far, each like "POST /api/search/resolve".
func (s *Server) Requests() (lines []string) {
	for _, r := range s.Received() {
		lines = append(lines, r.String())
	}
	return lines
}

// impatient is a clock that skips every wait.
type impatient struct{}

func (impatient) Now() time.Time { return time.Now() }

func (impatient) Sleep(ctx context.Context, _ time.Duration) error { return ctx.Err() }
