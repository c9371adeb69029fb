package dfo_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// asDefault makes a transport the program's default one for the length of a test.
func asDefault(t *testing.T, transport *http.Transport) {
	standard := http.DefaultTransport
	http.DefaultTransport = transport
	t.Cleanup(func() { http.DefaultTransport = standard })
}

// lossy is a connection that drops what is written to it while it is silent.
type lossy struct {
	net.Conn
	silent *atomic.Bool
}

func (l lossy) Write(p []byte) (int, error) {
	if l.silent.Load() {
		return len(p), nil
	}
	return l.Conn.Write(p)
}

func TestASilentHTTP2ConnectionIsReplaced(t *testing.T) {
	for name, options := range map[string][]dfo.Option{"by default": nil, "in a client with no transport": {dfo.WithHTTPClient(&http.Client{})}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				http2, listener := new(http.Protocols), pipes{conns: make(chan net.Conn)}
				http2.SetUnencryptedHTTP2(true)
				listening := &http.Server{Handler: new(server).handler(nil), Protocols: http2}
				go func() { _ = listening.Serve(listener) }()
				defer listening.Close()

				var silences []*atomic.Bool
				asDefault(t, &http.Transport{Protocols: http2, DialContext: func(context.Context, string, string) (net.Conn, error) {
					near, far := net.Pipe()
					silences = append(silences, new(atomic.Bool))
					listener.conns <- far
					return lossy{near, silences[len(silences)-1]}, nil
				}})
				client := must(dfo.New(append(options, dfo.WithBaseURL("http://dfo.test/api"), withEnv(nil))...))(t)
				must(client.Search(t.Context(), "aid"))(t)
				silences[0].Store(true)
				must(client.Search(t.Context(), "aid"))(t)
				wantEqual(t, "connections", len(silences), 2)
			})
		})
	}
}

type wrapping struct{ http.RoundTripper }

func TestAKeyOverPlainHTTPNeverGoesThroughAProxy(t *testing.T) {
	var proxied atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { proxied.Add(1) }))
	defer proxy.Close()
	api := httptest.NewServer(new(server).handler(nil))
	defer api.Close()
	proxyURL := must(url.Parse(proxy.URL))(t)
	always := &http.Transport{Proxy: http.ProxyURL(proxyURL)}
	asNetHTTPDoes := &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) {
		if r.URL.Hostname() == "localhost" {
			return nil, nil
		}
		return proxyURL, nil
	}}
	asDefault(t, always)
	for name, client := range map[string]*http.Client{"default": nil, "own": {Transport: always}, "wrapped": {Transport: wrapping{asNetHTTPDoes}}} {
		base := strings.Replace(api.URL, "127.0.0.1", "LOCALHOST", 1) + "/api"
		must(must(dfo.New(dfo.WithBaseURL(base), dfo.WithAPIKey(key), dfo.WithHTTPClient(client), withEnv(nil), noWaits(),
			dfo.WithWarningHandler(func(dfo.Warning) {})))(t).Search(t.Context(), "aid"))(t)
		wantEqual(t, name, proxied.Load(), 0)
	}
}

func TestStreamsShareAConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := "event: response\ndata: {\"response\":" + answerOf(1) + "}\n\nevent: done\ndata: {}\n\n"
		ending := func(pause time.Duration) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				reply(200, events, "Content-Type", "text/event-stream")(w, r)
				_ = http.NewResponseController(w).Flush()
				time.Sleep(pause)
			}
		}
		s := serveInBubble(t, routes{searchRoute: inTurn(ending(time.Millisecond), ending(time.Millisecond), ending(30*time.Second))})
		dials, dial := 0, s.transport.DialTLSContext
		s.transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			dials++
			return dial(ctx, network, address)
		}
		client, start := s.client(t), time.Now()
		for range 3 {
			must(client.SearchStream(t.Context(), "aid", func(dfo.Event) {}))(t)
		}
		wantEqual(t, "connections", dials, 1)
		wantEqual(t, "a stream that stays open does not hold the answer back", time.Since(start) < time.Second, true)
	})
}

func TestAMalformedLocationIsNotRetried(t *testing.T) {
	for _, location := range []string{"https://" + storageHost + "/%zz", "http://[::1", "://"} {
		s := serve(t, routes{filesRoute: reply(302, "", "Location", location, "X-Dfo-Trace-Id", "t1")})
		wantEqual(t, "trace id", coded(t, fetching(t.Context(), s.client(t, noWaits())), codes.ContractViolation).TraceID, "t1")
		wantEqual(t, "requests", len(s.seen(filesRoute)), 1)
		raw := must(s.client(t).Request(t.Context(), "GET", "/datasets/a/b/files/c", nil))(t)
		wantEqual(t, "returned as it came", raw.Header.Get("Location"), location)
	}
}

func TestAFileOfUnknownSizeCostsNoMoreThanItsLimit(t *testing.T) {
	const limit = 256 << 20
	block := gzipped(string(make([]byte, 8<<20)))
	s := serve(t, routes{snapshotRoute + "/file": reply(200, strings.Repeat(block, 128), "Content-Encoding", "gzip")})
	ref := must(s.client(t).FetchSpec(t.Context(), spec(1)))(t).Ref
	ref.Members[0].Artifact.Digest = digestOf(nil)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := s.client(t).FetchRef(t.Context(), ref)
	runtime.ReadMemStats(&after)
	wantCode(t, err, codes.ResponseTooLarge)
	if cost := after.TotalAlloc - before.TotalAlloc; cost > limit*11/10 {
		t.Errorf("the refusal took %d MiB", cost>>20)
	}
}

func TestAClientAndItsCopiesShareAConnectionAndAWarning(t *testing.T) {
	var connections, warnings atomic.Int64
	api := httptest.NewUnstartedServer(new(server).handler(nil))
	api.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	api.Start()
	defer api.Close()
	parent := must(dfo.New(dfo.WithBaseURL(api.URL+"/api"), withEnv(nil), dfo.WithAPIKey("dfo_live_notARealKey"),
		dfo.WithWarningHandler(func(dfo.Warning) { warnings.Add(1) })))(t)
	for range 3 {
		must(must(parent.With(dfo.WithMaxRetries(0)))(t).Search(t.Context(), "aid"))(t)
	}
	wantEqual(t, "connections", connections.Load(), 1)
	wantEqual(t, "warnings about one key", warnings.Load(), 1)
	must(parent.With(dfo.WithAPIKey("dfo_live_another")))(t)
	wantEqual(t, "warnings about two", warnings.Load(), 2)
}
