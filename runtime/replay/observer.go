package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// observer is a client's clock, and notes what the client does during a step.
type observer struct {
	now time.Time
	events
}

// events is what a step did on the way to its result.
type events struct {
	retryWaits     []float64
	pendingWaits   []float64
	longBuilds     []longBuild
	warnings       []codes.Code
	searchWarnings int

	// The waits that the client announced and those that it made, which must agree.
	announced, slept []time.Duration
}

type longBuild struct {
	OperationID   string    `json:"operation_id"`
	PollWaits     []float64 `json:"poll_waits"`
	Resubmissions int       `json:"resubmissions"`
}

// Now implements dfo.Clock.
func (o *observer) Now() time.Time { return o.now }

// Sleep implements dfo.Clock. It moves the clock and returns at once.
func (o *observer) Sleep(ctx context.Context, wait time.Duration) error {
	o.now = o.now.Add(wait)
	o.slept = append(o.slept, wait)
	return ctx.Err()
}

func (o *observer) hooks() dfo.Hooks {
	current := func() *longBuild { return &o.longBuilds[len(o.longBuilds)-1] }
	return dfo.Hooks{
		Wait: func(_ context.Context, w dfo.Wait) {
			o.announced = append(o.announced, w.Duration)
			switch wait := seconds(w.Duration); w.Reason {
			case dfo.WaitRetry:
				o.retryWaits = append(o.retryWaits, wait)
			case dfo.WaitAnalysis:
				o.pendingWaits = append(o.pendingWaits, wait)
			case dfo.WaitPoll:
				build := current()
				build.OperationID, build.PollWaits = w.OperationID, append(build.PollWaits, wait)
			}
		},
		Build: func(id string) {
			o.longBuilds = append(o.longBuilds, longBuild{OperationID: id, PollWaits: []float64{}})
		},
		Resubmit: func(string) { current().Resubmissions++ },
	}
}

// seconds divides once, so it gives the float that the decimal in a record
// parses to. Duration.Seconds adds two terms, and can be off in the last bit.
func seconds(d time.Duration) float64 { return float64(d) / float64(time.Second) }

func (o *observer) warn(w dfo.Warning) {
	switch w.Class {
	case codes.ClassSearchWarning:
		o.searchWarnings++
	case codes.ClassDataWarning: // an outcome has no member for these
	default:
		o.warnings = append(o.warnings, w.Code)
	}
}

// addTo gives an outcome the members that it has only when something happened.
func (e events) addTo(got outcome) error {
	if !slices.Equal(e.announced, e.slept) {
		return fmt.Errorf("the client reported the waits %v, but slept %v", e.announced, e.slept)
	}
	if e.searchWarnings > 1 {
		return fmt.Errorf("the client issued %d SearchWarnings, where one must say everything", e.searchWarnings)
	}
	if e.retryWaits != nil {
		got.members["retry_waits"] = e.retryWaits
	}
	if e.warnings != nil {
		got.members["warnings"] = e.warnings
	}
	if e.longBuilds != nil && (got.kind == "dataset" || got.kind == "error") {
		got.members["long_builds"] = e.longBuilds
	}
	return nil
}
