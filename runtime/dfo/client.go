// Package dfo is a client of the Development Finance Observatory's API.
//
// [Client.Search] turns a question into an [Answer]. Where the question can be
// read in several ways the answer has a [Gap], which [Answer.Choose] settles.
// [Answer.Fetch] builds and downloads the data as a [Dataset], whose [Ref]
// fetches the same versions again through [Client.FetchRef]. Package table
// reads a dataset's rows, and [Client.API] reaches every other operation.
//
// A failed call returns an [*Error], which [errors.Is] matches to one of the
// Err constants. The exception is a cancelled call, which returns an error that
// matches [context.Canceled].
package dfo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
	"github.com/dfogen/dfogen/runtime/dfo/internal/transport"
)

// Client calls the DFO API. It is safe for concurrent use and needs no Close.
// It keeps its connections open between calls, so make one and share it.
type Client struct {
	config
	limits    Timeouts // The timeouts, with their defaults filled in.
	transport *transport.Transport
	cache     *cache.Cache // It is nil when the cache is off.
	lastKey   atomic.Pointer[string]
}

// New returns a client. It reads the settings and looks up the key, and makes no request.
func New(options ...Option) (*Client, error) {
	return newClient(config{
		getenv:      os.Getenv,
		headers:     func() []http.Header { return nil },
		concurrency: 1,
		cacheLimit:  cache.DefaultLimit,
		issued:      &issuedInProcess,
	}, nil, options)
}

// With returns a client that has the settings of c, changed by the options. The two share their connections.
func (c *Client) With(options ...Option) (*Client, error) {
	return newClient(c.config, c.lastKey.Load(), options)
}

// newClient gives no second warning about the key that a parent client has checked.
func newClient(start config, checkedKey *string, options []Option) (*Client, error) {
	c := &Client{config: start}
	c.lastKey.Store(checkedKey)
	for _, apply := range options {
		apply(&c.config)
	}
	if err := c.settle(); err != nil {
		return nil, publicError(context.Background(), err)
	}
	return c, nil
}

// settle checks the options, and fills in what they leave open from the environment and the defaults.
func (c *Client) settle() error {
	switch {
	case c.concurrency < 1:
		return errorf(codes.InvalidArgument, "WithConcurrency needs 1 or more")
	case c.cacheLimit < 1:
		return errorf(codes.InvalidArgument, "WithCacheLimit needs 1 or more; WithoutCache turns the cache off")
	}
	if c.getenv == nil {
		c.getenv = os.Getenv
	}
	if c.clock == nil {
		c.clock = systemClock{}
	}
	host := settings.Host{OS: runtime.GOOS, Home: c.getenv("HOME"), Getenv: c.getenv}
	if runtime.GOOS == "windows" {
		host.Home = c.getenv("USERPROFILE")
	}
	base, err := host.BaseURL(c.baseURL)
	if err != nil {
		return err
	}
	retries, err := host.MaxRetries(c.maxRetries)
	if err != nil {
		return err
	}
	if c.timeouts.Call == 0 {
		limit, err := host.Timeout()
		if err != nil {
			return err
		}
		c.timeouts.Call = cmp.Or(limit, -1)
	}
	if c.httpClient == nil {
		if err := host.CheckProxies(); err != nil {
			return err
		}
	}
	if err := cmp.Or(settings.CheckHeaders(c.headers()...), c.openCache(host)); err != nil {
		return err
	}
	c.baseURL, c.maxRetries, c.limits, c.httpClient = &base.URL, &retries, c.timeouts.orDefaults(), transport.Pooled(c.httpClient)
	c.transport, err = transport.New(transport.Config{
		Base:       base,
		HTTP:       c.httpClient,
		Key:        func() (string, error) { return c.lookUpKey(host) },
		Headers:    c.callersHeaders,
		Offline:    c.isOffline,
		MaxRetries: retries,
		Stall:      c.limits.Stall,
		Clock:      c.clock,
		Logger:     cmp.Or(c.logger, slog.New(slog.DiscardHandler)),
	})
	return err
}

func (c *Client) openCache(host settings.Host) error {
	if c.noCache || c.cacheDir == nil && c.getenv("DFO_CACHE_DIR") == "" {
		return nil
	}
	dir, legacy, err := host.CacheDirs(*cmp.Or(c.cacheDir, new(string)))
	if err == nil {
		c.cache = cache.New(dir, legacy, c.cacheLimit, func(err error) { c.logWarning("not cached", "error", err) })
	}
	return err
}

