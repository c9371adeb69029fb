package dfotest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
)

// basePath is the path of a Fake's base URL.
const basePath = "/api"

// Fake is a [Server] that you tell what to answer. You may tell it more at any time.
type Fake struct {
	*Server
	mux    *http.ServeMux
	outage atomic.Pointer[Refusal]

	mu        sync.Mutex
	questions map[string]reply
	parts     map[string]object     // what each part that a choice may post back resolves to
	versions  map[string][]*version // by spec id, newest first
}

// object is a JSON object. A Fake writes only the members that a client reads,
// and so it serves any revision of the contract that the client does.
type object = map[string]any

// NewFake starts a Fake that knows nothing yet.
func NewFake(t TB) *Fake {
	f := &Fake{
		mux:       http.NewServeMux(),
		questions: map[string]reply{},
		parts:     map[string]object{},
		versions:  map[string][]*version{},
	}
	f.mux.Handle("POST "+basePath+"/search/resolve", f.serve(f.search))
	f.mux.Handle("POST "+basePath+"/datasets", f.serve(f.build))
	f.mux.Handle("GET "+basePath+"/datasets/{first}/{second}", f.serve(f.lookup))
	f.mux.Handle("GET "+basePath+"/datasets/{spec}/{version}/files/{digest}", f.serve(f.file))
	f.mux.Handle("/", f.serve(func(r *http.Request) reply {
		return f.unexpected("the fake does not serve %s %s: add the route with Handle", r.Method, r.URL.Path)
	}))
	f.Server = start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusal := f.outage.Load(); refusal != nil {
			refusal.reply().write(w)
			return
		}
		f.mux.ServeHTTP(w, r)
	}))
	f.URL = f.http.URL + basePath
	return f
}

// Handle serves a route of your own, such as "GET /api/graph/node/{dcid...}".
// The pattern is that of http.ServeMux.
func (f *Fake) Handle(pattern string, handler http.HandlerFunc) { f.mux.Handle(pattern, handler) }

// serve makes a handler of a route, which runs with f.mu held.
func (f *Fake) serve(route func(*http.Request) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		response := route(r)
		f.mu.Unlock()
		response.write(w)
	}
}

// unexpected fails the test, since the program under test may swallow the refusal.
func (f *Fake) unexpected(format string, args ...any) reply {
	detail := fmt.Sprintf(format, args...)
	f.t.Errorf("dfotest: %s", detail)
	return Refusal{Status: http.StatusBadRequest, Code: "unexpected_request", Detail: detail}.reply()
}

// hash makes an id that is the same in every run.
func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
