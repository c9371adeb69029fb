package dfo

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
	"github.com/dfogen/dfogen/runtime/dfo/internal/transport"
)

// Option configures [New] and [Client.With].
type Option func(*config)

// config holds secrets inside functions only, so that no fmt verb can print them.
type config struct {
	baseURL    *string
	keyFunc    func() (string, error)
	anonymous  bool
	headers    func() []http.Header // Later ones win.
	headerFunc func(context.Context) (http.Header, error)
	getenv     func(string) string

	httpClient  *http.Client
	maxRetries  *int
	timeouts    Timeouts
	concurrency int

	cacheDir   *string // It is nil to leave the choice to DFO_CACHE_DIR.
	noCache    bool
	cacheLimit int64
	offline    bool

	logger    *slog.Logger
	onWarning func(Warning)
	issued    *issuedWarnings
	clock     Clock
	hooks     Hooks
}

// WithBaseURL sets where the API is. The default is DFO_BASE_URL, else the public API.
func WithBaseURL(url string) Option { return func(c *config) { c.baseURL = &url } }

// WithAPIKey sets the key. The default is DFO_API_KEY, else the credentials file, else none.
func WithAPIKey(key string) Option {
	return WithAPIKeyFunc(func() (string, error) { return key, nil })
}

// WithAPIKeyFunc takes the key from a function, which is called by [New] and
// again after each 401, so that a key can be rotated. Concurrent calls may use it at once.
func WithAPIKeyFunc(key func() (string, error)) Option {
	return func(c *config) { c.keyFunc, c.anonymous = key, false }
}

// WithoutAPIKey sends no key, whatever the environment holds.
func WithoutAPIKey() Option { return func(c *config) { c.anonymous = true } }

// WithHeaders adds headers to each request to the API. They never go to the
// storage host. Given again, it replaces only the names that it repeats.
func WithHeaders(header http.Header) Option {
	header = header.Clone()
	return func(c *config) {
		earlier := c.headers()
		c.headers = func() []http.Header { return append(slices.Clip(earlier), header) }
	}
}

// WithHeaderFunc adds the headers that a function gives for each request to the
// API. They replace those of [WithHeaders] that have the same name.
func WithHeaderFunc(header func(context.Context) (http.Header, error)) Option {
	return func(c *config) { c.headerFunc = header }
}

// WithHTTPClient makes requests with a copy of hc that follows no redirect. If hc
// has a Transport of its own, set HTTP2.SendPingTimeout on it: without that,
// net/http goes on using an HTTP/2 connection that has gone silent.
func WithHTTPClient(hc *http.Client) Option { return func(c *config) { c.httpClient = hc } }

// WithMaxRetries sets how often a failed request is sent again, from 0 to 10.
// The default is DFO_MAX_RETRIES, else 2.
func WithMaxRetries(n int) Option { return func(c *config) { c.maxRetries = &n } }

// Timeouts are the limits that apply besides a context's deadline. A zero field
// keeps its default, and a negative one removes the limit.
type Timeouts struct {
	// Attempt bounds one request. The default is 30 s.
	Attempt time.Duration
	// Build bounds one request on which the server may build data or run an analysis. The default is 150 s.
	Build time.Duration
	// Stall bounds the wait for a download's next byte. The default is 30 s.
	Stall time.Duration
	// Search bounds a whole search or choice whose context has no deadline. The default is Call, else 60 s.
	Search time.Duration
	// Result bounds the wait of [Operation.Result] if nothing else does. The default is 30 min.
	Result time.Duration
	// Call bounds any whole call whose context has no deadline. The default is DFO_TIMEOUT, else no limit.
	Call time.Duration
}

// WithTimeouts sets the limits whose fields are not zero, and leaves the others as they are.
func WithTimeouts(t Timeouts) Option { return func(c *config) { c.timeouts = t.or(c.timeouts) } }

func (t Timeouts) or(u Timeouts) Timeouts {
	return Timeouts{
		Attempt: cmp.Or(t.Attempt, u.Attempt),
		Build:   cmp.Or(t.Build, u.Build),
		Stall:   cmp.Or(t.Stall, u.Stall),
		Search:  cmp.Or(t.Search, u.Search),
		Result:  cmp.Or(t.Result, u.Result),
		Call:    cmp.Or(t.Call, u.Call),
	}
}

