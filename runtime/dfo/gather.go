package dfo

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// gather fetches n members, as many at once as the client allows, and keeps their order and that of their warnings.
func (f *fetch) gather(ctx context.Context, n int, get func(context.Context, *fetch, int) (*fetched, error)) (*Dataset, error) {
	results, warnings := make([]*fetched, n), make([][]Warning, n)
	err := forEach(ctx, n, f.concurrency, func(ctx context.Context, i int) (err error) {
		own := &fetch{f.newCall(), f.fetchOptions}
		results[i], err = get(ctx, own, i)
		warnings[i] = own.warnings
		return err
	})
	if err != nil {
		return nil, err
	}
	f.warnings = append(f.warnings, slices.Concat(warnings...)...)
	if slices.ContainsFunc(results, func(r *fetched) bool { return r.leftOut }) {
		f.warn(seriesLeftOut())
	}
	data := newDataset(foldSameSpec(results))
	data.Warnings = f.warnings
	return data, nil
}

// foldSameSpec joins readings that the server built as one spec, which a ref may name only once.
func foldSameSpec(results []*fetched) []*fetched {
	first := map[string]*fetched{}
	return slices.DeleteFunc(results, func(r *fetched) bool {
		earlier, again := first[r.ref.Spec.SpecID]
		if again {
			earlier.ref.Parts = slices.Concat(earlier.ref.Parts, r.ref.Parts)
		} else {
			first[r.ref.Spec.SpecID] = r
		}
		return again
	})
}

// forEach stops at the first error. A serial run stays on the caller's goroutine, where its callbacks expect to be.
func forEach(ctx context.Context, n, limit int, do func(context.Context, int) error) error {
	if min(n, limit) == 1 {
		for i := range n {
			if err := do(ctx, i); err != nil {
				return err
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}
