// Package replay holds the client to scenario records.
//
// Each record runs twice, under its own base URL and under another host, with a
// new client that has a clock of its own and sees no environment variable. The
// exchanges are served in process, so no connection is ever opened.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/version"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// otherOrigin is the second host that every record must hold under.
const otherOrigin = "https://replay.example.org"

// key opens nothing. It is well formed, so it draws no warning, and the client
// has one so that sending it to storage would show.
const key = "dfo_p_replayreplayreplayreplayreplay000wgzbg"

var clientIdentity = regexp.MustCompile(`^dfo-go/` + regexp.QuoteMeta(version.Version) + ` \(Go \d+\.\d+\)$`)

// Run replays one record of a folder. The error says where the client first
// parted from the record, or why the record cannot be run.
func Run(ctx context.Context, folder *scenario.Folder, name string) error {
	s, err := folder.Load(name)
	if err != nil {
		return err
	}
	if err := validate(s); err != nil {
		return err
	}
	if err := runAt(ctx, s, s.BaseURL.Scheme+"://"+s.BaseURL.Host); err != nil {
		return err
	}
	if err := runAt(ctx, s, otherOrigin); err != nil {
		return fmt.Errorf("it holds under %s, but not under %s\n%w", s.BaseURL, s.BaseURLAt(otherOrigin), err)
	}
	return nil
}

func runAt(ctx context.Context, s *scenario.Scenario, origin string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	player := s.Play(origin, checkHeaders)
	credentials := dfo.WithAPIKey(key)
	if !strings.HasPrefix(origin, "https:") {
		credentials = dfo.WithoutAPIKey() // the client would refuse to send one
	}
	c, err := newCall(dfo.WithBaseURL(s.BaseURLAt(origin)), dfo.WithHTTPClient(&http.Client{Transport: player}), credentials)
	if err != nil {
		return err
	}
	for i, step := range s.Call {
		// A request that did not fit is the cause of whatever the step then came to.
		if err := c.check(ctx, step, s.Expect[i]); err != nil || player.Err() != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, step.Op, cmp.Or(player.Err(), err))
		}
	}
	return player.Finish()
}

// checkHeaders wants the client to name itself to the API, and to be a stranger elsewhere.
func checkHeaders(request scenario.Request, header http.Header) error {
	identity := header.Values(rules.ClientIdentityHeader)
	switch {
	case request.URL == "" && (len(identity) != 1 || !clientIdentity.MatchString(identity[0])):
		return fmt.Errorf("%s is %q, and must match %s", rules.ClientIdentityHeader, identity, clientIdentity)
	case request.URL != "" && len(identity) > 0:
		return fmt.Errorf("%s was sent outside the API", rules.ClientIdentityHeader)
	case request.URL != "" && len(header.Values("Authorization")) > 0:
		return errors.New("the key was sent outside the API")
	}
	return nil
}