func (t Timeouts) orDefaults() Timeouts {
	return t.or(Timeouts{
		Attempt: 30 * time.Second,
		Build:   150 * time.Second,
		Stall:   30 * time.Second,
		Search:  cmp.Or(max(t.Call, 0), settings.SearchTimeout),
		Result:  30 * time.Minute,
	})
}

// WithConcurrency fetches up to n members of a dataset at once. The result is
// the same, and the first error cancels the rest. The default is 1.
func WithConcurrency(n int) Option { return func(c *config) { c.concurrency = n } }

// WithCache keeps fetched files on disk, in the folder that DFO's clients share.
// Without it, [WithCacheDir] or DFO_CACHE_DIR, nothing is written.
func WithCache() Option { return WithCacheDir("") }

// WithCacheDir keeps fetched files on disk, under dir.
func WithCacheDir(dir string) Option {
	return func(c *config) { c.cacheDir, c.noCache = &dir, false }
}

// WithCacheLimit sets the size past which the least recently used files are removed. The default is 2 GiB.
func WithCacheLimit(bytes int64) Option { return func(c *config) { c.cacheLimit = bytes } }

// WithoutCache turns the cache off, whatever the environment holds.
func WithoutCache() Option { return func(c *config) { c.noCache = true } }

// WithOffline sends no request, as DFO_OFFLINE=1 does. [Client.FetchRef] and [Client.FetchSpec]
// serve what the cache holds. Any call that needs the server fails with the code offline.
func WithOffline() Option { return func(c *config) { c.offline = true } }

// WithLogger writes a debug record of each request and wait to logger, and
// warnings too unless they have a handler. No record holds a key, a query or a body.
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.logger = logger } }

// WithWarningHandler receives each warning, which is otherwise logged through
// [slog]. Concurrent calls may use the handler at once.
func WithWarningHandler(handler func(Warning)) Option {
	return func(c *config) { c.onWarning = handler }
}

// WithFreshWarnings issues once for this client the warnings that are otherwise issued once in a process.
func WithFreshWarnings() Option { return func(c *config) { c.issued = new(issuedWarnings) } }

// WithEnv reads variables through getenv in place of [os.Getenv], the home
// directory included. One that always returns "" keeps a test away from the
// user's settings and credentials.
func WithEnv(getenv func(name string) string) Option { return func(c *config) { c.getenv = getenv } }

// Clock times the waits before retries and polls, and dates a download. A wait
// is not begun if, by Now, it would outlast the context's deadline.
type Clock interface {
	Now() time.Time
	// Sleep waits for d, or returns an error when ctx ends.
	Sleep(ctx context.Context, d time.Duration) error
}

// WithClock replaces the clock, so that a test need not wait.
func WithClock(clock Clock) Option { return func(c *config) { c.clock = clock } }

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Hooks report what the client does, to metrics or a test. Any may be nil, and
// concurrent calls may use them at once.
type Hooks struct {
	// Request is called after each HTTP request, and for each file that the cache serves in place of one.
	Request func(context.Context, Exchange)
	// Wait is called before each wait between two requests.
	Wait func(context.Context, Wait)

	// These four take no context. Retry and Poll report the same waits as Wait does.
	Retry    func(wait time.Duration)                     // It is called before the wait for a retry.
	Build    func(operationID string)                     // It is called when a call starts to wait for a long build.
	Poll     func(operationID string, wait time.Duration) // It is called before the wait for a poll.
	Resubmit func(operationID string)                     // It is called when a failed operation's build is posted again.
}

// WithHooks has the client report its requests and waits. It replaces any hooks that were given before.
func WithHooks(hooks Hooks) Option { return func(c *config) { c.hooks = hooks } }

