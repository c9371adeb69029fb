package transport

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"mime"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

const (
	// TraceHeader names a response in the server's logs.
	TraceHeader = "X-Dfo-Trace-Id"
	// JSONType is the media type of JSON.
	JSONType = "application/json"
	// Regenerate ends the message about a response that this SDK cannot read.
	Regenerate = "; regenerate the SDK, or report the trace id"

	problemType = "application/problem+json"
)

// Failure is a refusal by the server, or a request that got no usable response.
// It holds neither the key nor the query of a signed URL.
type Failure struct {
	Code      codes.Code
	Message   string
	Retryable bool
	Cause     error

	// These describe the response, if there was one.
	Status  int
	Header  http.Header
	TraceID string

	Refused    bool                 // The server refused the request, so Code is the server's.
	Problem    *wire.ProblemDetails // The refusal's document, if it had one.
	RetryAfter time.Duration
	Paced      bool // The server sent Retry-After, which may be zero.
}

func (f *Failure) Error() string { return f.Message }

func fail(code codes.Code, message string, cause error) *Failure {
	if cause != nil {
		message += ": " + cause.Error()
	}
	return &Failure{Code: code, Message: message, Retryable: code.Retryable(0), Cause: cause}
}

func failf(code codes.Code, format string, args ...any) *Failure {
	return fail(code, fmt.Sprintf(format, args...), nil)
}

// describe marks the failure as one that is about a response.
func (f *Failure) describe(resp *rest.Response, key string) *Failure {
	f.Status, f.Header, f.TraceID = resp.Status, resp.Header, redact(TraceID(resp), key)
	return f
}

// WorthRetrying reports whether the client may try again by itself.
func (f *Failure) WorthRetrying() bool {
	return f.Retryable && f.RetryAfter <= MaxWait && f.Status != http.StatusUnauthorized
}

func (f *Failure) notConnected() bool {
	op, ok := errors.AsType[*net.OpError](f.Cause)
	return ok && op.Op == "dial"
}

// notCarriedOut reports whether the failure shows that the server did not act on the request.
func (f *Failure) notCarriedOut() bool {
	return f.notConnected() || f.Status == http.StatusTooManyRequests
}

// cutOff reports whether a gateway or the client stopped waiting for the server's work.
func (f *Failure) cutOff() bool {
	return f.Status == http.StatusGatewayTimeout || f.Code == codes.DeadlineExceeded && !f.Refused && !f.notConnected()
}

// ErrInterrupted is the error of a request whose context has ended.
var ErrInterrupted = errors.New("interrupted")

// refusal reads a response whose status is 400 or more.
func refusal(resp *rest.Response, key string, now time.Time) *Failure {
	var document []byte
	if media := mediaType(resp.Header); media == JSONType || media == problemType {
		document = resp.Body
	}
	f := refusalOf(readProblem(document, key), resp.Status, resp.Header, key)
	f.RetryAfter, f.Paced = RetryAfter(resp.Header, now)
	return f
}

// Refusal reads a problem document that came inside a successful response with these headers.
func (t *Transport) Refusal(document []byte, header http.Header) *Failure {
	key := *t.key.Load()
	return refusalOf(readProblem(document, key), StatusIn(document), header, key)
}

// StatusIn returns the error status that a problem document states, or else 500.
func StatusIn(document []byte) int {
	if status := readProblem(document, "").GetStatus(); status >= 400 && status <= 599 {
		return int(status)
	}
	return http.StatusInternalServerError
}

// readProblem returns nil unless the document is a JSON object.
func readProblem(document []byte, key string) *wire.ProblemDetails {
	var problem wire.ProblemDetails
	if codec.Unmarshal(redactDocument(document, key), &problem) != nil {
		return nil
	}
	return &problem
}

// refusalOf applies the contract's refusal rules. The problem is nil when there was no document.
func refusalOf(problem *wire.ProblemDetails, status int, header http.Header, key string) *Failure {
	detail := Line(cmp.Or(problem.GetDetail(), problem.GetTitle(), http.StatusText(status)), MaxMessage/2)
	f := &Failure{
		Code:      cmp.Or(codes.Code(problem.GetCode()), codes.RefusalWithoutCode),
		Message:   fmt.Sprintf("the server answered %d: %s", status, strings.TrimSuffix(detail, ".")),
		Retryable: codes.StatusRetryable(status),
		Status:    status,
		Header:    header,
		TraceID:   cmp.Or(problem.GetTraceID(), redact(header.Get(TraceHeader), key)),
		Refused:   true,
		Problem:   problem,
	}
	if action, _ := f.Code.Action(); action == codes.ActionWaitForReset {
		f.Retryable = false
	} else if problem != nil && codec.StateOf(problem, &problem.Retryable) == codec.Present {
		f.Retryable = problem.GetRetryable()
	}
	return f
}

// TraceID returns the trace_id at the top of a response's body, or else its header's.
func TraceID(resp *rest.Response) string {
	var id string
	err := jx.DecodeBytes(resp.Body).ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		if string(name) != "trace_id" || d.Next() != jx.String {
			return d.Skip()
		}
		id, err = d.Str()
		return err
	})
	if err != nil || id == "" {
		return resp.Header.Get(TraceHeader)
	}
	return id
}

func mediaType(header http.Header) string {
	media, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return media
}

var decimal = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

// RetryAfter reads the Retry-After header, in seconds or as a date.
func RetryAfter(header http.Header, now time.Time) (wait time.Duration, ok bool) {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if decimal.MatchString(value) {
		seconds, _ := strconv.ParseFloat(value, 64) // Too large a number reads as infinity.
		return Seconds(seconds), true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	return max(date.Sub(now), 0), true
}

// Seconds converts a server's number of seconds. A negative one gives zero, and a huge one does not overflow.
func Seconds(seconds float64) time.Duration {
	return time.Duration(math.Round(min(max(seconds, 0), math.MaxInt32) * float64(time.Second)))
}
