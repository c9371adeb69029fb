package dfo

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
)

// Client calls the DFO API. It is safe for concurrent use and needs no Close.
type Client struct {
	config
	host  settings.Host
	base  settings.BaseURL
	key   atomic.Pointer[string] // empty for no key
	cache *cache.Cache           // nil when it is off

	apiHTTP, storageHTTP http.Client
	logWarning           func(message string, attrs ...any) // heard even without WithLogger
}

// New returns a client. It reads the settings and looks up the key, and makes no request.
func New(options ...Option) (*Client, error) {
	c := &Client{config: config{maxRetries: 2, concurrency: 1, cacheLimit: cache.DefaultLimit}}
	c.headers = func() []http.Header { return nil }
	for _, apply := range options {
		apply(&c.config)
	}
	c.fillDefaults()
	switch {
	case c.maxRetries < 0:
		return nil, errorf(codes.InvalidArgument, "WithMaxRetries needs 0 or more")
	case c.concurrency < 1:
		return nil, errorf(codes.InvalidArgument, "WithConcurrency needs 1 or more")
	case c.cacheLimit < 1:
		return nil, errorf(codes.InvalidArgument, "WithCacheLimit needs 1 or more; WithoutCache turns the cache off")
	}
	var err error
	if c.base, err = c.host.BaseURL(c.baseURL); err != nil {
		return nil, settingError(err)
	}
	if err := settings.CheckHeaders(c.headers()...); err != nil {
		return nil, settingError(err)
	}
	if _, err := c.lookUpKey(); err != nil {
		return nil, err
	}
	if err := c.openCache(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) fillDefaults() {
	if c.getenv == nil {
		c.getenv = os.Getenv
	}
	c.host = settings.Host{OS: runtime.GOOS, Home: c.getenv("HOME"), Getenv: c.getenv}
	if runtime.GOOS == "windows" {
		c.host.Home = c.getenv("USERPROFILE")
	}
	logger := c.logger
	c.logWarning = func(message string, attrs ...any) { cmp.Or(logger, slog.Default()).Warn("dfo: "+message, attrs...) }
	if c.onWarning == nil {
		c.onWarning = func(w Warning) {
			c.logWarning(oneLine(w.Message, maxMessage), "class", string(w.Class), "code", oneLine(string(w.Code), maxQuoted))
		}
	}
	if c.clock == nil {
		c.clock = systemClock{}
	}
	c.logger = cmp.Or(c.logger, slog.New(slog.DiscardHandler))
	c.issued = cmp.Or(c.issued, &issuedInProcess)
	c.timeouts = c.timeouts.orDefaults()

	if c.httpClient != nil {
		c.apiHTTP = *c.httpClient
	}
	c.apiHTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.storageHTTP = c.apiHTTP
	c.storageHTTP.Jar = nil
}

// lookUpKey applies the key-lookup rule, and keeps the key for later requests.
func (c *Client) lookUpKey() (key string, err error) {
	var argument *string
	if c.keyFunc != nil && !c.anonymous {
		given, err := c.keyFunc()
		if err != nil {
			return "", NewError(codes.KeyInvalid, "the function of WithAPIKeyFunc gave no key", err)
		}
		argument = &given
	}
	if !c.anonymous {
		if key, err = c.host.Key(argument); err != nil {
			return "", settingError(err)
		}
	}
	if key != "" && !c.base.Secure {
		return "", errorf(codes.InsecureTransport, "the key would travel unencrypted to %s; use https, or WithoutAPIKey", c.base.Root)
	}
	if old := c.key.Swap(&key); key != "" && (old == nil || *old != key) {
		if odd := settings.CheckKeyFormat(key); odd != nil {
			c.onWarning(warningf(odd.Code, "%s; it is sent as it is", odd.Message))
		}
	}
	return key, nil
}

// API returns every operation of the contract as a typed method. Its calls have
// the client's key, headers, retries and timeouts, and fail with an [*Error].
func (c *Client) API() *api.Client { return api.New(sharedSender{c}) }

// String names the base URL.
func (c *Client) String() string { return "dfo.Client(" + c.base.URL + ")" }

// call is the state of one public call, or of one member of a fetch. One goroutine uses it.
type call struct {
	*Client
	warnings []Warning
}

func (c *Client) newCall() *call { return &call{Client: c} }

// withDefaultDeadline bounds a context that has no deadline of its own.
func withDefaultDeadline(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok || limit <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, limit)
}
