package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func checkCommand() *cobra.Command {
	var req gen.CheckRequest
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Say whether a folder is what generate would write",
		Long: `Say whether a folder is what generate would write. Stale, edited, missing or
left-over files give a summary, the start of a unified diff, and exit status 1.
So does a folder that another version of dfogen wrote. CRLF line ends and files
of your own are no difference. Nothing is written, and without --contract no
network is used.`,
		Example: `  dfogen check
  dfogen check --all
  dfogen check --out internal/dfo --contract ../spec-kit`,
		Args:              arguments(cobra.ExactArgs(0)),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return gen.Check(cmd.Context(), console(cmd), req)
		},
	}
	folderFlag(cmd, &req.Contract, "contract", "SRC", "the contract to compare with (default: the output's own)")
	outFlag(cmd, &req.Out)
	cmd.Flags().BoolVar(&req.All, "all", false, "list every file, and print the whole diff")
	return cmd
}
