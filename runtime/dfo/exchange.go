package dfo

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

// The most bytes of a body that are read, after decompression.
const (
	maxBodyBytes   = 16 << 20
	smallFileBytes = 64 << 20
	maxFileBytes   = 1 << 30 // four times the largest file that the server writes
)

// reading says how the body of a 200 is read, when that is not simply whole.
type reading struct {
	file    bool        // a download: it may be large, and slow as long as it never stalls
	size    int64       // of the file, if known
	onBytes func(int64) // told how much of the file has arrived
	onEvent func(Event) // a search that may be streamed
}

// exchange is one HTTP request, and the limits on its response.
type exchange struct {
	method, url string
	header      http.Header // nil for the bare request to storage
	body        []byte
	key         string        // removed from whatever may be printed
	timeout     time.Duration // none unless positive
	reading
}

var (
	errTimedOut = errors.New("timed out")
	errStalled  = errors.New("stalled")
	errTooLarge = errors.New("too large")
)

// exchange makes one request and reads its response, whatever the status.
func (c *call) exchange(ctx context.Context, x *exchange) (*rest.Response, error) {
	if ctx.Err() != nil {
		return nil, interrupted(ctx)
	}
	watched, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	req, err := http.NewRequestWithContext(watched, x.method, x.url, bytes.NewReader(x.body))
	if err != nil {
		return nil, NewError(codes.InvalidArgument, "the request cannot be sent", x.printable(err))
	}
	start := time.Now()
	resp, err := c.roundTrip(req, x, abort)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = interrupted(ctx)
	default:
		err = c.failure(x, req.URL.Host, cmp.Or(context.Cause(watched), err))
	}
	c.logExchange(ctx, req, resp, err, time.Since(start))
	if e, ok := errors.AsType[*Error](err); ok && e.Code == codes.ResponseTooLarge && x.header != nil {
		return nil, e.describing(resp)
	}
	if err != nil {
		return nil, err
	}
	return resp, nil
}

// roundTrip returns the status and the headers even when the body fails.
func (c *call) roundTrip(req *http.Request, x *exchange, abort context.CancelCauseFunc) (*rest.Response, error) {
	client, dog := &c.storageHTTP, newWatchdog(c.timeouts.Stall, errStalled, abort)
	if x.header != nil {
		req.Header = x.header
		client, dog = &c.apiHTTP, newWatchdog(x.timeout, errTimedOut, abort)
	}
	dog.arm()
	defer dog.disarm()
	raw, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer raw.Body.Close()
	resp := &rest.Response{Status: raw.StatusCode, Header: raw.Header}
	if x.header != nil {
		redactHeader(resp.Header, x.key)
		c.warnOfHeaders(resp.Header)
	} else if resp.Status != http.StatusOK {
		return resp, nil
	}

	body, limit := io.Reader(raw.Body), int64(maxBodyBytes)
	download := x.file && resp.Status == http.StatusOK
	if download {
		dog.disarm()
		body = &flowing{r: body, dog: newWatchdog(c.timeouts.Stall, errStalled, abort), onBytes: x.onBytes}
		limit = fileLimit(x.size)
	}
	// net/http leaves this to whoever set Accept-Encoding, which a caller may have.
	if strings.EqualFold(raw.Header.Get("Content-Encoding"), "gzip") && raw.ContentLength != 0 && x.method != http.MethodHead {
		if body, err = gzip.NewReader(body); err != nil {
			return resp, err
		}
		raw.Header.Del("Content-Encoding")
		raw.ContentLength = -1
	}
	switch {
	case x.method == http.MethodHead:
	case x.onEvent != nil && resp.Status == http.StatusOK && mediaType(resp.Header) == eventStreamType:
		err = readSearchEvents(body, resp, x.key, x.onEvent)
	default:
		resp.Body, err = readBounded(body, raw.ContentLength, x.size, limit)
	}
	if !download {
		resp.Body = redact(resp.Body, x.key)
	}
	return resp, err
}

// fileLimit holds a download to the size that its manifest states, if that is not small.
func fileLimit(size int64) int64 {
	if size <= 0 {
		return maxFileBytes
	}
	return min(max(size, smallFileBytes), maxFileBytes)
}

// readBounded reads a body whose declared length is negative when unknown. That
// may be a lie, so it sizes the buffer only when it is small or was expected.
func readBounded(r io.Reader, declared, expected, limit int64) (body []byte, err error) {
	r = io.LimitReader(r, limit+1)
	switch {
	case declared > limit:
		return nil, errTooLarge
	case declared >= 0 && declared <= max(expected, 1<<20):
		buffer := bytes.NewBuffer(make([]byte, 0, declared+bytes.MinRead))
		_, err = buffer.ReadFrom(r)
		body = buffer.Bytes()
	default:
		body, err = io.ReadAll(r)
	}
	if int64(len(body)) > limit {
		return nil, errTooLarge
	}
	return body, err
}

// failure gives its code to an exchange that ended without a whole response.
func (c *call) failure(x *exchange, host string, err error) *Error {
	netErr, isNet := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errTooLarge):
		return errorf(codes.ResponseTooLarge, "the response from %s is larger than the client reads; ask for less, or report it", host)
	case errors.Is(err, errStalled):
		return errorf(codes.NetworkError, "the download from %s delivered nothing for %v; try again", host, c.timeouts.Stall)
	case errors.Is(err, errTimedOut):
		return errorf(codes.DeadlineExceeded, "%s did not answer within %v; try again, or allow more with WithTimeouts", host, x.timeout)
	case isNet && netErr.Timeout():
		return NewError(codes.DeadlineExceeded, "try again, as the request to "+host+" timed out", x.printable(err))
	}
	return NewError(codes.NetworkError, "check the connection and try again, as the request to "+host+" failed", x.printable(err))
}

func (c *call) logExchange(ctx context.Context, req *http.Request, resp *rest.Response, err error, took time.Duration) {
	if !c.logger.Enabled(ctx, slog.LevelDebug) {
		return
	}
	attrs := []any{"method", req.Method, "host", req.URL.Host, "path", oneLine(req.URL.EscapedPath(), maxQuoted), "took", took}
	if resp != nil {
		attrs = append(attrs, "status", resp.Status, "bytes", len(resp.Body), "trace_id", oneLine(resp.Header.Get(traceHeader), maxQuoted))
	}
	if err != nil {
		attrs = append(attrs, "error", err.Error())
	}
	c.logger.DebugContext(ctx, "dfo: request", attrs...)
}
