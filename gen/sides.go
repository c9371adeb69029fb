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
// oldSrc stands for the output in out, or for the module's one output. An empty
// newSrc stands for the head of the old side's upstream, and "@REV" for another
// revision of it. An error names a side as OLD or NEW, since a SRC may hold credentials.
func openSides(ctx context.Context, out, oldSrc, newSrc string) (was, now *source.Source, err error) {
	var (
		wg     sync.WaitGroup
		newErr error
	)
	follows := newSrc == "" || strings.HasPrefix(newSrc, "@")
	if !follows {
		wg.Go(func() { now, newErr = output.OpenSource(ctx, newSrc) })
	}
	was, err = openOld(ctx, out, oldSrc)
	wg.Wait()
	if follows && err == nil {
		now, newErr = was.Follow(ctx, strings.TrimPrefix(newSrc, "@"))
	}
	if newErr != nil {
		newErr = fmt.Errorf("NEW: %w", newErr)
	}
	return was, now, errors.Join(err, newErr)
}

func openOld(ctx context.Context, out, src string) (*source.Source, error) {
	if src != "" {
		was, err := output.OpenSource(ctx, src)
		if err != nil {
			return nil, fmt.Errorf("OLD: %w", err)
		}
		return was, nil
	}
	f, err := output.Existing(out)
	if err != nil {
		return nil, err
	}
	return f.Contract(ctx)
}
