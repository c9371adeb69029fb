package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/dfogen/dfogen/runtime/internal/jsontree"
)

// Player is an http.RoundTripper that answers with a scenario's exchanges, each
// once and in order. It opens no connection. The first request that does not
// fit fails the scenario, and so does every request after it.
type Player struct {
	scenario *Scenario
	origin   string
	check    func(Request, http.Header) error

	mu   sync.Mutex
	next int
	err  error
}

// Play returns a Player that stands at origin, such as "https://host". Records
// keep no request headers, so check judges those of each request that matches.
func (s *Scenario) Play(origin string, check func(Request, http.Header) error) *Player {
	return &Player{scenario: s, origin: origin, check: check}
}

// RoundTrip implements http.RoundTripper.
func (p *Player) RoundTrip(r *http.Request) (*http.Response, error) {
	got, err := readSent(r, r.URL.String())
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = p.admit(got, r.Header)
	}
	if p.err != nil {
		return nil, p.err
	}
	response := p.scenario.Exchanges[p.next].Response
	p.next++
	header, body := p.scenario.render(response, p.origin)
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", response.Status, http.StatusText(response.Status)),
		StatusCode:    response.Status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        header,
		Body:          io.NopCloser(bytes.NewReader(body)),
		ContentLength: int64(len(body)),
		Request:       r,
	}, nil
}

func (p *Player) admit(got sent, header http.Header) error {
	if p.next == len(p.scenario.Exchanges) {
		return fmt.Errorf("no exchange is left for %s %s", got.method, got.url)
	}
	want := p.scenario.Exchanges[p.next].Request
	err := want.match(p.scenario.target(want, p.origin), got)
	if err == nil {
		err = p.check(want, header)
	}
	if err != nil {
		return fmt.Errorf("exchange %d: %w", p.next+1, err)
	}
	return nil
}

// Err reports the first request that did not fit.
func (p *Player) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Finish reports the first request that did not fit, or else the exchanges that were never made.
func (p *Player) Finish() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if all := p.scenario.Exchanges; p.err == nil && p.next < len(all) {
		return fmt.Errorf("exchange %d of %d was never made: %s", p.next+1, len(all), all[p.next].Request)
	}
	return p.err
}

// storageOrigin is where the API's signed URLs point.
const storageOrigin = "https://storage.googleapis.com"

// Mock is an http.Handler that serves a scenario's exchanges in order. It
// plays the storage host too, so that a client never leaves it, and it asks for
// no header or key. The scenario's first request starts it again at any time.
type Mock struct {
	scenario *Scenario
	observe  func(*http.Request, error)

	mu   sync.Mutex
	next int
}

// NewMock returns a Mock of s. [Scenario.BaseURLAt] gives a client's base URL.
//
// observe, unless it is nil, is told of each request before the response is
// written, with an error when the request is not the scenario's next. Such a
// request gets a 400 problem document with the code "scenario_mismatch".
func NewMock(s *Scenario, observe func(*http.Request, error)) *Mock {
	return &Mock{scenario: s, observe: observe}
}

