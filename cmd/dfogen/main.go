// Command dfogen turns the DFO client contract into a Go SDK. Run it with --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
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

	// Left alone, a write to a closed pipe would end the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	interrupts := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		interrupts = append(interrupts, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), interrupts...)
	context.AfterFunc(ctx, stop) // a second interrupt kills

	root := rootCommand()
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
	case ctx.Err() != nil:
		fmt.Fprintln(console(root).Err, "dfogen: interrupted")
		os.Exit(exitBad)
	case errors.Is(err, gen.ErrFinding):
		os.Exit(exitFinding)
	default:
		fmt.Fprintln(console(root).Err, "dfogen:", err)
		os.Exit(exitBad)
	}
}

// pipe takes a closed pipe for a reader who has seen enough, and not for an error.
type pipe struct{ io.Writer }

func (p pipe) Write(data []byte) (int, error) {
	n, err := p.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		return len(data), nil
	}
	return n, err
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

A command finds the module's output by its dfogen.lock, and upstream by the source
in that file. Git sources are cached in DFOGEN_CACHE_DIR, else in the user's cache.

Exit status: 0 fine, 1 a finding, 2 bad usage or bad input.`,
		Example: `  dfogen generate --out internal/dfo --contract GIT_URL@main
  dfogen check
  dfogen diff --uses ./...
  dfogen upgrade --fix`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(pipe{os.Stdout})
	root.SetErr(pipe{os.Stderr})
	root.SetVersionTemplate("dfogen {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(generateCommand(), checkCommand(), diffCommand(), logCommand(), upgradeCommand(), pinCommand(), replayCommand(), mockCommand(), versionCommand())
	for _, cmd := range root.Commands() {
		checkArguments(cmd)
	}
	// Left to cobra, an unknown shell gets the help text for a script, and exit 0.
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return root
}

// checkArguments makes a command show its usage when it refuses its arguments.
// A command that declares no arguments takes none.
func checkArguments(cmd *cobra.Command) {
	check := cmd.Args
	if check == nil {
		check, cmd.ValidArgsFunction = cobra.ExactArgs(0), cobra.NoFileCompletions
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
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
	return gen.NewConsole(cmd.OutOrStdout(), cmd.ErrOrStderr())
}
