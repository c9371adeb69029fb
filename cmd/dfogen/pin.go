package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func pinCommand() *cobra.Command {
	to := "contract"
	cmd := &cobra.Command{
		Use:   "pin SRC",
		Short: "Write the facts of a contract, and where they came from",
		Long: `Write the facts of a contract, and where they came from. A pinned folder has no
prose and one canonical form, so a change of wording upstream changes nothing in
it. Scenarios are neither copied nor removed.`,
		Example: `  dfogen pin ../spec-kit
  dfogen pin GIT_URL@main --to third_party/dfo`,
		Args: arguments(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			return gen.Pin(cmd.Context(), console(cmd), args[0], to)
		},
	}
	folderFlag(cmd, &to, "to", "DIR", "the folder to write")
	return cmd
}
