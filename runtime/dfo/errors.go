package dfo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
)

// The classes of an [Error], for [errors.Is].
const (
	ErrInvalidRequest     = codes.ClassInvalidRequest     // change the request
	ErrNotFound           = codes.ClassNotFound           // check the id
	ErrIncompleteAnswer   = codes.ClassIncompleteAnswer   // settle the error's Gaps, or fetch with Partial
	ErrDeclined           = codes.ClassDeclined           // ask a question about data
	ErrVersionUnavailable = codes.ClassVersionUnavailable // take the error's NewestVersion
	ErrAuthentication     = codes.ClassAuthentication     // give a valid key
	ErrPermissionDenied   = codes.ClassPermissionDenied   // the key does not allow the call
	ErrRateLimit          = codes.ClassRateLimit          // wait, then try again
	ErrQuotaExceeded      = codes.ClassQuotaExceeded      // wait for the quota's reset, the error's RetryAfter
	ErrServer             = codes.ClassServer             // report the trace id
	ErrContract           = codes.ClassContract           // the server answered what this SDK cannot read
	ErrNetwork            = codes.ClassNetwork            // no whole response arrived
	ErrTimeout            = codes.ClassTimeout            // also matches context.DeadlineExceeded
)

// The classes of a [Warning]. A [Strict] fetch returns the last three as errors,
// and those match ErrWarning too.
const (
	ErrWarning              = codes.ClassWarning
	ErrDeprecationWarning   = codes.ClassDeprecationWarning
	ErrSearchWarning        = codes.ClassSearchWarning        // the readings differ from the question
	ErrDataWarning          = codes.ClassDataWarning          // the data falls short of the reading
	ErrSeriesLeftOutWarning = codes.ClassSeriesLeftOutWarning // a derived frame dropped series
)

// Error is a refusal by the server, or a fault that the client found itself.
type Error struct {
	Class      codes.Class
	Code       codes.Code // empty only for a search warning that differs in several ways
	Message    string
	Status     int           // of the response that it describes, or 0
	TraceID    string        // finds that response in the server's logs
	Retryable  bool          // a later call may succeed; the client's own retries are spent
	RetryAfter time.Duration // the wait that the server asked for
	Pointer    string        // the JSON pointer of the member at fault

	Problem       *wire.ProblemDetails // a refusal's document, if it had one
	Gaps          []Gap                // of an incomplete answer
	NewestVersion string               // of an unavailable version: the one to take, if any
	OperationID   string               // of the long build that the call was waiting for

	paced bool // the server sent Retry-After, which may be zero
	cause error
}

// NewError returns the error of a client code, with that code's class and
// retryability. cause may be nil.
func NewError(code codes.Code, message string, cause error) *Error {
	class, _ := code.Class()
	if cause != nil {
		message += ": " + cause.Error()
	}
	return &Error{Class: class, Code: code, Message: message, Retryable: code.Retryable(0), cause: cause}
}

func errorf(code codes.Code, format string, args ...any) *Error {
	return NewError(code, fmt.Sprintf(format, args...), nil)
}

// Error returns the message, then the code and the trace id in brackets.
func (e *Error) Error() string {
	tag := string(e.Code)
	if tag == "" {
		tag = string(e.Class)
	}
	if e.TraceID != "" {
		tag += " trace=" + e.TraceID
	}
	return "dfo: " + oneLine(e.Message, maxMessage) + " [" + oneLine(tag, maxQuoted) + "]"
}

// Is matches the error's class.
func (e *Error) Is(target error) bool {
	switch target {
	case ErrWarning:
		return strings.HasSuffix(string(e.Class), "Warning")
	case context.DeadlineExceeded:
		return e.Class == ErrTimeout
	}
	return target == error(e.Class)
}

// Unwrap returns the error of the network or of a callback, if one was the cause.
func (e *Error) Unwrap() error { return e.cause }

// describing marks the error as one that describes a response.
func (e *Error) describing(resp *rest.Response) *Error {
	e.Status, e.TraceID = resp.Status, traceID(resp)
	return e
}

const regenerate = "; regenerate the SDK, or report the trace id"

// violation reports a member of a response that the client cannot act on.
func violation(pointer, problem string) *Error {
	e := errorf(codes.ContractViolation, "the response breaks the contract: %s %s"+regenerate, pointer, problem)
	e.Pointer = pointer
	return e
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

// settingError gives a broken setting the class of its code.
func settingError(err error) error {
	if broken, ok := errors.AsType[*settings.Error](err); ok {
		return NewError(broken.Code, broken.Message, nil)
	}
	return err
}

// hasCode reports whether err is an [Error] with one of the codes.
func hasCode(err error, wanted ...codes.Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(wanted, e.Code)
}
