package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func replayCommand() *cobra.Command {
	var req gen.ReplayRequest
	cmd := &cobra.Command{
		Use:   "replay [NAME...]",
		Short: "Build the SDK of a contract and hold it to the contract's records",
		Long: `Build the SDK of a contract in a temporary module, and replay the named scenarios
against it, or all of them. Each request is checked against the OpenAPI document.
With no NAME and no --scenarios, also run the vectors of the client rules and the
examples of refs, saved files and provenance.

It needs Go, and contacts no DFO server. The last line is "N passed, N failed";
any failure gives exit status 1.`,
		Example: `  dfogen replay
  dfogen replay --contract GIT_URL@main
  dfogen replay --scenarios testdata/scenarios search-and-fetch`,
		ValidArgsFunction: scenarioNames(&req.Scenarios),
		RunE: func(cmd *cobra.Command, names []string) error {
			req.Names = names
			return gen.Replay(cmd.Context(), console(cmd), req)
		},
	}
	folderFlag(cmd, &req.Contract, "contract", "SRC", "the contract (default: that of the module's output, else embedded)")
	outFlag(cmd, &req.Out)
	cmd.MarkFlagsMutuallyExclusive("contract", "out")
	folderFlag(cmd, &req.Scenarios, "scenarios", "DIR", "the scenarios (default: upstream's of that commit, else the embedded ones)")
	return cmd
}

// scenarioNames completes the names of the scenarios in the folder that a flag gives.
func scenarioNames(dir *string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names, _ := gen.Scenarios(*dir) // a bad folder has nothing to offer
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