func (c *Client) isOffline() bool { return c.offline || c.getenv("DFO_OFFLINE") == "1" }

// lookUpKey applies the key-lookup rule, and warns once of each key that looks wrong.
func (c *Client) lookUpKey(host settings.Host) (string, error) {
	if c.anonymous {
		return "", nil
	}
	var argument *string
	if c.keyFunc != nil {
		given, err := c.keyFunc()
		if err != nil {
			return "", NewError(codes.KeyInvalid, "the function of WithAPIKeyFunc gave no key", err)
		}
		argument = &given
	}
	key, err := host.Key(argument)
	if err != nil {
		return "", err
	}
	if old := c.lastKey.Swap(&key); key != "" && (old == nil || *old != key) {
		if odd := settings.CheckKeyFormat(key); odd != nil {
			c.deliver(warningf(odd.Code, "%s; it is sent as it is", odd.Message))
		}
	}
	return key, nil
}

func (c *Client) callersHeaders(ctx context.Context) ([]http.Header, error) {
	if c.headerFunc == nil {
		return c.headers(), nil
	}
	provided, err := c.headerFunc(ctx)
	if err != nil {
		return nil, NewError(codes.HeaderInvalid, "the function of WithHeaderFunc gave no headers", err)
	}
	return append(slices.Clip(c.headers()), provided), nil
}

// String names the base URL.
func (c *Client) String() string { return "dfo.Client(" + c.transport.Base.URL + ")" }

// call is the state of one public call, or of one member of a fetch. One goroutine uses it.
type call struct {
	*Client
	warnings []Warning
}

// run is the frame of every public call. It gives a context that has no deadline
// the limit, if that is positive, and keeps the key out of the error's text.
func run[T any](ctx context.Context, c *Client, limit time.Duration, flow func(context.Context, *call) (T, error)) (T, error) {
	ctx, cancel := withDefaultDeadline(ctx, limit)
	defer cancel()
	result, err := flow(ctx, &call{Client: c})
	return result, c.redacted(err)
}

// redacted returns a copy of an error whose text quotes the key, without it. It returns any other error as it is.
func (c *Client) redacted(err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	clean := *e
	for _, text := range []*string{&clean.Message, &clean.TraceID, &clean.Pointer, (*string)(&clean.Code)} {
		if redacted := c.transport.Redact(*text); redacted != *text {
			*text, err = redacted, &clean
		}
	}
	return err
}

func withDefaultDeadline(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if _, ok := ctx.Deadline(); ok || limit <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, limit)
}

// sender carries the requests of one step of a call, under one policy. Every request to the API goes through one.
type sender struct {
	*call
	transport.Policy
	last location // The response that the model which api returned was decoded from.
}

// sender returns a sender whose attempts may each take the given time.
func (c *call) sender(timeout time.Duration) *sender {
	return &sender{call: c, Policy: transport.Policy{Timeout: timeout, OnAttempt: c.observe, OnRetry: c.announceRetry}}
}

func (s *sender) api() dialect.API { return dialect.NewAPI(s) }

// route starts a request that package api has no method for, or none that every revision of the contract has.
func (s *sender) route(r dialect.Route, pathValues ...any) *rest.Call {
	method, _, _ := strings.Cut(r.Pattern, " ")
	return rest.Client{Sender: s, Routes: dialect.Routes()}.Call(r.Operation, method+" "+r.Path, pathValues...)
}

// Send implements [rest.Sender].
func (s *sender) Send(ctx context.Context, req *rest.Request) (_ *rest.Response, err error) {
	s.last.Response, err = s.transport.Send(ctx, req, s.Policy)
	return s.last.Response, publicError(ctx, err)
}

// Fail implements [rest.Sender].
func (s *sender) Fail(fault *rest.Fault) error {
	e := NewError(codes.Code(fault.Cause), fault.Message, nil)
	if e.Pointer = fault.Pointer; fault.Response != nil {
		e.describing(location{Response: fault.Response}).Message += transport.Regenerate
	}
	return s.redacted(e)
}

// API returns every operation of the contract as a typed method. Its calls have
// the client's key, headers, retries and timeouts, and fail with an [*Error].
func (c *Client) API() *api.Client { return api.New(directSender{&sender{call: &call{Client: c}}}) }

// directSender serves [Client.API], whose methods many goroutines may call, and so keeps nothing between requests.
type directSender struct{ *sender }

