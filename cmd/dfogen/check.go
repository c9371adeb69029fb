package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func checkCommand() *cobra.Command {
	src, out := "", defaultOut
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Say whether a folder is what generate would write",
		Long: `Say whether a folder is what generate would write. A stale, edited, missing or
left-over file gives a unified diff and exit status 1. Nothing is written, and
without --contract no network is used.`,
		Example: `  dfogen check --out internal/dfo
  dfogen check --out internal/dfo --contract ../spec-kit`,
		Args:              arguments(cobra.ExactArgs(0)),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return gen.Check(cmd.Context(), console(cmd), src, out)
		},
	}
	placeFlag(cmd, &src, "contract", "SRC", "the contract (default: the output's own)")
	placeFlag(cmd, &out, "out", "DIR", "the output folder")
	return cmd
}