// ServeHTTP implements http.Handler.
func (m *Mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	origin := "http://" + r.Host
	if r.TLS != nil {
		origin = "https://" + r.Host
	}
	response, err := m.take(r, origin)
	if m.observe != nil {
		m.observe(r, err)
	}
	if err != nil {
		response = mismatch(err)
	}
	header, body := m.scenario.render(response, origin)
	if location := header.Get("Location"); location != "" {
		header.Set("Location", offStorage(location, origin))
	}
	w.Header()["Content-Type"] = nil // or net/http would guess one that the record lacks
	maps.Copy(w.Header(), header)
	w.WriteHeader(response.Status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}

func (m *Mock) take(r *http.Request, origin string) (Response, error) {
	got, err := readSent(r, origin+r.URL.RequestURI())
	if err != nil {
		return Response{}, err
	}
	exchanges := m.scenario.Exchanges
	match := func(i int) error {
		want := exchanges[i].Request
		return want.match(offStorage(m.scenario.target(want, origin), origin), got)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	i := m.next % len(exchanges)
	if err := match(i); err != nil {
		if match(0) != nil {
			return Response{}, fmt.Errorf("scenario %s, exchange %d: %w", m.scenario.Name, i+1, err)
		}
		i = 0
	}
	m.next = i + 1
	return exchanges[i].Response, nil
}

// offStorage moves a URL of the storage host to origin.
func offStorage(url, origin string) string {
	if path, ok := strings.CutPrefix(url, storageOrigin+"/"); ok {
		return origin + "/" + path
	}
	return url
}

// mismatch is a refusal that a client reports and does not retry.
func mismatch(cause error) Response {
	problem, _ := json.Marshal(map[string]any{ // plain values always encode
		"type":      "about:blank",
		"title":     "Not the scenario's next request",
		"status":    http.StatusBadRequest,
		"code":      "scenario_mismatch",
		"detail":    cause.Error(),
		"retryable": false,
	})
	return Response{
		Status:  http.StatusBadRequest,
		Headers: map[string]string{"content-type": "application/problem+json"},
		JSON:    problem,
	}
}

// maxRequestSize bounds the request body that is read for matching.
const maxRequestSize = 16 << 20

// sent is a request as a client sent it.
type sent struct {
	method string
	url    string
	body   []byte
}

func readSent(r *http.Request, url string) (sent, error) {
	if r.Body == nil {
		return sent{r.Method, url, nil}, nil
	}
	defer r.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxRequestSize))
	return sent{r.Method, url, body}, err
}

// BaseURLAt gives the base URL for a client of a [Player] or a [Mock] that
// stands at origin: the recorded path on that origin.
func (s *Scenario) BaseURLAt(origin string) string {
	return origin + s.BaseURL.EscapedPath()
}

// target resolves a request against the origin that stands in for the recorded one.
func (s *Scenario) target(r Request, origin string) string {
	switch {
	case r.Path != "":
		return s.BaseURLAt(origin) + r.Path
	case r.OriginPath != "":
		return origin + r.OriginPath
	}
	return r.URL
}

// match reports how a sent request differs from r, whose target is url.
func (r Request) match(url string, got sent) error {
	if got.method != r.Method || got.url != url {
		return fmt.Errorf("another request was sent\nwant %s %s\ngot  %s %s", r.Method, url, got.method, got.url)
	}
	if r.JSON == nil {
		return nil
	}
	var body map[string]any
	if err := json.Unmarshal(got.body, &body); err != nil || body == nil {
		return fmt.Errorf("the body of %s is not a JSON object: %.80q", r, got.body)
	}
	maps.DeleteFunc(body, func(name string, _ any) bool {
		_, listed := r.JSON[name]
		return !listed
	})
	return jsontree.Compare("the body of "+r.String(), oneCut(r.JSON), oneCut(body))
}

// oneCut returns a copy of a body that spells every party-totals cut as
// "party_totals". The older "without_party_totals" with the opposite value is the same request.
func oneCut(body map[string]any) any {
	tree := jsontree.Of(body)
	jsontree.EachObject(tree, func(object map[string]any) {
		if without, ok := object["without_party_totals"].(bool); ok && object["party_totals"] != without {
			delete(object, "without_party_totals")
			object["party_totals"] = !without
		}
	})
	return tree
}

// render gives a response's headers and body, with origin wherever they name
// the recorded one. The JSON is edited as text, so that it reaches the client
// with its numbers and members as the record spells them.
func (s *Scenario) render(r Response, origin string) (http.Header, []byte) {
	recorded := s.BaseURL.Scheme + "://" + s.BaseURL.Host
	moved := strings.NewReplacer(recorded, origin, strings.ReplaceAll(recorded, "/", `\/`), origin)
	header := http.Header{}
	for name, value := range r.Headers {
		header.Set(name, moved.Replace(value))
	}
	if r.JSON != nil {
		return header, []byte(moved.Replace(string(r.JSON)))
	}
	return header, r.File
}
