package transport

import (
	"cmp"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
)

// A timeout on HTTP/2 resets one stream and keeps the connection, even a dead
// one. So a connection that is quiet for pingAfter is pinged, and is closed if
// no answer comes in pingTimeout. Together they are well under the limit on one attempt.
const (
	pingAfter   = 10 * time.Second
	pingTimeout = 5 * time.Second
)

// Pooled returns a copy of the caller's client, which may be nil. If that has no
// transport, the copy gets a clone of the default one that notices dead connections.
// A client that Pooled returned keeps its connections when it is given again.
func Pooled(given *http.Client) *http.Client {
	client := *cmp.Or(given, new(http.Client))
	if _, pooled := client.Transport.(*connections); pooled {
		return &client
	}
	if standard, ok := http.DefaultTransport.(*http.Transport); ok && client.Transport == nil {
		own := standard.Clone()
		own.HTTP2 = cmp.Or(own.HTTP2, new(http.HTTP2Config))
		own.HTTP2.SendPingTimeout, own.HTTP2.PingTimeout = pingAfter, pingTimeout
		client.Transport = closedWhenUnused(own)
	}
	usual := cmp.Or(client.Transport, http.DefaultTransport)
	client.Transport = &connections{usual, sync.OnceValue(func() http.RoundTripper { return withoutProxy(usual) })}
	return &client
}

// connections is a transport, with its twin that uses no proxy.
type connections struct {
	http.RoundTripper
	direct func() http.RoundTripper
}

// pool is a transport that this package made. A client has no Close, so its
// idle connections are closed when the pool is collected.
type pool struct{ *http.Transport }

func closedWhenUnused(t *http.Transport) *pool {
	p := &pool{t}
	runtime.AddCleanup(p, (*http.Transport).CloseIdleConnections, t)
	return p
}

// clients returns the client for the API and the one for the storage host, which sends no cookie.
func clients(given *http.Client, base settings.BaseURL) (api, storage *http.Client) {
	shared := Pooled(given).Transport.(*connections)
	api, storage = new(*given), new(*given)
	api.Transport, storage.Transport, storage.Jar = stayPut{shared}, stayPut{shared}, nil
	if base.Secure && strings.HasPrefix(base.Origin, "http:") {
		api.Transport = stayPut{shared.direct()}
	}
	return api, storage
}

// withoutProxy is for plain HTTP to this machine, where a proxy would read the key.
func withoutProxy(next http.RoundTripper) http.RoundTripper {
	if own, ok := next.(*pool); ok {
		next = own.Transport
	}
	standard, ok := next.(*http.Transport)
	if !ok || standard.Proxy == nil {
		return next
	}
	direct := standard.Clone()
	direct.Proxy = nil
	return closedWhenUnused(direct)
}

// stayPut keeps an [http.Client] from following a redirect, and from failing on
// one whose Location it cannot parse. It hides the header, and [unhideLocation] puts it back.
type stayPut struct{ next http.RoundTripper }

// hiddenLocation is not a valid header name, so no server can send it.
const hiddenLocation = "Hidden Location:"

func (s stayPut) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := s.next.RoundTrip(req)
	if resp != nil {
		renameHeader(resp.Header, "Location", hiddenLocation)
	}
	return resp, err
}

func unhideLocation(header http.Header) { renameHeader(header, hiddenLocation, "Location") }

func renameHeader(header http.Header, from, to string) {
	if values, ok := header[from]; ok {
		header[to] = values
		delete(header, from)
	}
}
