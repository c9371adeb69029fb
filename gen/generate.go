package gen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/lock"
	"github.com/dfogen/dfogen/gen/write"
	"github.com/dfogen/dfogen/runtime/dfo/version"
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
	t, err := findTarget(req.Out)
	if err != nil {
		return err
	}
	override(&t.options.Import, req.Import)
	override(&t.options.NoTable, req.NoTable)
	override(&t.options.NoRuntime, req.NoRuntime)
	if err := t.vacant(); err != nil {
		return err
	}
	src, err := t.open(ctx, req.Contract)
	if err != nil {
		return err
	}
	from, err := t.record(src)
	if err != nil {
		return err
	}
	p, err := t.plan(src.FS, from, console.Err)
	if _, ok := errors.AsType[misfitError](err); ok {
		return fmt.Errorf("%w\nUse a dfogen that fits this contract, or --no-runtime for the generated packages alone", err)
	} else if err != nil {
		return err
	}
	if req.Contract == "" {
		if err := t.sameContract(p); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := write.Apply(t.dir, p.changes); err != nil {
		return err
	}
	t.report(console.Out, p)
	if byModule := t.modulePath(); byModule != "" && byModule != p.root {
		fmt.Fprintf(console.Err, "warning: go.mod gives %s the import path %s, and its packages import each other by %s: --import '' follows go.mod\n", t.name, byModule, p.root)
	}
	return nil
}

// sameContract refuses a plan that would change the output's contract unasked.
func (t *target) sameContract(p *plan) error {
	replaces := func(c write.Change) bool { return c.State == write.Stale || c.State == write.LeftOver }
	switch {
	case t.earlier == nil && slices.ContainsFunc(p.changes, replaces):
		return fmt.Errorf("%s holds generated files, and no %s to name their contract: %s", t.name, lock.Name, lock.Remedy)
	case t.keepsContract() && t.otherVersion() == "" && p.lock.Digest != t.earlier.Digest:
		// The lock would go on naming a commit that the output no longer comes from.
		return fmt.Errorf("%s was edited: restore it, or generate with --contract", filepath.Join(t.name, lock.KeptDir))
	}
	return nil
}

func override[T any](setting, flag *T) {
	if flag != nil {
		*setting = *flag
	}
}

// otherVersion is the line to print if another version of dfogen wrote the output.
func (t *target) otherVersion() string {
	if t.earlier == nil || t.earlier.Generator == version.Version {
		return ""
	}
	return fmt.Sprintf("%s was written by dfogen %q, and this is %q", t.name, t.earlier.Generator, version.Version)
}

func (t *target) report(out io.Writer, p *plan) {
	if line := t.otherVersion(); line != "" {
		fmt.Fprintln(out, line)
	}
	fmt.Fprintf(out, "%s (%s): %s\n", t.name, p.root, tally(p.changes))

	if t.module == nil {
		fmt.Fprintf(out, "It is in no module, so it has a go.mod with the tested library versions. In %s, run:\n  go mod tidy\n", t.name)
	} else if args := p.needs.GoGet(t.module); len(args) > 0 {
		fmt.Fprintf(out, "For the tested library versions, run:\n  go get %s\n  go mod tidy\n", strings.Join(args, " "))
	}
}

func tally(changes []write.Change) string {
	removed := 0
	for _, c := range changes {
		if c.State == write.LeftOver {
			removed++
		}
	}
	return fmt.Sprintf("%d written, %d removed", len(changes)-removed, removed)
}
