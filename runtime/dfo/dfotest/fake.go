package dfotest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dfogen/dfogen/out/codes"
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
	results   map[[2]string]*snapshot // by that id and content version
	expired   map[string]bool         // by the id of a version
	builds    []Build
}

// object is a JSON object. A Fake writes only the properties that a client reads,
// and so it serves any revision of the contract that the client does.
type object = map[string]any

// request is a request to one of the fake's routes, with the values that its path has, in their order.
type request struct {
	*http.Request
	id, version, digest string
}

func (r request) decode(body any) error { return json.NewDecoder(r.Body).Decode(body) }

// routes lists what a Fake serves. The first that matches applies.
var routes = []struct {
	pattern string
	serve   func(*Fake, request) reply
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
		results:   map[[2]string]*snapshot{},
		expired:   map[string]bool{},
	}
	f.Server = start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.responder(r).ServeHTTP(w, r) }))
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

// responder returns what answers a request: an outage, a route of the caller's, or the reply of one of the fake's own.
func (f *Fake) responder(r *http.Request) http.Handler {
	if refusal := f.outage.Load(); refusal != nil {
		return refusal.reply()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, mux := range f.handlers {
		handler, _ := mux.Handler(r)
		if _, ok := handler.(callersHandler); ok {
			return mux
		}
	}
	segments := strings.Split(r.Method+" "+r.URL.Path, "/")
	for _, route := range routes {
		var values []string
		if slices.EqualFunc(strings.Split(route.pattern, "/"), segments, func(want, got string) bool {
			if strings.HasPrefix(want, "{") {
				values, want = append(values, got), got
			}
			return want == got
		}) {
			values = append(values, "", "", "")
			return route.serve(f, request{r, values[0], values[1], values[2]})
		}
	}
	return f.unexpected("the fake does not serve %s %s: add the route with Handle", r.Method, r.URL.Path)
}

// unexpected fails the test, since the program under test may swallow the refusal.
func (f *Fake) unexpected(format string, args ...any) reply {
	detail := fmt.Sprintf(format, args...)
	f.t.Errorf("dfotest: %s", detail)
	return Refusal{Code: "unexpected_request", Detail: detail}.reply()
}

// hash makes an id that is the same in every run.
func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// id makes an id of the server's form, such as "spec_" and 32 digits, from text.
func id(prefix, text string) string { return prefix + hash([]byte(text))[:32] }

// each returns the object of each item. The result is never nil, so JSON writes it as a list.
func each[T any](items []T, describe func(T) object) []object {
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i] = describe(item)
	}
	return objects
}

// as reads the JSON of a value as a T. What does not fit is left zero.
func as[T any](value any) (result T) {
	_ = json.Unmarshal(marshal(value), &result)
	return result
}

// TraceID is the trace id of every response of a [Fake].
const TraceID = "00000000000000000000000000000d70"

// Refusal is an error response. A client treats it as it would the real one:
// the code, or else the status, decides the error's class and whether it retries.
type Refusal struct {
	Status     int        // 400 when it is zero
	Code       codes.Code // such as codes.RateLimited; it may be empty
	Detail     string
	RetryAfter time.Duration
}

// Refuse makes a search for the question fail.
func (f *Fake) Refuse(question string, refusal Refusal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.questions[question] = refusal.reply()
}

// RefuseAll makes every request fail, until stop is called.
func (f *Fake) RefuseAll(refusal Refusal) (stop func()) {
	f.outage.Store(&refusal)
	return func() { f.outage.Store(nil) }
}

// invalid is the refusal of a request that the real server would not take. It does not fail the test.
func invalid(format string, args ...any) reply {
	return Refusal{Code: "request_invalid", Detail: fmt.Sprintf(format, args...)}.reply()
}

func (r Refusal) reply() reply {
	status := cmp.Or(r.Status, http.StatusBadRequest)
	problem := object{"status": status, "title": http.StatusText(status), "detail": cmp.Or(r.Detail, http.StatusText(status))}
	if r.Code != "" {
		problem["code"] = r.Code
	}
	refusal := newReply(status, "application/problem+json", marshal(problem))
	if r.RetryAfter > 0 {
		refusal.header.Set("Retry-After", fmt.Sprint(int(math.Ceil(r.RetryAfter.Seconds()))))
	}
	return refusal
}

// reply is a response, ready to write.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func newReply(status int, contentType string, body []byte) reply {
	return reply{status, http.Header{"Content-Type": {contentType}, "Content-Length": {fmt.Sprint(len(body))}, "X-Dfo-Trace-Id": {TraceID}}, body}
}

func jsonReply(status int, body object) reply {
	return newReply(status, "application/json", marshal(body))
}

func (r reply) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // a client that has gone cannot be told
}

func marshal(value any) []byte {
	data, _ := json.Marshal(value) // this package's objects hold nothing that cannot be encoded
	return data
}
