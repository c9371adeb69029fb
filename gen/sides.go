package gen

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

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
	if err != nil && oldSrc != "" {
		err = fmt.Errorf("OLD: %w", err)
	}
	if newErr != nil {
		newErr = fmt.Errorf("NEW: %w", newErr)
	}
	return was, now, errors.Join(err, newErr)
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