// Exchange describes one HTTP request and its outcome. It holds no key and no signed URL.
type Exchange struct {
	// Operation is the contract's operationId, and Route its path with placeholders, as in
	// "/api/datasets/{id}". Both suit a metric's label, and both are empty for [Client.Request].
	Operation, Route string
	Method           string
	Attempt          int  // It counts from 1, and is 0 for a cache hit.
	Storage          bool // The request fetched the signed URL that the route redirected to.
	CacheHit         bool // The cache served the file, and no request was made.

	Status    int // It is 0 if no response arrived.
	Duration  time.Duration
	TraceID   string
	RateLimit *RateLimit // It is nil if the response states none.
	Err       error      // The refusal or failure of this attempt, which may yet be retried.
}

// ExchangeFrom describes the request that has this context, before its outcome
// is known. An [http.RoundTripper] can use it to name a span for the operation.
func ExchangeFrom(ctx context.Context) (Exchange, bool) {
	attempt, ok := transport.AttemptFrom(ctx)
	if !ok {
		return Exchange{}, false
	}
	return exchangeOf(ctx, attempt), true
}

func exchangeOf(ctx context.Context, a transport.Attempt) Exchange {
	return Exchange{
		Operation: a.Request.Operation, Route: a.Request.Route, Method: a.Request.Method, Attempt: a.Number, Storage: a.Storage,
		Status: a.Status, Duration: a.Duration, TraceID: a.TraceID, RateLimit: rateLimitOf(a.Header), Err: publicError(ctx, a.Err),
	}
}

// RateLimit is what a response's X-RateLimit headers say of the caller's current window.
type RateLimit struct {
	Limit, Remaining int           // Counts of calls. One that the response leaves out is -1.
	Reset            time.Duration // The time until the window ends, or 0 if the response leaves it out.
}

func rateLimitOf(header http.Header) *RateLimit {
	count := func(name string) int {
		if n, err := strconv.ParseUint(header.Get("X-Ratelimit-"+name), 10, 31); err == nil {
			return int(n)
		}
		return -1
	}
	limit, remaining, reset := count("Limit"), count("Remaining"), count("Reset")
	if max(limit, remaining, reset) < 0 {
		return nil
	}
	return &RateLimit{limit, remaining, transport.Seconds(float64(reset))}
}

// Wait describes a wait between two requests.
type Wait struct {
	Reason      WaitReason
	Duration    time.Duration
	OperationID string // The long build that is polled, if any.
}

// WaitReason says what a [Wait] is for.
type WaitReason string

// The reasons for a [Wait].
const (
	WaitRetry    WaitReason = "retry"    // A request failed, and will be sent again.
	WaitPoll     WaitReason = "poll"     // A long build is not done.
	WaitAnalysis WaitReason = "analysis" // An analysis is waiting for its datasets.
)

// observe is told of each HTTP request.
func (c *call) observe(ctx context.Context, a transport.Attempt) {
	if !a.Storage {
		c.warnOfHeaders(a.Request, a.Header)
	}
	if c.hooks.Request != nil {
		c.hooks.Request(ctx, exchangeOf(ctx, a))
	}
}

func (c *Client) announceRetry(ctx context.Context, wait time.Duration) {
	c.announce(ctx, Wait{Reason: WaitRetry, Duration: wait})
}

func (c *Client) announce(ctx context.Context, w Wait) {
	if c.hooks.Wait != nil {
		c.hooks.Wait(ctx, w)
	}
	switch {
	case w.Reason == WaitRetry && c.hooks.Retry != nil:
		c.hooks.Retry(w.Duration)
	case w.Reason == WaitPoll && c.hooks.Poll != nil:
		c.hooks.Poll(w.OperationID, w.Duration)
	}
}

// pause waits for the server's work. The wait is held between 1 and 60 seconds, whatever the server asked for.
func (c *Client) pause(ctx context.Context, w Wait) error {
	w.Duration = pollWait(w.Duration)
	c.transport.Logger.DebugContext(ctx, "dfo: "+string(w.Reason), "operation_id", c.transport.Redact(w.OperationID), "wait", w.Duration)
	c.announce(ctx, w)
	return publicError(ctx, c.transport.Sleep(ctx, w.Duration))
}

func pollWait(asked time.Duration) time.Duration {
	return min(max(asked, time.Second), transport.MaxWait)
}
