package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/harness"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/gen/standalone"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// Replay builds the SDK of a contract in a temporary module and replays the
// named scenarios against it, or all. They come from dir, else from the
// contract, else from the embedded one. A scenario that fails is a finding, and
// so is a contract that the runtime does not compile against.
func Replay(ctx context.Context, console Console, src, dir string, names []string) error {
	opened, err := Open(ctx, cmp.Or(src, string(source.Embedded)))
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
	if names, err = Scenarios(dir, names...); err != nil {
		return err
	}

	temp, err := os.MkdirTemp("", "dfogen-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	program, err := buildReplay(ctx, console, c, temp)
	if misfit, ok := errors.AsType[misfitError](err); ok {
		fmt.Fprintf(console.Out, "%v\n0 passed, %d failed\n", misfit, len(names))
		return ErrFinding
	} else if err != nil {
		return err
	}
	if dir == "" {
		dir = filepath.Join(temp, scenariosDir)
		if err := os.CopyFS(dir, scenarioFS("")); err != nil {
			return err
		}
	}

	cmd := exec.CommandContext(ctx, program, append([]string{dir}, names...)...)
	cmd.Stdout, cmd.Stderr = console.Out, console.Err
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return ErrFinding
	} else if err != nil {
		return fmt.Errorf("the replay did not finish: %w", err)
	}
	return nil
}

func buildReplay(ctx context.Context, console Console, c *load.Contract, dir string) (program string, err error) {
	files, err := sdk(c, harness.Root, []string{standalone.Replay, standalone.Table, standalone.Rest}, console.Err)
	if err != nil {
		return "", err
	}
	program, err = harness.Build(ctx, dir, files)
	if complaints, ok := errors.AsType[harness.CompileError](err); ok {
		return "", misfitError(complaints)
	}
	return program, err
}
