package table

import (
	"context"
	"runtime"

	"github.com/dfogen/dfogen/runtime/dfo/internal/bounded"
)

// inParallel runs task for each of 0 to n-1 on all processors, until one fails or ctx ends.
func inParallel(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	return bounded.Each(ctx, n, runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return task(ctx, i)
	})
}
