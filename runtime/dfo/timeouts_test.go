package dfo_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// These tests run on synctest's clock, so their times are exact and take none.

func after(d time.Duration, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(d)
		handler(w, r)
	}
}

// trickle sends a byte after each pause, and then stalls if asked to.
func trickle(body string, pause time.Duration, stall bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for i := 0; i < len(body) && http.NewResponseController(w).Flush() == nil; i++ {
			time.Sleep(pause)
			_, _ = w.Write([]byte{body[i]})
		}
		if _ = http.NewResponseController(w).Flush(); stall {
			hang(w, r)
		}
	}
}

func waitingForResult(ctx context.Context, c *dfo.Client) error {
	op, err := c.Mint(ctx, spec(1))
	if err == nil {
		_, err = op.Result(ctx)
	}
	return err
}

func requesting(ctx context.Context, c *dfo.Client) error {
	_, err := c.Request(ctx, "GET", "/other", nil)
	return err
}

func readingHead(ctx context.Context, c *dfo.Client) error {
	_, err := c.API().Datasets.GetDefinition(ctx, specID(1))
	return err
}

func refreshing(ctx context.Context, c *dfo.Client) error {
	_, err := c.Request(ctx, "POST", "/datasets/frames/refresh", []byte("{}"))
	return err
}

func fetchingUnworded(ctx context.Context, c *dfo.Client) error {
	_, err := c.FetchSpec(ctx, dfo.Spec{SpecID: specID(1)})
	return err
}

func TestTimeouts(t *testing.T) {
	const (
		s       = time.Second
		retries = 1500 * time.Millisecond
		other   = "GET /api/other"
	)
	file := string(fileOf(specID(1)))
	slowFile := time.Duration(len(file)) * 29 * s
	done := strings.Replace(running, `"running"`, `"done"`, 1)
	done = strings.TrimSuffix(done, "}") + `,"manifest":` + manifestOf(specID(1), []byte(file)) + "}"
	polled := func(poll http.HandlerFunc) routes { return routes{buildRoute: reply(202, running), pollRoute: poll} }

	for _, c := range []struct {
		name     string
		routes   routes
		call     func(context.Context, *dfo.Client) error
		deadline time.Duration
		timeouts dfo.Timeouts
		code     codes.Code
		took     time.Duration
	}{
		{name: "an attempt", routes: routes{other: hang}, call: requesting, code: codes.DeadlineExceeded, took: 90*s + retries},
		{name: "an attempt's body", routes: routes{other: trickle(file, 7*s, false)}, call: requesting, code: codes.DeadlineExceeded, took: 90*s + retries},
		{name: "a shorter attempt", routes: routes{other: hang}, call: requesting, timeouts: dfo.Timeouts{Attempt: s}, code: codes.DeadlineExceeded, took: 3*s + retries},
		{name: "a slow search", routes: routes{searchRoute: after(59*s, reply(200, answerOf(1)))}, call: searching, took: 59 * s},
		{name: "a whole search", routes: routes{searchRoute: inTurn(after(40*s, reply(503, "")), hang)}, call: searching, code: codes.DeadlineExceeded, took: 60 * s},
		{name: "a search with a later deadline", routes: routes{searchRoute: after(90*s, reply(200, answerOf(1)))}, call: searching, deadline: 100 * s, took: 90 * s},
		{name: "a search with no limit", routes: routes{searchRoute: after(900*s, reply(200, answerOf(1)))}, call: searching, timeouts: dfo.Timeouts{Search: -1}, took: 900 * s},
		{name: "a wait past the deadline", routes: routes{searchRoute: reply(503, "", "Retry-After", "30")}, call: searching, deadline: 5 * s, code: codes.RefusalWithoutCode},
		{name: "a poll's wait past the deadline", routes: polled(reply(429, "", "Retry-After", "45")), call: fetching, deadline: 5 * s, code: codes.RefusalWithoutCode, took: s},
		{name: "a limit on every call", routes: polled(reply(200, running)), call: fetching, timeouts: dfo.Timeouts{Call: 20 * s}, code: codes.DeadlineExceeded, took: 20 * s},
		{name: "a limit that lengthens a search", routes: routes{searchRoute: hang}, call: searching, timeouts: dfo.Timeouts{Call: 90 * s}, code: codes.DeadlineExceeded, took: 90 * s},
		{name: "a limit on a typed call", routes: routes{headRoute: hang}, call: readingHead, timeouts: dfo.Timeouts{Call: 9 * s}, code: codes.DeadlineExceeded, took: 9 * s},
		{name: "a deadline beats that limit", routes: routes{buildRoute: after(50*s, buildAtOnce)}, call: fetching, deadline: 60 * s, timeouts: dfo.Timeouts{Call: s}, took: 50 * s},
		{name: "a slow head", routes: routes{headRoute: after(120*s, reply(200, manifestOf(specID(1), nil)))}, call: readingHead, took: 120 * s},
		{name: "a slow route by its path", routes: routes{"POST /api/datasets/frames/refresh": after(120*s, reply(200, "{}"))}, call: refreshing, took: 120 * s},
		{name: "a sentence that hangs once", routes: routes{searchRoute: inTurn(hang, reply(200, sentenceOf(1)))}, call: fetchingUnworded, deadline: time.Hour, took: 30*s + s/2},
		{name: "polls asked for at once", routes: routes{
			buildRoute: reply(202, strings.Replace(running, `"status"`, `"retry_after_ms":0,"status"`, 1)),
			pollRoute:  inTurn(reply(429, "", "Retry-After", "0"), reply(200, running, "Retry-After", "0"), reply(200, done)),
		}, call: fetching, took: 3 * s},
		{name: "a slow build", routes: routes{buildRoute: after(149*s, buildAtOnce)}, call: fetching, took: 149 * s},
		{name: "a build", routes: routes{buildRoute: hang}, call: fetching, code: codes.DeadlineExceeded, took: 300*s + s/2},
		{name: "a mint", routes: routes{buildRoute: hang}, call: waitingForResult, code: codes.DeadlineExceeded, took: 300*s + s/2},
		{name: "a build within a deadline", routes: routes{buildRoute: hang}, call: fetching, deadline: 60 * s, code: codes.DeadlineExceeded, took: 60 * s},
		{name: "polls that hang", routes: polled(hang), call: fetching, code: codes.DeadlineExceeded, took: (1 + 2 + 4 + 90) * s},
		{name: "one poll that hangs", routes: polled(inTurn(hang, reply(200, done))), call: fetching, took: (1 + 30 + 2) * s},
		{name: "a result", routes: polled(reply(200, running)), call: waitingForResult, code: codes.DeadlineExceeded, took: 1800 * s},
		{name: "a fetch has no limit of its own", routes: polled(reply(200, running)), call: fetching, deadline: 2 * time.Hour, code: codes.DeadlineExceeded, took: 2 * time.Hour},
		{name: "a poll asked for in a year", routes: routes{
			buildRoute: reply(202, strings.Replace(running, `"status"`, `"retry_after_ms":31536000000,"status"`, 1)), pollRoute: reply(200, done),
		}, call: fetching, took: 60 * s},
		{name: "a slow download", routes: routes{storageRoute: trickle(file, 29*s, false)}, call: fetching, took: slowFile},
		{name: "a slow download through the gateway", routes: routes{filesRoute: trickle(file, 29*s, false)}, call: fetching, took: slowFile},
		{name: "a download within a deadline", routes: routes{storageRoute: trickle(file, 29*s, false)}, call: fetching, deadline: 60 * s, code: codes.DeadlineExceeded, took: 60 * s},
		{name: "a download that never starts", routes: routes{storageRoute: hang}, call: fetching, code: codes.NetworkError, took: 60 * s},
		{name: "a download that stalls", routes: routes{storageRoute: trickle("PAR", s, true)}, call: fetching, code: codes.NetworkError, took: 66 * s},
		{name: "a gateway that stalls", routes: routes{filesRoute: trickle("P", s, true)}, call: fetching, code: codes.NetworkError, took: 93*s + retries},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := serveInBubble(t, c.routes).client(t, dfo.WithTimeouts(c.timeouts))
				ctx, start := t.Context(), time.Now()
				if c.deadline > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, c.deadline)
					defer cancel()
				}
				err := c.call(ctx, client)
				wantEqual(t, "time", time.Since(start), c.took)
				if c.code != "" {
					wantEqual(t, "retryable", coded(t, err, c.code).Retryable, true)
				} else if err != nil {
					t.Fatal(err)
				}
				wantEqual(t, "is a timeout", errors.Is(err, context.DeadlineExceeded) && errors.Is(err, dfo.ErrTimeout), c.code == codes.DeadlineExceeded)
			})
		})
	}
}

func TestTheTimeoutOfTheCallersHTTPClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInBubble(t, routes{searchRoute: hang})
		client := s.client(t, dfo.WithHTTPClient(&http.Client{Transport: s.transport, Timeout: time.Second}))
		wantCode(t, searching(t.Context(), client), codes.DeadlineExceeded)
		wantEqual(t, "requests", len(s.seen("")), 3)
	})
}

func TestConcurrencyChangesOnlyTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInBubble(t, routes{searchRoute: reply(200, answerOf(4))})
		s.latency = 100 * time.Millisecond
		var serial *dfo.Dataset
		for _, n := range []int{1, 2, 4, 9} {
			answer := must(s.client(t, dfo.WithConcurrency(n)).Search(t.Context(), "aid"))(t)
			start := time.Now()
			data := must(answer.Fetch(t.Context()))(t)
			wantEqual(t, "time", time.Since(start), 12*s.latency/time.Duration(min(n, 4)))
			if n == 1 {
				serial = data
			} else if !sameRows(data, serial) {
				t.Errorf("%d at once gave %v, not %v", n, data, serial)
			}
		}
	})
}

func TestConcurrentMembersKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInBubble(t, routes{searchRoute: reply(200, answerOf(3)), storageRoute: func(w http.ResponseWriter, r *http.Request) {
			id := r.PathValue("spec")
			after(time.Duration('9'-id[len(id)-1])*time.Second, reply(200, string(fileOf(id))))(w, r)
		}})
		answer := must(s.client(t, dfo.WithConcurrency(3)).Search(t.Context(), "aid"))(t)
		data := must(answer.Fetch(t.Context()))(t)
		for i := range 3 {
			wantEqual(t, "member", data.Members[i].SpecID, specID(i))
			wantEqual(t, "warning", string(data.Warnings[i].Code), "thin_"+specID(i))
		}
	})
}

func TestTheFirstErrorCancelsTheOtherMembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInBubble(t, routes{
			searchRoute: reply(200, answerOf(5)),
			buildRoute:  inTurn(hang, hang, after(time.Second, reply(422, `{"code":"over_ceiling"}`))),
		})
		answer := must(s.client(t, dfo.WithConcurrency(3)).Search(t.Context(), "aid"))(t)
		start := time.Now()
		_, err := answer.Fetch(t.Context())
		wantCode(t, err, codes.OverCeiling)
		wantEqual(t, "time", time.Since(start), time.Second)
		wantEqual(t, "builds", len(s.seen(buildRoute)), 3)
	})
}
