// Package transport carries one request to the API through its whole life: the
// key and headers, limits on time and size, retries, refusals, event streams and
// downloads. It knows no route. The caller says with a [Policy] how a request
// differs from the usual one.
package transport

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
	"github.com/dfogen/dfogen/runtime/dfo/version"
)

const (
	// MaxWait is the longest wait that the client makes because a server asked for it.
	MaxWait = 60 * time.Second

	firstRetryWait = 500 * time.Millisecond
	maxBackoff     = 8 * time.Second
	clientName     = "dfo-go"
)

var clientIdentity = settings.Identity(clientName, version.Version, "Go", runtime.Version())

// Clock times the waits between requests.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

// Config is what all the requests of one client share. An error from one of its functions is returned as it is.
type Config struct {
	Base       settings.BaseURL
	HTTP       *http.Client                                 // [Pooled] gives one.
	Key        func() (string, error)                       // It is called by New and after a 401. An empty key is none.
	Headers    func(context.Context) ([]http.Header, error) // The caller's headers, of which later ones win.
	Offline    func() bool
	MaxRetries int
	Stall      time.Duration // The longest wait for a download's next byte. Zero or less means no limit.
	Clock      Clock
	Logger     *slog.Logger
}

// Policy says how one request is sent and read.
type Policy struct {
	Timeout time.Duration // It bounds one attempt. Zero or less means no limit.

	// CutOff marks a request that starts long work. Once the server or Timeout
	// has cut it off, it is sent only once more.
	CutOff bool
	// Final, if set, names failures that are not retried even if they are retryable.
	Final func(*Failure) bool

	Size    int64             // The expected size of a file in bytes, or 0.
	OnBytes func(total int64) // It is told how much of a file has arrived.
	// OnEvent, if set, asks for an event stream and is given each event. It returns
	// true after the last one, once it has made the response hold the outcome.
	OnEvent func(name string, data []byte, resp *rest.Response) (last bool)

	OnAttempt func(context.Context, Attempt)       // It is called after each HTTP request.
	OnRetry   func(context.Context, time.Duration) // It is called before the wait for a retry.

	fileLimit int64 // A download sets it to the most bytes that are read of its file.
}

// Transport sends requests to one API. It is safe for concurrent use.
type Transport struct {
	Config
	key          atomic.Pointer[string]
	api, storage *http.Client
}

// New looks the key up and returns a transport. It makes no request.
func New(config Config) (*Transport, error) {
	t := &Transport{Config: config}
	t.api, t.storage = clients(config.HTTP, config.Base)
	_, err := t.lookUpKey()
	return t, err
}

func (t *Transport) lookUpKey() (string, error) {
	key, err := t.Key()
	if err != nil {
		return "", err
	}
	if key != "" && !t.Base.Secure {
		return "", failf(codes.InsecureTransport, "the key would travel unencrypted to %s; use https, or WithoutAPIKey", t.Base.Root)
	}
	t.key.Store(&key)
	return key, nil
}

// Send makes a request under the contract's retry rules, and follows no redirect.
// A status of 400 or more, or no whole response, is a [*Failure].
func (t *Transport) Send(ctx context.Context, req *rest.Request, p Policy) (*rest.Response, error) {
	if t.Offline() {
		return nil, failf(codes.Offline, "the client is offline, where only cached data can be fetched; drop WithOffline or DFO_OFFLINE")
	}
	x := &exchange{Policy: p, req: req, url: t.URL(req), key: *t.key.Load()}
	for spent, retries, refreshed := 0, t.MaxRetries, false; ; {
		resp, err := t.exchange(ctx, x)
		f, failed := errors.AsType[*Failure](err)
		if !failed {
			return resp, err
		}
		if f.Status == http.StatusUnauthorized && !refreshed {
			sent := x.key
			if x.key, err = t.lookUpKey(); err != nil {
				return nil, err
			}
			if refreshed = true; x.key != sent {
				continue
			}
		}
		if p.CutOff && f.cutOff() {
			retries = min(retries, spent+1)
		}
		wait := f.RetryAfter
		if !f.Paced {
			wait = Backoff(firstRetryWait, spent)
		}
		final := !f.WorthRetrying() || p.Final != nil && p.Final(f) || req.Once && !f.notCarriedOut()
		if final || spent >= retries || ctx.Err() != nil || !t.Fits(ctx, wait) {
			return nil, f
		}
		spent++
		t.Logger.DebugContext(ctx, "dfo: retry", "retry", spent, "wait", wait, "code", Line(string(f.Code), MaxQuoted))
		p.OnRetry(ctx, wait)
		if err := t.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// Backoff returns first, doubled step times, and at most 8 seconds.
func Backoff(first time.Duration, step int) time.Duration {
	return min(first<<min(step, 8), maxBackoff)
}

// Fits reports whether a wait would end before the context's deadline.
func (t *Transport) Fits(ctx context.Context, wait time.Duration) bool {
	deadline, bounded := ctx.Deadline()
	return !bounded || t.Clock.Now().Add(wait).Before(deadline)
}

// Sleep waits on the clock, or until the context ends.
func (t *Transport) Sleep(ctx context.Context, wait time.Duration) error {
	err := t.Clock.Sleep(ctx, wait)
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// URL returns the absolute URL of a request.
func (t *Transport) URL(req *rest.Request) string {
	url := t.Base.URL + req.Path
	if req.AtOrigin {
		url = t.Base.Root + req.Path
	}
	if req.Query != "" {
		url += "?" + req.Query
	}
	return url
}

// header gathers the headers of a request to the API's origin.
func (t *Transport) header(ctx context.Context, x *exchange) (http.Header, error) {
	sources, err := t.Headers(ctx)
	if ctx.Err() != nil {
		return nil, ErrInterrupted
	} else if err != nil {
		return nil, err
	}
	sources = append(slices.Clip(sources), x.req.Header)
	if err := settings.CheckHeaders(sources...); err != nil {
		return nil, err
	}
	header := http.Header{"User-Agent": {clientName + "/" + version.Version}}
	for _, source := range sources {
		for name, values := range source {
			header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
		}
	}
	header.Set(rules.ClientIdentityHeader, clientIdentity)
	if x.key != "" {
		header.Set("Authorization", "Bearer "+x.key)
	}
	if x.OnEvent != nil {
		header.Set("Accept", eventStreamType)
	}
	return header, nil
}
