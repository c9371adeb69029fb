package dfotest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// basePath is the path of a Fake's base URL.
const basePath = "/api"

// Fake is a [Server] that you tell what to answer. You may tell it more at any time.
type Fake struct {
	*Server
	outage atomic.Pointer[Refusal]

	mu        sync.Mutex
	handlers  []*http.ServeMux // the caller's routes; an earlier one wins
	questions map[string]reply
	parts     map[string]object       // what each part that a client may post back resolves to
	names     map[string][]dfo.Entity // by name in lower case
	versions  map[string][]*version   // by family, newest first
	narrowed  map[string]spec         // by id
	snapshots map[[2]string]*snapshot // by spec id and content version
	recipes   map[string]*calculation // by the id of their results
	expired   map[string]bool         // by the id of a version
	builds    []Build
}

// object is a JSON object. A Fake writes only the properties that a client reads,
// and so it serves any revision of the contract that the client does.
type object = map[string]any

// routes lists what a Fake serves. The first that matches applies, and is given the values of its path in order.
var routes = []struct {
	pattern string
	serve   func(f *Fake, r *http.Request, values ...string) reply
}{
	{dialect.Search.Pattern, (*Fake).search},
	{dialect.Lookup.Pattern, (*Fake).lookup},
	{dialect.Build.Pattern, (*Fake).build},
	{dialect.Analysis.Pattern, (*Fake).analyse},
	{dialect.DerivedManifest.Pattern, (*Fake).resultManifest},
	{dialect.DerivedFile.Pattern, (*Fake).resultFile},
	{dialect.DerivedFiles.Pattern, (*Fake).resultFile},
	{dialect.Heads.Pattern, (*Fake).heads},
	{dialect.Poll.Pattern, (*Fake).poll},
	{dialect.Versions.Pattern, (*Fake).versionList},
	{dialect.Head.Pattern, (*Fake).head},
	{dialect.Files.Pattern, (*Fake).file},
	{dialect.FileSelector.Pattern, (*Fake).file},
	{dialect.Snapshot.Pattern, (*Fake).manifest},
	{dialect.Pin.Pattern, (*Fake).pin},
}

// NewFake starts a Fake that knows nothing yet.
func NewFake(t TB) *Fake {
	f := &Fake{
		questions: map[string]reply{},
		parts:     map[string]object{},
		names:     map[string][]dfo.Entity{},
		versions:  map[string][]*version{},
		narrowed:  map[string]spec{},
		snapshots: map[[2]string]*snapshot{},
		recipes:   map[string]*calculation{},
		expired:   map[string]bool{},
	}
	f.Server = start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusal := f.outage.Load(); refusal != nil {
			refusal.reply().write(w)
		} else if mux := f.handlerOf(r); mux != nil {
			mux.ServeHTTP(w, r)
		} else {
			f.serve(r).write(w)
		}
	}))
	f.URL = f.http.URL + basePath
	return f
}

// Handle serves a route of your own, such as "GET /api/graph/node/{dcid...}".
// The pattern is that of http.ServeMux. Your handler wins over any route of the
// fake's own, and over an earlier one of yours whose pattern conflicts with it.
func (f *Fake) Handle(pattern string, handler http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.handlers) == 0 || !tryHandle(f.handlers[0], pattern, handler) {
		mux := http.NewServeMux()
		mux.Handle(pattern, callersHandler{handler}) // it panics only if the pattern is malformed
		f.handlers = slices.Insert(f.handlers, 0, mux)
	}
}

// callersHandler tells the caller's handlers from those with which a ServeMux redirects or refuses.
type callersHandler struct{ http.Handler }

// tryHandle reports whether mux took the pattern. A ServeMux tells of a conflict only by a panic.
func tryHandle(mux *http.ServeMux, pattern string, handler http.Handler) (ok bool) {
	defer func() { ok = recover() == nil }()
	mux.Handle(pattern, callersHandler{handler})
	return true
}

func (f *Fake) handlerOf(r *http.Request) *http.ServeMux {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, mux := range f.handlers {
		handler, _ := mux.Handler(r)
		if _, ok := handler.(callersHandler); ok {
			return mux
		}
	}
	return nil
}

func (f *Fake) serve(r *http.Request) reply {
	f.mu.Lock()
	defer f.mu.Unlock()
	segments := strings.Split(r.Method+" "+r.URL.Path, "/")
	for _, route := range routes {
		var values []string
		if slices.EqualFunc(strings.Split(route.pattern, "/"), segments, func(want, got string) bool {
			if strings.HasPrefix(want, "{") {
				values, want = append(values, got), got
			}
			return want == got
		}) {
			return route.serve(f, r, values...)
		}
	}
	return f.unexpected("the fake does not serve %s %s: add the route with Handle", r.Method, r.URL.Path)
}

// unexpected fails the test, since the program under test may swallow the refusal.
func (f *Fake) unexpected(format string, args ...any) reply {
	detail := fmt.Sprintf(format, args...)
	f.t.Errorf("dfotest: %s", detail)
	return Refusal{Status: http.StatusBadRequest, Code: "unexpected_request", Detail: detail}.reply()
}

// hash makes an id that is the same in every run.
func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// id makes an id of the server's form, such as "spec_" and 32 digits, from text.
func id(prefix, text string) string { return prefix + hash([]byte(text))[:32] }

// as reads the JSON of a value as a T. What does not fit is left zero.
func as[T any](value any) (result T) {
	_ = json.Unmarshal(marshal(value), &result)
	return result
}
