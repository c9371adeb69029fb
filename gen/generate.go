package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dfogen/dfogen/gen/output"
)

// Request holds the flags of generate. Where one is empty or nil, an existing
// output keeps what it has.
type Request struct {
	Contract, Out      string
	Import             *string
	NoTable, NoRuntime *bool
}

// Generate brings an output up to date. After an error the output is as it was.
func Generate(ctx context.Context, console Console, req Request) error {
	name, err := output.Find(req.Out)
	if err != nil {
		return err
	}
	claim, err := output.ClaimFolder(ctx, name)
	if err != nil {
		return err
	}
	defer claim.Release()
	f, err := output.Open(name)
	if err != nil {
		return err
	}
	f.Options.Import = *cmp.Or(req.Import, &f.Options.Import)
	f.Options.NoTable = *cmp.Or(req.NoTable, &f.Options.NoTable)
	f.Options.NoRuntime = *cmp.Or(req.NoRuntime, &f.Options.NoRuntime)
	p, err := planOutput(ctx, f, req.Contract, false, console.Err)
	if _, ok := errors.AsType[misfitError](err); ok {
		return fmt.Errorf("%w\nUse a dfogen that fits this contract, or --no-runtime for the generated packages alone", err)
	} else if err == nil && req.Contract == "" {
		err = f.SameContract(p)
	}
	if err == nil {
		err = claim.Apply(p.Changes)
	}
	if err == nil {
		reportGenerated(console, f, p)
	}
	return err
}

// reportGenerated says what was written, and what go.mod still needs.
func reportGenerated(console Console, f *output.Folder, p *output.Plan) {
	if line := f.OtherVersion(); line != "" {
		fmt.Fprintln(console.Out, line)
	}
	fmt.Fprintf(console.Out, "%s (%s): %s\n", f.Name, f.ImportPath(), output.Tally(p.Changes))
	if f.Module == nil {
		fmt.Fprintf(console.Out, "It is in no module, so it has a go.mod with the tested library versions. In %s, run:\n  go mod tidy\n", f.Name)
		return
	}
	if args := p.Needs.Unmet(f.Module); len(args) > 0 {
		fmt.Fprintf(console.Out, "For the tested library versions, run:\n  go get %s\n  go mod tidy\n", strings.Join(args, " "))
	}
	if f.ModulePath() != f.ImportPath() {
		fmt.Fprintf(console.Err, "warning: go.mod gives %s the import path %s, and its packages import each other by %s: --import '' follows go.mod\n", f.Name, f.ModulePath(), f.ImportPath())
	}
}
