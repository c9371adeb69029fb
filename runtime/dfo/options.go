package dfo

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"
)

// Option configures [New].
type Option func(*config)

// config holds secrets inside functions only, so that no fmt verb can print them.
type config struct {
	baseURL    *string
	keyFunc    func() (string, error)
	anonymous  bool
	headers    func() []http.Header // later ones win
	headerFunc func(context.Context) (http.Header, error)
	getenv     func(string) string

	httpClient  *http.Client
	maxRetries  int
	timeouts    Timeouts
	concurrency int

	cacheDir   *string // nil leaves it to DFO_CACHE_DIR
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

// WithHTTPClient makes requests with a copy of hc that follows no redirect.
func WithHTTPClient(hc *http.Client) Option { return func(c *config) { c.httpClient = hc } }

// WithMaxRetries sets how often a failed request is sent again. The default is 2.
func WithMaxRetries(n int) Option { return func(c *config) { c.maxRetries = n } }

// Timeouts are the limits that apply besides a context's deadline. A zero field
// keeps its default, and a negative one means no limit.
type Timeouts struct {
	Attempt time.Duration // one request: 30 s
	Build   time.Duration // one request that starts a build: 150 s
	Stall   time.Duration // a download that delivers no byte: 30 s
	Search  time.Duration // a whole search whose context has no deadline: 60 s
	Result  time.Duration // the wait of Operation.Result, if its context has no deadline: 30 min
}

// WithTimeouts changes the limits on time.
func WithTimeouts(t Timeouts) Option { return func(c *config) { c.timeouts = t } }

func (t Timeouts) orDefaults() Timeouts {
	return Timeouts{
		Attempt: cmp.Or(t.Attempt, 30*time.Second),
		Build:   cmp.Or(t.Build, 150*time.Second),
		Stall:   cmp.Or(t.Stall, 30*time.Second),
		Search:  cmp.Or(t.Search, 60*time.Second),
		Result:  cmp.Or(t.Result, 30*time.Minute),
	}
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

// WithOffline sends no request, as DFO_OFFLINE=1 does. [Client.FetchRef] serves
// what the cache holds, and every other call fails with the code offline.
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

// Clock times the waits before retries and polls.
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

// Hooks report what the client waits for, to metrics or a test. Any may be nil,
// and concurrent calls may use them at once.
type Hooks struct {
	Retry    func(wait time.Duration)                     // before the wait for a retry
	Build    func(operationID string)                     // a call starts to wait for a long build
	Poll     func(operationID string, wait time.Duration) // before the wait for a poll
	Resubmit func(operationID string)                     // this operation failed, and its build is posted again
}

// WithHooks sets the hooks.
func WithHooks(hooks Hooks) Option { return func(c *config) { c.hooks = hooks } }
