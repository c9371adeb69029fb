package dfo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
	"github.com/dfogen/dfogen/runtime/dfo/internal/transport"
)

// The classes of an [Error], for [errors.Is].
const (
	ErrInvalidRequest     = codes.ClassInvalidRequest     // Change the request.
	ErrNotFound           = codes.ClassNotFound           // Check the id.
	ErrIncompleteAnswer   = codes.ClassIncompleteAnswer   // Settle the error's Gaps, or fetch with Partial.
	ErrDeclined           = codes.ClassDeclined           // Ask a question about data.
	ErrVersionUnavailable = codes.ClassVersionUnavailable // Take the error's NewestVersion.
	ErrAuthentication     = codes.ClassAuthentication     // Give a valid key.
	ErrPermissionDenied   = codes.ClassPermissionDenied   // The key or a licence does not allow the call.
	ErrRateLimit          = codes.ClassRateLimit          // Wait, then try again.
	ErrQuotaExceeded      = codes.ClassQuotaExceeded      // Wait for the quota's reset, which is the error's RetryAfter.
	ErrServer             = codes.ClassServer             // Report the trace id.
	ErrContract           = codes.ClassContract           // The server answered what this SDK cannot read.
	ErrNetwork            = codes.ClassNetwork            // No whole response arrived.
	ErrTimeout            = codes.ClassTimeout            // It also matches context.DeadlineExceeded.

	// ErrFormat is the class of a stored ref, record or file that breaks its format.
	// Such an error matches ErrInvalidRequest too, and has only that class if the contract lists no format codes.
	ErrFormat codes.Class = "FormatError"
)

// The classes of a [Warning]. A [Strict] fetch returns the last three as errors,
// and those match ErrWarning too.
const (
	ErrWarning              = codes.ClassWarning
	ErrDeprecationWarning   = codes.ClassDeprecationWarning
	ErrSearchWarning        = codes.ClassSearchWarning        // The readings differ from the question.
	ErrDataWarning          = codes.ClassDataWarning          // The data falls short of the reading.
	ErrSeriesLeftOutWarning = codes.ClassSeriesLeftOutWarning // An analysis dropped series.
)

// Client codes that not every revision of the contract lists. See [NewError].
const (
	codeFormatInvalid    codes.Code = "format_invalid"
	codeMatchUnresolved  codes.Code = "match_unresolved"
	codeRefUnavailable   codes.Code = "ref_unavailable"
	codeVersionNotPinned codes.Code = "version_not_pinned"
)

// Error is a refusal by the server, or a fault that the client found itself.
type Error struct {
	Class      codes.Class
	Code       codes.Code // It is empty only for a search warning that differs in several ways.
	Message    string
	Status     int           // The status of the response that the error is about, or 0.
	TraceID    string        // It finds that response in the server's logs.
	Retryable  bool          // A later call may succeed. The client has made the retries that it could.
	RetryAfter time.Duration // The wait that the server asked for.
	RateLimit  *RateLimit    // It is nil unless the response had rate-limit headers.
	Pointer    string        // The JSON pointer of the value at fault.

	Problem       *wire.ProblemDetails // A refusal's document, if it had one.
	Gaps          []Gap                // The gaps of an incomplete answer.
	Candidates    []Entity             // What a name that did not resolve may stand for.
	NewestVersion string               // The version to take in place of an unavailable one, if there is one.
	OperationID   string               // The long build that the call was waiting for.
	HeldUntil     string               // The last day on which the server surely has a version that is not pinned.

	paced, worthRetrying bool // See [transport.Failure].
	cause                error
}

// NewError returns the error of a client code, with that code's class and
// retryability. The cause may be nil. A code that the contract does not list becomes invalid_argument.
func NewError(code codes.Code, message string, cause error) *Error {
	code = listedOr(code, codes.InvalidArgument)
	class, _ := code.Class()
	if cause != nil {
		message += ": " + cause.Error()
	}
	return &Error{Class: class, Code: code, Message: message, Retryable: code.Retryable(0), cause: cause}
}

