package gen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/lock"
)

// Check reports, as a unified diff, how the output in dir differs from what
// [Generate] would write from src, or without one from the output's own
// contract. Where the same contract came from is no difference. It writes nothing.
func Check(ctx context.Context, console Console, src, dir string) error {
	finding := func(format string, args ...any) error {
		fmt.Fprintf(console.Out, format+"\n", args...)
		return ErrFinding
	}
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("no output to check (--out names its folder): %w", err)
	}
	t, err := findTarget(dir)
	if err != nil {
		return err
	}
	if t.earlier == nil {
		return finding("%s has no %s: if it is an output, %s", dir, lock.Name, lock.Remedy)
	}
	// The copied runtime differs too, and a diff of it would bury the cause.
	if line := t.otherVersion(); line != "" {
		return finding("%s: run dfogen generate, or check with that version", line)
	}
	opened, err := t.open(ctx, src)
	if err != nil {
		return err
	}
	p, err := t.plan(opened.FS, t.earlier.Source, io.Discard)
	if faults, ok := errors.AsType[load.Faults](err); ok && src == "" && t.keepsContract() {
		return finding("%v\n%s is damaged: restore it, or generate with --contract", faults, filepath.Join(dir, lock.KeptDir))
	} else if err != nil {
		return err
	}
	if len(p.changes) == 0 {
		fmt.Fprintln(console.Out, dir, "is up to date")
		return nil
	}
	// The list is last, where the reader of a log starts.
	for _, c := range p.changes {
		fmt.Fprint(console.Out, c.Diff(filepath.ToSlash(filepath.Join(dir, c.Name))))
	}
	for _, c := range p.changes {
		fmt.Fprintf(console.Out, "%s: %s\n", filepath.Join(dir, c.Name), c.State)
	}
	return finding("%s is not what dfogen generate would write", dir)
}
