// Command dfogen turns the DFO client contract into a Go SDK. Run it with --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
	"github.com/dfogen/dfogen/runtime/dfo/version"
)

const (
	exitFinding = 1
	exitBad     = 2
)

func main() {
	// A run is short and keeps most of what it allocates, so collecting early is waste.
	debug.SetGCPercent(400)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt kills
	switch err := rootCommand().ExecuteContext(ctx); {
	case errors.Is(err, gen.ErrFinding):
		os.Exit(exitFinding)
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "dfogen: interrupted")
		os.Exit(exitBad)
	case err != nil:
		fmt.Fprintln(os.Stderr, "dfogen:", err)
		os.Exit(exitBad)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "dfogen",
		Version: version.Version,
		Long: `dfogen turns the DFO client contract into a Go SDK, and keeps the two in step.

SRC, wherever a contract is asked for, is one of:
  embedded       the contract built into dfogen
  FOLDER         a contract folder, a spec-kit checkout, or a folder that generate wrote
  GIT_URL@REV    a branch, tag or commit of a git repository

Exit status: 0 fine, 1 a finding, 2 bad usage or bad input.`,
		Example: `  dfogen generate --out internal/dfo
  dfogen check --out internal/dfo
  dfogen diff internal/dfo GIT_URL@main`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("dfogen {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(generateCommand(), checkCommand(), diffCommand(), pinCommand(), replayCommand(), mockCommand())
	// Left to cobra, an unknown shell gets the help text for a script, and exit 0.
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return root
}

// arguments adds the command's usage to what check refuses.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return usageError(cmd, err)
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s\nSee %s --help", err, cmd.UseLine(), cmd.CommandPath())
}

func console(cmd *cobra.Command) gen.Console {
	return gen.Console{Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()}
}
