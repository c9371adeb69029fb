package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
)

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