// listedOr returns code if the contract gives it a class, and otherwise the fallback.
func listedOr(code, fallback codes.Code) codes.Code {
	if _, listed := code.Class(); listed {
		return code
	}
	return fallback
}

func errorf(code codes.Code, format string, args ...any) *Error {
	return NewError(code, fmt.Sprintf(format, args...), nil)
}

// Error returns the message, then the code and the trace id in brackets.
func (e *Error) Error() string {
	tag := cmp.Or(string(e.Code), string(e.Class))
	if e.TraceID != "" {
		tag += " trace=" + e.TraceID
	}
	return "dfo: " + line(e.Message) + " [" + phrase(tag) + "]"
}

// line and phrase make a long and a short text from a server safe to print.
func line(text string) string   { return transport.Line(text, transport.MaxMessage) }
func phrase(text string) string { return transport.Line(text, transport.MaxQuoted) }

// printed is the String of a value that holds raw JSON, which package fmt would show as a list of bytes.
func printed(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

// Is matches the error's class.
func (e *Error) Is(target error) bool {
	switch target {
	case ErrWarning:
		return strings.HasSuffix(string(e.Class), "Warning")
	case context.DeadlineExceeded:
		return e.Class == ErrTimeout
	}
	return target == error(e.Class) || target == error(ErrInvalidRequest) && e.Class == ErrFormat
}

// Unwrap returns the error of the network or of a callback, if one was the cause.
func (e *Error) Unwrap() error { return e.cause }

// location is where in a response a value was found. It is zero for a value from the cache.
type location struct {
	*rest.Response
	pointer string
}

// member returns the location of a property of the object at l.
func (l location) member(name string) location { return location{l.Response, l.pointer + "/" + name} }

// violation reports a value below l that the client cannot act on.
func (l location) violation(pointer, problem string) *Error {
	return violation(l.pointer+pointer, problem).describing(l)
}

// describing marks the error as one that is about a response.
func (e *Error) describing(at location) *Error {
	if at.Response != nil {
		e.Status, e.TraceID, e.RateLimit = at.Status, transport.TraceID(at.Response), rateLimitOf(at.Header)
	}
	return e
}

// violation reports a value in a response that the client cannot act on.
func violation(pointer, problem string) *Error {
	e := errorf(codes.ContractViolation, "the response breaks the contract: %s %s"+transport.Regenerate, pointer, problem)
	e.Pointer = pointer
	return e
}

// publicError gives an error of the internal packages the form that callers see.
func publicError(ctx context.Context, err error) error {
	switch internal := err.(type) { //nolint:errorlint // An Error that wraps one of these is already public.
	case *transport.Failure:
		return errorOf(internal)
	case *settings.Error:
		return NewError(internal.Code, internal.Message, nil)
	}
	if errors.Is(err, transport.ErrInterrupted) {
		return interrupted(ctx)
	}
	return err
}

func errorOf(f *transport.Failure) *Error {
	e := &Error{
		Code: f.Code, Message: f.Message, Status: f.Status, TraceID: f.TraceID, Retryable: f.Retryable, RetryAfter: f.RetryAfter,
		RateLimit: rateLimitOf(f.Header), Pointer: f.Problem.GetPointer(), Problem: f.Problem,
		paced: f.Paced, worthRetrying: f.WorthRetrying(), cause: f.Cause,
	}
	if e.Class, _ = f.Code.Class(); f.Refused {
		e.Class = codes.RefusalClass(f.Code, f.Status)
		e.Message += "; " + cmp.Or(nextSteps[e.Class], "if it goes on, report the trace id")
	}
	return e
}

// nextSteps says what a caller can do about a refusal of each class.
var nextSteps = map[codes.Class]string{
	ErrInvalidRequest:     "change the request",
	ErrNotFound:           "check the id",
	ErrIncompleteAnswer:   "ask the question another way",
	ErrVersionUnavailable: "fetch the spec for its newest version",
	ErrAuthentication:     "give a valid key with WithAPIKey or DFO_API_KEY",
	ErrPermissionDenied:   "trying again will not help without the permission",
	ErrRateLimit:          "wait, then try again",
	ErrTimeout:            "wait, then try again",
	ErrQuotaExceeded:      "wait for the quota to reset",
	ErrContract:           "regenerate the SDK from a newer contract",
}

// interrupted is the error of a call whose context has ended.
func interrupted(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errorf(codes.DeadlineExceeded, "the deadline passed before the call finished; try again, or give the context a later one")
	}
	// An errgroup's cause is the Error of another call, which must not pass for this call's.
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) && !errors.As(cause, new(*Error)) {
		return fmt.Errorf("dfo: %w: %w", context.Canceled, cause)
	}
	return fmt.Errorf("dfo: %w", context.Canceled)
}

