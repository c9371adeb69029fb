package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func mockCommand() *cobra.Command {
	dir, address := "", "127.0.0.1:0"
	cmd := &cobra.Command{
		Use:   "mock [NAME]",
		Short: "Serve one scenario, or list them",
		Long: `Serve one scenario, files included, until interrupted. Standard output is one
line, the base URL to give a client. The scenario starts again whenever its first
request comes. Without a name, list the scenarios.`,
		Example: `  dfogen mock
  dfogen mock search-and-fetch --addr 127.0.0.1:8080
  dfogen mock --scenarios testdata/scenarios choose-and-fetch`,
		Args:              arguments(cobra.MaximumNArgs(1)),
		ValidArgsFunction: scenarioNames(&dir),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return gen.ListScenarios(console(cmd), dir)
			}
			return gen.Mock(cmd.Context(), console(cmd), dir, args[0], address)
		},
	}
	folderFlag(cmd, &dir, "scenarios", "DIR", "the scenarios (default: the embedded ones)")
	cmd.Flags().Var(nonEmpty{&address, "HOST:PORT"}, "addr", "where to listen; port 0 is any free one")
	return cmd
}