func (s directSender) Send(ctx context.Context, req *rest.Request) (*rest.Response, error) {
	resp, _, err := s.sendDirect(ctx, req)
	return resp, err
}

// endpoint recognises a request by its operation or, if it comes from [Client.Request], by its path.
type endpoint struct{ operation, pattern string }

func (e endpoint) matches(req *rest.Request) bool {
	if req.Operation != "" {
		return req.Operation == e.operation
	}
	matched, _ := path.Match(e.pattern, req.Method+" "+req.Path)
	return matched
}

var (
	searchEndpoint = endpoint{dialect.Search.Operation, "POST /search/resolve"}
	buildEndpoint  = endpoint{dialect.Build.Operation, "POST /datasets"}
	pollEndpoint   = endpoint{dialect.Poll.Operation, "GET /datasets/operations/*"}
	// The server may work on these for as long as on a build before it answers.
	slowEndpoints = []endpoint{
		{dialect.Head.Operation, "GET /datasets/spec_*"},
		{"datasets_get_definition_options", "GET /datasets/*/options"},
		{"datasets_post_definition_options", "POST /datasets/*/options"},
		{"datasets_post_definition_members", "POST /datasets/*/members"},
		{"datasets_refresh_frame", "POST /datasets/frames/refresh"},
		{dialect.Analysis.Operation, "POST /datasets/analysis"},
		{"datasets_post_analysis_anchor", "POST /datasets/analysis/anchor"},
	}
)

// sendDirect sends a request that the caller made, under the policy that a flow would give it.
func (c *Client) sendDirect(ctx context.Context, req *rest.Request) (*rest.Response, []Warning, error) {
	s, limit := (&call{Client: c}).sender(c.limits.Attempt), c.limits.Call
	switch {
	case searchEndpoint.matches(req):
		s.Timeout, limit = 0, c.limits.Search
	case buildEndpoint.matches(req):
		s = s.builder()
	case pollEndpoint.matches(req):
		s.Final = buildFailed
	case slices.ContainsFunc(slowEndpoints, func(e endpoint) bool { return e.matches(req) }):
		s.Timeout = c.limits.Build
	}
	ctx, cancel := withDefaultDeadline(ctx, limit)
	defer cancel()
	resp, err := s.Send(ctx, req)
	return resp, s.warnings, err
}

// Response is the reply to [Client.Request].
type Response struct {
	Status   int
	Header   http.Header
	Body     []byte
	Warnings []Warning
}

// String gives the status and the size. It leaves out the headers, as a Location may be a signed URL.
func (r Response) String() string {
	return fmt.Sprintf("dfo.Response(%d, %d bytes)", r.Status, len(r.Body))
}

// GoString returns the same as String, so that no verb prints the headers.
func (r Response) GoString() string { return r.String() }

// Request calls a route that [Client.API] lacks, with the client's key, headers
// and retries. The path starts at the base URL and may have a query. The body is
// sent as JSON unless it is nil, and a []byte is sent as it is. A status of 400 or
// more is an error, and a redirect is returned, not followed. A POST or a PATCH to a
// route that the contract lacks is never sent again once it may have been carried out.
func (c *Client) Request(ctx context.Context, method, path string, body any) (*Response, error) {
	u, err := url.Parse(path)
	if err != nil || u.Scheme != "" || strings.HasPrefix(path, "//") || strings.ContainsAny(path, `\# `) || settings.HasDotSegment(u.Path) {
		return nil, errorf(codes.InvalidArgument, "Request needs an escaped path under the base URL, such as /datasets/capabilities")
	}
	req := &rest.Request{Method: strings.ToUpper(method), Path: "/" + strings.TrimPrefix(u.EscapedPath(), "/"), Query: u.RawQuery}
	req.Once = api.Once(req.Method, "/"+strings.Trim(u.Path, "/"))
	if body != nil {
		if req.Method == http.MethodGet || req.Method == http.MethodHead {
			return nil, errorf(codes.InvalidArgument, "a %s has no body; pass nil", req.Method)
		}
		req.Header = http.Header{"Content-Type": {transport.JSONType}}
		if req.Body, _ = body.([]byte); req.Body == nil {
			if req.Body, err = json.Marshal(body); err != nil {
				return nil, NewError(codes.InvalidArgument, "the body cannot be written as JSON", err)
			}
		}
	}
	resp, warnings, err := c.sendDirect(ctx, req)
	if err != nil {
		return nil, err
	}
	return &Response{Status: resp.Status, Header: resp.Header, Body: resp.Body, Warnings: warnings}, nil
}
