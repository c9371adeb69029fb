// Package replay holds the client to scenario records.
//
// Each record runs twice, under its own base URL and under another host, with a
// new client that has a clock of its own and sees no environment variable. The
// exchanges are served in process, so no connection is ever opened.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// otherOrigin is the second host that every record must hold under.
const otherOrigin = "https://replay.example.org"

// key opens nothing. It is well formed, so it draws no warning, and the client
// has one so that sending it to storage would show.
const key = "dfo_p_replayreplayreplayreplayreplay000wgzbg"

// Replayer replays records against one contract.
type Replayer struct {
	// Document is the contract's OpenAPI document. Each request must be valid under it.
	Document *openapi.Document
	// WrittenFor is the document that the records were written for, if that is
	// another one. A record then follows an operation whose path has moved.
	WrittenFor *openapi.Document
	// Format is the text of the scenario.schema.json that came with the records, or nil.
	Format []byte
	// Observe, unless it is nil, is told of each request that the client composes for an operation of Document.
	Observe func(scenario.Step, *openapi.Operation, openapi.Request)
}

// LeftOutError is the error of a record that needs a flow which this SDK was generated without.
type LeftOutError struct{ Flow string }

func (e LeftOutError) Error() string {
	return fmt.Sprintf("it needs %s, whose operations the contract lacks", strings.ReplaceAll(e.Flow, "_", " "))
}

// Run replays one record of a folder. The error says where the client first
// parted from the record, or why the record cannot be run.
func (r Replayer) Run(ctx context.Context, folder *scenario.Folder, name string) error {
	s, err := folder.Load(name)
	if err != nil {
		return err
	}
	if err := validate(s); err != nil {
		return err
	}
	for _, step := range s.Call {
		if steps[step.Op] == nil {
			return LeftOutError{step.Op}
		}
	}
	r.followRoutes(s)
	if err := r.runAt(ctx, s, s.BaseURL.Scheme+"://"+s.BaseURL.Host); err != nil {
		return err
	}
	if err := r.runAt(ctx, s, otherOrigin); err != nil {
		return fmt.Errorf("it holds under %s, but not under %s\n%w", s.BaseURL, s.BaseURLAt(otherOrigin), err)
	}
	return nil
}

func (r Replayer) runAt(ctx context.Context, s *scenario.Scenario, origin string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	player := s.Play(origin, checkHeaders)
	server := &inspector{Replayer: r, player: player, exchanges: s.Exchanges}
	credentials := dfo.WithAPIKey(key)
	if !strings.HasPrefix(origin, "https:") {
		credentials = dfo.WithoutAPIKey() // the client would refuse to send one
	}
	c, err := newCall(dfo.WithBaseURL(s.BaseURLAt(origin)), dfo.WithHTTPClient(&http.Client{Transport: server}), credentials)
	if err != nil {
		return err
	}
	c.format = formatOf(s, r.Format)
	for i, step := range s.Call {
		server.begin(step)
		err := c.check(ctx, step, s.Expect[i])
		// A request that did not fit is the cause of whatever the step then came to.
		if err := cmp.Or(server.err, player.Err(), err); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, step.Op, err)
		}
	}
	return player.Finish()
}
