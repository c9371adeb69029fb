package vectors

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
)

// server stands in for the API, in process. It answers a request with a status and a body.
type server func(*http.Request) (int, []byte)

// RoundTrip implements http.RoundTripper.
func (s server) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := s(r)
	if r.Body != nil {
		_ = r.Body.Close() // it is in memory
	}
	return &http.Response{
		StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Request: r,
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}, nil
}

// refusing returns a server that shows each request to see, and refuses it with this status.
func refusing(status int, see func(*http.Request)) server {
	return func(r *http.Request) (int, []byte) {
		see(r)
		return status, nil
	}
}

// client returns a client of the server that sees only these variables, writes nothing and never waits.
func (s server) client(variables env, options ...dfo.Option) (*dfo.Client, error) {
	return dfo.New(append([]dfo.Option{
		dfo.WithBaseURL("https://dfo.example/api"), dfo.WithHTTPClient(&http.Client{Transport: s}), dfo.WithEnv(variables.get),
		dfo.WithoutCache(), dfo.WithClock(impatient{}), dfo.WithFreshWarnings(), dfo.WithWarningHandler(func(dfo.Warning) {}),
	}, options...)...)
}

// env is the environment of a vector.
type env map[string]string

func (e env) get(name string) string { return e[name] }

// impatient is a clock that skips every wait. It stands in the past, so that each wait fits the deadline.
type impatient struct{}

func (impatient) Now() time.Time { return time.Unix(0, 0) }

func (impatient) Sleep(ctx context.Context, _ time.Duration) error { return ctx.Err() }

// someSpec returns a spec with this identity.
func someSpec(identity []byte) dfo.Spec {
	const id = "spec_00000000000000000000000000000000"
	return dfo.Spec{SpecID: id, Definition: []byte(`{"schema_version":1,"spec_id":"` + id + `","identity":` + string(identity) + `}`)}
}

// codeOf returns the contract's code for an error, or else its text.
func codeOf(err error) string {
	if e, ok := errors.AsType[*dfo.Error](err); ok {
		return string(e.Code)
	} else if e, ok := errors.AsType[*settings.Error](err); ok {
		return string(e.Code)
	}
	return err.Error()
}

// refused gives the expectation of a vector whose input is refused.
func refused(err error) (object, error) { return object{"error": object{"reason": codeOf(err)}}, nil }
