package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func replayCommand() *cobra.Command {
	var src, dir string
	cmd := &cobra.Command{
		Use:   "replay [NAME...]",
		Short: "Build the SDK of a contract and replay scenarios against it",
		Long: `Build the SDK of a contract in a temporary module, and replay the named scenarios
against it, or all of them. It needs Go, and contacts no server. The last line is
"N passed, N failed"; any failure gives exit status 1.`,
		Example: `  dfogen replay
  dfogen replay --contract GIT_URL@main
  dfogen replay --scenarios testdata/scenarios search-and-fetch`,
		ValidArgsFunction: scenarioNames(&dir),
		RunE: func(cmd *cobra.Command, names []string) error {
			return gen.Replay(cmd.Context(), console(cmd), src, dir, names)
		},
	}
	placeFlag(cmd, &src, "contract", "SRC", "the contract (default: embedded)")
	placeFlag(cmd, &dir, "scenarios", "DIR", "the scenarios (default: the contract's own, else the embedded ones)")
	return cmd
}

// scenarioNames completes the names of the scenarios in the folder that a flag gives.
func scenarioNames(dir *string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names, _ := gen.Scenarios(*dir) // a bad folder has nothing to offer
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
