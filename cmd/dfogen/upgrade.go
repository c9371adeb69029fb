package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func upgradeCommand() *cobra.Command {
	var req gen.UpgradeRequest
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Take a new revision of the contract, and check the service against it",
		Long: `Take a new revision of the contract: compare it with the output's own, replay its
scenarios, regenerate, raise go.mod to the tested library versions, and build and
vet the module. Every edit, and all that is left for a person, is listed with its
file and line. It needs Go.

Files are written only at the end, all together. If the client does not fit the
new contract, if replay fails, or if the run is interrupted, nothing changes.

Exit status 1 means that a person is needed: either the revision was refused, or
it was taken and some lines of the service are left to change.`,
		Example: `  dfogen upgrade --fix
  dfogen upgrade --fix --to @3f2a9c1
  dfogen upgrade --fix --to GIT_URL@main --report /tmp/upgrade.md`,
		Args:              arguments(cobra.ExactArgs(0)),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return gen.Upgrade(cmd.Context(), console(cmd), req)
		},
	}
	outFlag(cmd, &req.Out)
	folderFlag(cmd, &req.To, "to", "SRC", "the contract to take, or @REV of the output's upstream (default: its head)")
	cmd.Flags().BoolVar(&req.Fix, "fix", false, "rewrite the service's code where that is mechanical: renames, and reads of fields that became optional")
	cmd.Flags().Var(nonEmpty{&req.Report, "FILE"}, "report", "also write the report as Markdown that fits a pull request's body")
	return cmd
}
