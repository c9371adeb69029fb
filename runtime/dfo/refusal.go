package dfo

import (
	"cmp"
	"fmt"
	"math"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

const (
	traceHeader = "X-Dfo-Trace-Id"
	jsonType    = "application/json"
	problemType = "application/problem+json"
)

// refusal reads a response whose status is 400 or more.
func refusal(resp *rest.Response, now time.Time) *Error {
	var document []byte
	if media := mediaType(resp.Header); media == jsonType || media == problemType {
		document = resp.Body
	}
	e := problemError(readProblem(document), resp.Status, resp.Header)
	e.RetryAfter, e.paced = retryAfter(resp.Header, now)
	return e
}

// readProblem returns nil unless document is a JSON object.
func readProblem(document []byte) *wire.ProblemDetails {
	var problem wire.ProblemDetails
	if codec.Unmarshal(redactSignatures(document), &problem) != nil {
		return nil
	}
	return &problem
}

// statusOf gives the status of a problem document that came inside a successful response.
func statusOf(problem *wire.ProblemDetails) int {
	if problem == nil || problem.Status < 400 || problem.Status > 599 {
		return http.StatusInternalServerError
	}
	return int(problem.Status)
}

// problemError applies the refusal rules. problem is nil when there was no document.
func problemError(problem *wire.ProblemDetails, status int, header http.Header) *Error {
	read := cmp.Or(problem, new(wire.ProblemDetails))
	e := &Error{
		Code:      cmp.Or(codes.Code(read.Code), codes.RefusalWithoutCode),
		Status:    status,
		TraceID:   cmp.Or(read.TraceID, header.Get(traceHeader)),
		Retryable: codes.StatusRetryable(status),
		Pointer:   read.Pointer.Value(),
		Problem:   problem,
	}
	e.Class = codes.RefusalClass(e.Code, status)
	if action, _ := e.Code.Action(); action == codes.ActionWaitForReset {
		e.Retryable = false
	} else if problem != nil && present(problem, &problem.Retryable) {
		e.Retryable = problem.Retryable
	}
	detail := oneLine(cmp.Or(read.Detail, read.Title, http.StatusText(status)), maxMessage/2)
	e.Message = fmt.Sprintf("the server answered %d: %s; %s", status, strings.TrimSuffix(detail, "."), nextStep(e.Class))
	return e
}

func nextStep(class codes.Class) string {
	switch class {
	case ErrInvalidRequest:
		return "change the request"
	case ErrNotFound:
		return "check the id"
	case ErrIncompleteAnswer:
		return "ask the question another way"
	case ErrVersionUnavailable:
		return "fetch the spec for its newest version"
	case ErrAuthentication:
		return "give a valid key with WithAPIKey or DFO_API_KEY"
	case ErrPermissionDenied:
		return "trying again will not help without the permission"
	case ErrRateLimit, ErrTimeout:
		return "wait, then try again"
	case ErrQuotaExceeded:
		return "wait for the quota to reset"
	case ErrContract:
		return "regenerate the SDK from a newer contract"
	}
	return "if it goes on, report the trace id"
}

// traceID is a body's own trace_id, else the header's.
func traceID(resp *rest.Response) string {
	var body struct{ Extra codec.Extra }
	_ = codec.Unmarshal(resp.Body, &body) // any other body holds none
	return cmp.Or(textOf(body.Extra.Get("trace_id")), resp.Header.Get(traceHeader))
}

func mediaType(header http.Header) string {
	media, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return media
}

var decimal = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

// retryAfter reads the Retry-After header, in seconds or as a date.
func retryAfter(header http.Header, now time.Time) (wait time.Duration, ok bool) {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if decimal.MatchString(value) {
		seconds, _ := strconv.ParseFloat(value, 64) // too large a number reads as infinity
		return time.Duration(math.Round(min(seconds, math.MaxInt32) * float64(time.Second))), true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	return max(date.Sub(now), 0), true
}
