package gen

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
)

// DiffRequest holds the arguments and flags of diff.
type DiffRequest struct {
	Old, New string
	Format   string // one of [drift.Formats]
	FailOn   string
	All      bool
}

// Diff reports what changes between two contracts.
func Diff(ctx context.Context, console Console, req DiffRequest) error {
	var (
		wg       sync.WaitGroup
		was, now *model.Model
		errs     [2]error
	)
	wg.Go(func() { was, errs[0] = labelledModel(ctx, "OLD", req.Old) })
	wg.Go(func() { now, errs[1] = labelledModel(ctx, "NEW", req.New) })
	wg.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	report := drift.Compare(was, now)
	text, err := report.Render(req.Format, req.All)
	if err != nil {
		return err
	}
	if _, err := console.For(req.Format).Write(text); err != nil {
		return err
	}
	if report.Fails(req.FailOn) {
		return ErrFinding
	}
	return nil
}

// labelledModel names a source by its label in an error, since a SRC may hold credentials.
func labelledModel(ctx context.Context, label, src string) (*model.Model, error) {
	var c *load.Contract
	opened, err := output.OpenSource(ctx, src)
	if err == nil {
		c, err = load.Load(opened.FS)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	return model.Build(c), nil
}
