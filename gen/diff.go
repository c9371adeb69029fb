package gen

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dfogen/dfogen/gen/drift"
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
		report, err = compareSources(ctx, was, now, sdk != nil && sdk.Options.NoRuntime)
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
	between, err := compareSources(ctx, own, src, true)
	return len(between.Changes) == 0, err
}

// diffOutput returns the output that a diff is about. It returns nil when OLD
// is a contract by itself, and no service is to be searched.
func diffOutput(req DiffRequest) (*output.Folder, error) {
	_, noLock := os.Stat(filepath.Join(req.Old, output.LockFile))
	switch searches := len(req.Uses) > 0; {
	case follows(req.Old), searches && (req.Out != "" || noLock != nil):
		return output.Existing(req.Out)
	case noLock == nil:
		return output.Existing(req.Old)
	}
	return nil, nil
}
