package gen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/gen/usage"
)

// DiffRequest holds the arguments and flags of diff.
type DiffRequest struct {
	Out      string // the output; empty for the module's one output
	Old, New string // empty for the output's contract, and for the head of its upstream
	Format   string // one of [drift.Formats]
	FailOn   string // a threshold of [drift.Report.Fails]
	All      bool
	Uses     []string // the patterns of the packages to search for uses
}

// Diff reports what changes between two contracts.
func Diff(ctx context.Context, console Console, req DiffRequest) error {
	if req.FailOn == drift.FailOnUsed && len(req.Uses) == 0 {
		return errors.New("--fail-on used needs --uses, such as --uses ./... for the whole module")
	}
	report, err := diffReport(ctx, console, req)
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

func diffReport(ctx context.Context, console Console, req DiffRequest) (report drift.Report, err error) {
	sdk, err := diffOutput(req)
	if err != nil {
		return report, err
	}
	// Type-checking the service and fetching upstream both take long, and neither needs the other.
	group, ctx := errgroup.WithContext(ctx)
	var service *usage.Service
	isSDKs := true // whether OLD is the contract of the SDK
	if len(req.Uses) > 0 {
		config := usage.Config{Dir: ".", Patterns: req.Uses, Import: sdk.ImportPath(), Generated: sdk.Files()}
		if req.Format == "github" { // GitHub wants the path of an annotated file from the top of the repository.
			config.RelativeTo = os.Getenv("GITHUB_WORKSPACE")
		}
		group.Go(func() (err error) {
			service, err = usage.Load(ctx, config)
			return err
		})
	}
	group.Go(func() error {
		was, now, err := openSides(ctx, req.Out, req.Old, req.New)
		if err != nil {
			return err
		}
		report, err = interruptible(ctx, func() (drift.Report, error) { return compareSources(was, now, sdk != nil && sdk.Options.NoRuntime) })
		if err == nil && len(req.Uses) > 0 && req.Old != "" && req.Old != sdk.Name {
			isSDKs, err = isContractOf(ctx, sdk, was)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return report, err
	}
	if service != nil {
		service.Assess(&report)
	}
	if !isSDKs {
		fmt.Fprintf(console.Err, "warning: %s was not generated from OLD, so the report leaves out what differs between those two\n", sdk.Name)
		report.Changes = slices.DeleteFunc(report.Changes, usage.IsGeneratorsChange)
	}
	return report, nil
}

// isContractOf reports whether an output was generated from a contract with the same facts as src.
func isContractOf(ctx context.Context, sdk *output.Folder, src *source.Source) (bool, error) {
	own, err := sdk.Contract(ctx)
	if err != nil {
		return false, err
	}
	between, err := interruptible(ctx, func() (drift.Report, error) { return compareSources(own, src, true) })
	return len(between.Changes) == 0, err
}

// diffOutput returns the output that a diff is about. It returns nil when OLD
// is a contract by itself, and no service is to be searched.
func diffOutput(req DiffRequest) (*output.Folder, error) {
	if _, err := os.Stat(filepath.Join(req.Old, output.LockFile)); err == nil && req.Old != "" && req.Out == "" {
		return output.Existing(req.Old)
	} else if req.Old != "" && len(req.Uses) == 0 {
		return nil, nil
	}
	return output.Existing(req.Out)
}

// compareSources loads two contracts side by side, and compares them.
func compareSources(was, now *source.Source, noRuntime bool) (drift.Report, error) {
	report, _, err := loadAndCompare(was, now, noRuntime)
	return report, err
}

// loadAndCompare is compareSources for a caller that goes on to use the new contract.
func loadAndCompare(was, now *source.Source, noRuntime bool) (drift.Report, *load.Contract, error) {
	var (
		wg        sync.WaitGroup
		contracts [2]*load.Contract
		models    [2]*model.Model
		revisions [2]drift.Revision
		errs      [2]error
	)
	for i, src := range []*source.Source{was, now} {
		wg.Go(func() {
			c, err := load.Load(src.FS)
			if err == nil {
				contracts[i], models[i], revisions[i] = c, model.Build(c), revisionOf(src, c)
				err = models[i].Refusal
			}
			if err != nil {
				errs[i] = fmt.Errorf("%s: %w", []string{"OLD", "NEW"}[i], err)
			}
		})
	}
	wg.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return drift.Report{}, nil, err
	}
	report := compare(models[0], models[1], noRuntime)
	report.Old, report.New = revisions[0], revisions[1]
	return report, contracts[1], nil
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