// hasCode reports whether err is an [Error] with one of the codes.
func hasCode(err error, wanted ...codes.Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(wanted, e.Code)
}

// Warning is something to know about a result. It is listed on that result and
// given to the client's warning handler.
type Warning struct {
	Class   codes.Class `json:"class"`
	Code    codes.Code  `json:"code,omitempty"` // It is empty only for a search warning that differs in several ways.
	Message string      `json:"message"`
}

// String returns the message on one line, then the code in brackets.
func (w Warning) String() string {
	if w.Code == "" {
		return line(w.Message)
	}
	return line(w.Message) + " [" + phrase(string(w.Code)) + "]"
}

func warningf(code codes.Code, format string, args ...any) Warning {
	class, _ := code.Class()
	return Warning{Class: class, Code: code, Message: fmt.Sprintf(format, args...)}
}

// raised is the error that a strict fetch returns in place of the warning.
func (w Warning) raised() *Error {
	return &Error{Class: w.Class, Code: w.Code, Message: w.Message + "; fetch without Strict to accept this"}
}

// warn lists a warning on the call's result, and gives it to the handler.
func (c *call) warn(w Warning) {
	w.Code, w.Message = codes.Code(c.transport.Redact(string(w.Code))), c.transport.Redact(w.Message)
	c.warnings = append(c.warnings, w)
	c.deliver(w)
}

func (c *Client) deliver(w Warning) {
	if c.onWarning != nil {
		c.onWarning(w)
	} else {
		c.logWarning(line(w.Message), "class", string(w.Class), "code", phrase(string(w.Code)))
	}
}

// logWarning is heard even without [WithLogger].
func (c *Client) logWarning(message string, attrs ...any) {
	cmp.Or(c.logger, slog.Default()).Warn("dfo: "+message, attrs...)
}

// warnOfHeaders issues the warnings of an API response, each distinct one once.
func (c *call) warnOfHeaders(req *rest.Request, header http.Header) {
	if header["Deprecation"] != nil || header["Sunset"] != nil {
		dates := fmt.Sprintf("Deprecation %q, Sunset %q", header.Get("Deprecation"), header.Get("Sunset"))
		if c.issued.add(codes.RouteDeprecated, dates) {
			c.warn(warningf(codes.RouteDeprecated, "%s %s is deprecated (%s); regenerate the SDK", req.Method, cmp.Or(req.Route, req.Path), line(dates)))
		}
	}
	for _, message := range header["X-Dfo-Warning"] {
		if message != "" && c.issued.add(codes.ServerWarning, message) {
			c.warn(warningf(codes.ServerWarning, "%s", line(c.transport.Redact(message))))
		}
	}
}

// issuedWarnings remembers the warnings that are issued only once.
type issuedWarnings struct {
	mu   sync.Mutex
	seen map[[sha256.Size]byte]bool
}

var issuedInProcess issuedWarnings

// maxIssued bounds the memory that a server with endless new messages can take.
const maxIssued = 10_000

// add reports whether the warning is new.
func (i *issuedWarnings) add(code codes.Code, text string) bool {
	key := sha256.Sum256([]byte(string(code) + " " + text))
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.seen[key] {
		return false
	}
	if i.seen == nil || len(i.seen) == maxIssued {
		i.seen = map[[sha256.Size]byte]bool{}
	}
	i.seen[key] = true
	return true
}
