// Package bounded runs the steps of a loop a few at a time.
package bounded

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Each starts step for 0 to n-1 in order, with at most limit running at once.
// The first error cancels the running steps' context, and is returned.
//
// When only one can run at a time, the steps run on the caller's goroutine.
func Each(ctx context.Context, n, limit int, step func(ctx context.Context, i int) error) error {
	if min(n, limit) == 1 {
		for i := range n {
			if err := step(ctx, i); err != nil {
				return err
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error { return step(ctx, i) })
	}
	return group.Wait()
}
