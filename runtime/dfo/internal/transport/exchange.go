package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

// Attempt describes one HTTP request and, once it is over, its outcome.
type Attempt struct {
	Request *rest.Request
	Number  int  // It counts from 1.
	Storage bool // The request fetched a signed URL, and not a route of the API.

	Status   int
	Header   http.Header
	TraceID  string
	Duration time.Duration
	Err      error
}

type attemptKey struct{}

// AttemptFrom returns the attempt that an HTTP request with this context belongs to.
func AttemptFrom(ctx context.Context) (Attempt, bool) {
	attempt, ok := ctx.Value(attemptKey{}).(Attempt)
	return attempt, ok
}

// exchange is a request on its way, which may be attempted several times.
type exchange struct {
	Policy
	req      *rest.Request
	url, key string
	storage  bool // The request carries no header and no key.
	attempts int
}

var (
	errTimedOut = errors.New("timed out")
	errStalled  = errors.New("stalled")
	errTooLarge = errors.New("too large")
)

// exchange makes one attempt. A refusal by the API is its error.
func (t *Transport) exchange(ctx context.Context, x *exchange) (*rest.Response, error) {
	if ctx.Err() != nil {
		return nil, ErrInterrupted
	}
	x.attempts++
	attempt := Attempt{Request: x.req, Number: x.attempts, Storage: x.storage}
	watched, abort := context.WithCancelCause(context.WithValue(ctx, attemptKey{}, attempt))
	defer abort(nil)
	req, err := http.NewRequestWithContext(watched, x.req.Method, x.url, bytes.NewReader(x.req.Body))
	if err != nil {
		return nil, fail(codes.InvalidArgument, "the request cannot be sent", printable(err, x.key))
	}
	// net/http exempts "localhost" from a proxy only in lower case, and a caller's transport may wrap its own.
	req.URL.Host = strings.ToLower(req.URL.Host)
	if !x.storage {
		if req.Header, err = t.header(ctx, x); err != nil {
			return nil, err
		}
	}

	start := time.Now()
	resp, err := t.roundTrip(req, x, abort)
	switch {
	case err != nil && ctx.Err() != nil:
		err = ErrInterrupted
	case err != nil:
		err = t.broken(x, req.URL.Host, resp, cmp.Or(context.Cause(watched), err))
	case resp.Status >= http.StatusBadRequest && !x.storage:
		err = refusal(resp, x.key, t.Clock.Now())
	}
	attempt.Status, attempt.Header, attempt.Duration, attempt.Err = resp.Status, resp.Header, time.Since(start), err
	attempt.TraceID = redact(resp.Header.Get(TraceHeader), x.key)
	if f, ok := errors.AsType[*Failure](err); ok {
		attempt.TraceID = cmp.Or(f.TraceID, attempt.TraceID)
	}
	t.log(ctx, req, attempt, len(resp.Body))
	x.OnAttempt(ctx, attempt)
	if err != nil {
		return nil, err
	}
	return resp, nil
}

// roundTrip always returns a response. It has the status and the headers if they arrived, even when the body fails.
func (t *Transport) roundTrip(req *http.Request, x *exchange, abort context.CancelCauseFunc) (*rest.Response, error) {
	client, limit, cause := t.api, x.Timeout, errTimedOut
	if x.storage {
		client, limit, cause = t.storage, t.Stall, errStalled
	}
	stop := watch(limit, cause, abort)
	defer stop()
	raw, err := client.Do(req)
	if err != nil {
		return new(rest.Response), err
	}
	defer raw.Body.Close()
	unhideLocation(raw.Header)
	resp := &rest.Response{Status: raw.StatusCode, Header: raw.Header}
	served := resp.Status == http.StatusOK
	switch {
	case req.Method == http.MethodHead || x.storage && !served:
	case served && x.OnEvent != nil && mediaType(resp.Header) == eventStreamType:
		err = readEvents(raw, resp, x.OnEvent, abort)
	case served && (x.fileLimit > 0 || x.req.Binary && mediaType(resp.Header) != JSONType):
		stop() // A file may take any time, as long as it never stalls.
		file := &flowing{r: raw.Body, stall: t.Stall, abort: abort, onBytes: x.OnBytes}
		resp.Body, err = readBody(raw, file, x.Size, cmp.Or(x.fileLimit, maxFileBytes))
	default:
		resp.Body, err = readBody(raw, raw.Body, 0, maxBodyBytes)
	}
	return resp, err
}

// broken gives its code to an attempt that ended without a whole response.
func (t *Transport) broken(x *exchange, host string, resp *rest.Response, err error) *Failure {
	netErr, isNet := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errTooLarge):
		f := failf(codes.ResponseTooLarge, "the response from %s is larger than the client reads; ask for less, or report it", host)
		if !x.storage {
			return f.describe(resp, x.key)
		}
		return f
	case errors.Is(err, errStalled):
		return failf(codes.NetworkError, "the download from %s delivered nothing for %v; try again", host, t.Stall)
	case errors.Is(err, errTimedOut):
		return failf(codes.DeadlineExceeded, "%s did not answer within %v; try again, or allow more with WithTimeouts", host, x.Timeout)
	case isNet && netErr.Timeout():
		return fail(codes.DeadlineExceeded, "try again, as the request to "+host+" timed out", printable(err, x.key))
	}
	return fail(codes.NetworkError, "check the connection and try again, as the request to "+host+" failed", printable(err, x.key))
}

func (t *Transport) log(ctx context.Context, req *http.Request, a Attempt, size int) {
	if !t.Logger.Enabled(ctx, slog.LevelDebug) {
		return
	}
	attrs := []any{"method", req.Method, "host", req.URL.Host, "path", Line(t.Redact(req.URL.EscapedPath()), MaxQuoted), "took", a.Duration}
	if a.Status != 0 {
		attrs = append(attrs, "status", a.Status, "bytes", size, "trace_id", Line(a.TraceID, MaxQuoted))
	}
	if f, ok := errors.AsType[*Failure](a.Err); a.Err != nil && (!ok || !f.Refused) { // A refusal's words are its body's.
		attrs = append(attrs, "error", a.Err.Error())
	}
	t.Logger.DebugContext(ctx, "dfo: request", attrs...)
}
