package dfo_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

func TestCancellingEndsEachRequest(t *testing.T) {
	left := errors.New("the user left")
	// An errgroup cancels with the error of another call, which is not this call's.
	sibling := dfo.NewError(codes.NetworkError, "another call failed", nil)
	for _, route := range []string{buildRoute, pollRoute, filesRoute, storageRoute} {
		for _, cause := range []error{nil, left, sibling} {
			ctx, cancel := context.WithCancelCause(t.Context())
			own := routes{route: func(w http.ResponseWriter, r *http.Request) { cancel(cause); hang(w, r) }}
			if route == pollRoute {
				own[buildRoute] = reply(202, running)
			}
			s := serve(t, own)
			err := fetching(ctx, s.client(t, noWaits()))
			if !errors.Is(err, context.Canceled) || errors.Is(err, left) != errors.Is(cause, left) || errors.As(err, new(*dfo.Error)) {
				t.Errorf("%s, cause %v: got %v", route, cause, err)
			}
			wantEqual(t, "requests", len(s.seen(route)), 1)
		}
	}
}

func TestACancelledMemberLeavesTheFirstErrorAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInBubble(t, routes{
			searchRoute: reply(200, answerOf(2)),
			buildRoute:  inTurn(reply(202, running), after(5*time.Second, reply(422, `{"code":"over_ceiling"}`))),
			pollRoute:   reply(200, running),
		})
		_, err := must(s.client(t, dfo.WithConcurrency(2)).Search(t.Context(), "aid"))(t).Fetch(t.Context())
		wantEqual(t, "the operation of a build that was refused", coded(t, err, codes.OverCeiling).OperationID, "")
	})
}
