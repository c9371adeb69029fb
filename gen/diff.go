package gen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/source"
)

// DiffRequest holds the arguments and flags of diff.
type DiffRequest struct {
	Out      string // the output; empty for the module's one output
	Old, New string // empty for the output's contract, and for the head of its upstream
	Format   string // one of [drift.Formats]
	FailOn   string // a threshold of [drift.Report.Fails]
	All      bool
}

// Diff reports what changes between two contracts.
func Diff(ctx context.Context, console Console, req DiffRequest) error {
	was, now, err := openSides(ctx, req.Out, req.Old, req.New)
	if err != nil {
		return err
	}
	report, err := interruptible(ctx, func() (drift.Report, error) { return compareSources(was, now, false) })
	if err != nil {
		return err
	}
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

// compareSources loads two contracts side by side, and compares them.
func compareSources(was, now *source.Source, noRuntime bool) (drift.Report, error) {
	var (
		wg        sync.WaitGroup
		models    [2]*model.Model
		revisions [2]drift.Revision
		errs      [2]error
	)
	for i, src := range []*source.Source{was, now} {
		wg.Go(func() {
			c, err := load.Load(src.FS)
			if err != nil {
				errs[i] = fmt.Errorf("%s: %w", []string{"OLD", "NEW"}[i], err)
				return
			}
			models[i], revisions[i] = model.Build(c), revisionOf(src, c)
		})
	}
	wg.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return drift.Report{}, err
	}
	report := compare(models[0], models[1], noRuntime)
	report.Old, report.New = revisions[0], revisions[1]
	return report, nil
}

// revisionOf names one side of a comparison.
func revisionOf(src *source.Source, c *load.Contract) drift.Revision {
	var server struct{ Commit string }
	_ = json.Unmarshal(c.Facts[load.SourceFile], &server) // The file is optional.
	return drift.Revision{Source: src.Name, Commit: src.Upstream.Commit, Server: server.Commit}
}

// compare compares two models. Whether the client still fits is no matter for an output without the runtime.
func compare(was, now *model.Model, noRuntime bool) drift.Report {
	report := drift.Compare(was, now)
	if noRuntime {
		report.Misfits = nil
	}
	return report
}
