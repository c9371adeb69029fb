// Command dfo turns a question about development finance into a table. Run it with --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/version"
)

const (
	exitFinding = 1
	exitBad     = 2
)

// errFinding ends a command that has already told the user why it has no result.
var errFinding = errors.New("no result")

func main() {
	signal.Ignore(syscall.SIGPIPE) // so that a write to a closed pipe returns EPIPE
	// A signal that the parent chose to ignore, as nohup does, must not end a long build.
	stoppers := append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
	ctx, stop := signal.NotifyContext(context.Background(), stoppers...)
	context.AfterFunc(ctx, stop) // a second interrupt kills
	os.Exit(run(ctx, systemConsole(), os.Args[1:]))
}

// run returns the exit status.
func run(ctx context.Context, c *console, args []string) int {
	root := rootCommand(c)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	c.progress("")
	switch {
	case err == nil || readerLeft(err):
		return 0
	case errors.Is(err, errFinding):
		return exitFinding
	case errors.Is(err, context.Canceled):
		c.say("dfo: interrupted")
		return exitBad
	}
	if e, ok := errors.AsType[*dfo.Error](err); ok {
		c.say("%v", e) // it starts with "dfo:"
	} else {
		c.say("dfo: %v", err)
	}
	for _, class := range []codes.Class{dfo.ErrIncompleteAnswer, dfo.ErrDeclined, dfo.ErrVersionUnavailable, dfo.ErrWarning} {
		if errors.Is(err, class) {
			return exitFinding
		}
	}
	return exitBad
}

// readerLeft reports whether standard output is a pipe that has closed, as after "| head".
// A connection to the server can break with the same errno, and that is a failure.
func readerLeft(err error) bool {
	return errors.Is(err, syscall.EPIPE) && !errors.Is(err, dfo.ErrNetwork)
}

func rootCommand(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:     "dfo",
		Version: version.Version,
		Long: `dfo asks the Development Finance Observatory a question in plain words, and
gives the numbers. Only data goes to standard output.

Settings come from the environment:
  DFO_API_KEY      the key; else the credentials file, else none
  DFO_BASE_URL     the API; else the public one
  DFO_CACHE_DIR    a folder in which to keep downloads; else none is kept
  DFO_OFFLINE=1    send nothing, and fetch a ref from that folder
  DFO_TIMEOUT      the seconds that one search or fetch may take
  DFO_MAX_RETRIES  how often a failed request is sent again
  DFO_PROGRESS=0   show no progress

Exit status: 0 fine; 1 no result, such as a question that needs a choice;
2 bad usage, bad input or a failed request.`,
		Example: `  dfo fetch "German aid to Nigeria for basic health, 2020 to 2023"
  dfo fetch "aid to Kenya" --years 2015-2022 -o aid.csv
  dfo lookup Kenya Sahel`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// No template is set here: one would make the linker keep every exported method.
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(searchCommand(c), fetchCommand(c), lookupCommand(c))
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Runnable() {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		} else { // Unless it can run, "completion" takes an unknown shell and exits 0.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s (see --help)", err, cmd.UseLine())
}

// argumentCount refuses too few or too many arguments, with some advice.
func argumentCount(least, most int, advice string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError(cmd, errors.New(advice))
		}
		return nil
	}
}
