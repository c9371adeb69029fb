package dfotest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/dfogen/dfogen/out/codes"
)

// TraceID is the trace id of every response of a [Fake].
const TraceID = "00000000000000000000000000000d70"

// Refusal is an error response. A client treats it as it would the real one:
// the code, or else the status, decides the error's class and whether it retries.
type Refusal struct {
	Status     int        // 400 when it is zero
	Code       codes.Code // such as codes.RateLimited; it may be empty
	Detail     string
	RetryAfter time.Duration
}

// Refuse makes a search for the question fail.
func (f *Fake) Refuse(question string, refusal Refusal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.questions[question] = refusal.reply()
}

// RefuseAll makes every request fail, until stop is called.
func (f *Fake) RefuseAll(refusal Refusal) (stop func()) {
	f.outage.Store(&refusal)
	return func() { f.outage.Store(nil) }
}

// invalid is the refusal of a request that the real server would not take. It does not fail the test.
func invalid(format string, args ...any) reply {
	return Refusal{Code: "request_invalid", Detail: fmt.Sprintf(format, args...)}.reply()
}

func (r Refusal) reply() reply {
	status := cmp.Or(r.Status, http.StatusBadRequest)
	problem := object{"status": status, "title": http.StatusText(status), "detail": cmp.Or(r.Detail, http.StatusText(status))}
	if r.Code != "" {
		problem["code"] = r.Code
	}
	return reply{status: status, contentType: "application/problem+json", retryAfter: r.RetryAfter, body: marshal(problem)}
}

// reply is a response, ready to write.
type reply struct {
	status      int
	contentType string
	retryAfter  time.Duration
	freshness   string
	body        []byte
}

func jsonReply(status int, body object) reply {
	return reply{status: status, contentType: "application/json", body: marshal(body)}
}

func fileReply(parquet []byte) reply {
	return reply{status: http.StatusOK, contentType: "application/vnd.apache.parquet", body: parquet}
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", r.contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	w.Header().Set("X-Dfo-Trace-Id", TraceID)
	if r.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(r.retryAfter.Seconds()))))
	}
	if r.freshness != "" {
		w.Header().Set("X-Dfo-Freshness", r.freshness)
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // a client that has gone cannot be told
}

func marshal(value any) []byte {
	data, _ := json.Marshal(value) // this package's objects hold nothing that cannot be encoded
	return data
}
