package gen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/source"
)

// openSides opens the two contracts that diff, log and upgrade compare. An empty
// oldSrc stands for the output in out, or for the module's one output, and "@REV"
// for a revision of that output's upstream. An empty newSrc stands for the head of
// the old side's upstream, and "@REV" for another revision of it. An error names
// a side as OLD or NEW, since a SRC may hold credentials.
func openSides(ctx context.Context, out, oldSrc, newSrc string) (was, now *source.Source, err error) {
	var (
		wg     sync.WaitGroup
		newErr error
	)
	if !follows(newSrc) {
		wg.Go(func() { now, newErr = output.OpenSource(ctx, newSrc) })
	}
	base, err := openBase(ctx, out, oldSrc)
	if was = base; err == nil && strings.HasPrefix(oldSrc, "@") {
		was, err = base.Follow(ctx, oldSrc[1:])
	}
	if wg.Wait(); err == nil && follows(newSrc) {
		now, newErr = base.Follow(ctx, strings.TrimPrefix(newSrc, "@"))
	}
	if oldSrc != "" {
		err = onSide("OLD", err)
	}
	return was, now, errors.Join(err, onSide("NEW", newErr))
}

// onSide names the side that an error is about, if there is an error.
func onSide(side string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", side, err)
	}
	return nil
}

// follows reports whether a side is found through an upstream, and is not a SRC by itself.
func follows(side string) bool { return side == "" || side[0] == '@' }

// openBase opens the contract whose upstream the sides follow.
func openBase(ctx context.Context, out, oldSrc string) (*source.Source, error) {
	if !follows(oldSrc) {
		return output.OpenSource(ctx, oldSrc)
	}
	f, err := output.Existing(out)
	if err != nil {
		return nil, err
	}
	return f.Contract(ctx)
}

// compareSources loads two contracts side by side, and compares them.
func compareSources(ctx context.Context, was, now *source.Source, noRuntime bool) (drift.Report, error) {
	return interruptible(ctx, func() (drift.Report, error) {
		loadNew := sync.OnceValues(func() (*model.Model, error) { return modelOf(load.Load(now.FS)) })
		go loadNew() //nolint:errcheck // The second call returns the error.
		before, oldErr := modelOf(load.Load(was.FS))
		after, newErr := loadNew()
		if err := errors.Join(onSide("OLD", oldErr), onSide("NEW", newErr)); err != nil {
			return drift.Report{}, err
		}
		report := compare(before, after, noRuntime)
		report.Old, report.New = revisionOf(was, before.Contract), revisionOf(now, after.Contract)
		return report, nil
	})
}

// revisionOf names one side of a comparison.
func revisionOf(src *source.Source, c *load.Contract) drift.Revision {
	var server struct{ Commit string }
	_ = json.Unmarshal(c.Facts[load.SourceFile], &server) // The file is optional.
	return drift.Revision{Source: src.Name, Commit: src.Upstream.Commit, Server: server.Commit}
}

// compare compares two models. Whether the client still fits is no matter for an output without the runtime.
func compare(was, now *model.Model, noRuntime bool) drift.Report {
	if noRuntime {
		return drift.CompareWithoutClient(was, now)
	}
	return drift.Compare(was, now)
}
