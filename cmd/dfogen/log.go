package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

func logCommand() *cobra.Command {
	var req gen.LogRequest
	cmd := &cobra.Command{
		Use:   "log [OLD [NEW]]",
		Short: "List the upstream commits that changed the contract",
		Long: `List each upstream commit after OLD, up to NEW, that changed the contract's facts,
oldest first, with its verdict and its breaking changes. Then name the newest
commit that can be taken with no break. A commit whose contract does not load has
the verdict "invalid", and a merged branch is one commit, its merge.

OLD and NEW are each a SRC that comes from git. OLD defaults to the module's
output, and NEW to the head of OLD's upstream; @REV is another revision of that.
The exit status is 0 whatever the verdicts are.`,
		Example: `  dfogen log
  dfogen log internal/dfo @v2.0.0
  dfogen log GIT_URL@3f2a9c1 GIT_URL@main --format json`,
		Args: arguments(cobra.MaximumNArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Old, req.New, err = sides(args); err != nil {
				return err
			}
			return gen.Log(cmd.Context(), console(cmd), req)
		},
	}
	outFlag(cmd, &req.Out)
	wordFlag(cmd, &req.Format, "format", gen.LogFormats, "the form of the report")
	return cmd
}
