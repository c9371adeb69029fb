package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/harness"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// Replay builds the SDK of a contract in a temporary module and replays the
// named scenarios against it, or all. They come from dir, else from the
// contract, else from the embedded one. A scenario that fails is a finding, and
// so is a contract that the runtime does not compile against.
func Replay(ctx context.Context, console Console, src, dir string, names []string) error {
	opened, err := output.OpenSource(ctx, cmp.Or(src, string(source.Embedded)))
	if err != nil {
		return err
	}
	c, err := load.Load(opened.FS)
	if err != nil {
		return err
	}
	if dir == "" && opened.Dir != "" {
		own := filepath.Join(opened.Dir, scenariosDir)
		if _, err := scenario.Open(os.DirFS(own)); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, scenario.ErrNotFound) {
			dir = own
		}
	}
	if dir == "" && opened.Kind != source.Embedded {
		fmt.Fprintln(console.Err, "The contract has no scenarios, so these are the embedded ones.")
	}
	if names, err = Scenarios(dir, names...); err != nil {
		return err
	}

	err = replay(ctx, console, c, dir, names)
	if misfit, ok := errors.AsType[misfitError](err); ok {
		fmt.Fprintf(console.Out, "%v\n0 passed, %d failed\n", misfit, len(names))
		return ErrFinding
	} else if errors.Is(err, harness.ErrFailed) {
		return ErrFinding
	}
	return err
}

func replay(ctx context.Context, console Console, c *load.Contract, dir string, names []string) error {
	files, err := sdk(c, harness.Root, []string{output.Replay, output.Table, output.Rest}, console.Err)
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "dfogen-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if dir == "" {
		dir = filepath.Join(temp, scenariosDir)
		if err := os.CopyFS(dir, scenarioFS("")); err != nil {
			return err
		}
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	err = harness.Run(ctx, temp, files, append([]string{dir}, names...), console.Out)
	if complaints, ok := errors.AsType[harness.CompileError](err); ok {
		return misfitError(complaints)
	}
	return err
}
