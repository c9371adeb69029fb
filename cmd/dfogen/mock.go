package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func mockCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "mock NAME",
		Short: "Serve one scenario on loopback",
		Long: `Serve one scenario on a free loopback port, files included, until interrupted.
Standard output is one line, the base URL to give a client. The scenario starts
again whenever its first request comes.`,
		Example: `  dfogen mock search-and-fetch
  dfogen mock --scenarios testdata/scenarios choose-and-fetch`,
		Args:              arguments(cobra.ExactArgs(1)),
		ValidArgsFunction: scenarioNames(&dir),
		RunE: func(cmd *cobra.Command, args []string) error {
			return gen.Mock(cmd.Context(), console(cmd), dir, args[0])
		},
	}
	placeFlag(cmd, &dir, "scenarios", "DIR", "the scenarios (default: the embedded ones)")
	return cmd
}
