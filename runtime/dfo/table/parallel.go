package table

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// inParallel runs task for each of 0 to n-1 on all processors, until one fails or ctx ends.
func inParallel(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return task(ctx, i)
		})
	}
	return group.Wait()
}
