package scenario

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"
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

// BaseURLAt gives the base URL for a client of a [Player] or a [Mock] that
// stands at origin: the recorded path on that origin.
func (s *Scenario) BaseURLAt(origin string) string {
	return origin + s.BaseURL.EscapedPath()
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
