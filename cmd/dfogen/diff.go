package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
	"github.com/dfogen/dfogen/gen/drift"
)

func diffCommand() *cobra.Command {
	var req gen.DiffRequest
	cmd := &cobra.Command{
		Use:   "diff [OLD [NEW]]",
		Short: "Say what a change of contract means for the SDK and for your code",
		Long: `Say what a change of contract means for the SDK and for your code.

OLD and NEW are each a SRC. OLD defaults to the module's output, and NEW to the
head of the upstream that OLD came from. @REV is another revision of that upstream.
Each change is reported once, in these classes:

  breaks-clients   an SDK deployed from OLD misbehaves against the NEW server
  breaks-build     regenerating breaks code that compiles today
  compatible       neither

Wording, key order and formatting are no change. --fail-on says when to exit 1:

  breaking   a change is in either breaking class, or the client no longer fits
  clients    a change is in breaks-clients
  used       a change breaks the packages that --uses names
  any        anything changed
  never      never`,
		Example: `  dfogen diff
  dfogen diff --uses ./... --fail-on used
  dfogen diff internal/dfo GIT_URL@main
  dfogen diff embedded ../spec-kit --all
  dfogen diff internal/dfo ../spec-kit --format json --fail-on never`,
		Args: arguments(cobra.MaximumNArgs(2)),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Old, req.New, err = sides(args); err != nil {
				return err
			}
			return gen.Diff(cmd.Context(), console(cmd), req)
		},
	}
	outFlag(cmd, &req.Out)
	wordFlag(cmd, &req.Format, "format", drift.Formats, "the form of the report")
	wordFlag(cmd, &req.FailOn, "fail-on", []string{drift.FailOnBreaking, drift.FailOnClients, drift.FailOnUsed, drift.FailOnAny, drift.FailOnNever},
		"the changes that give exit status 1")
	cmd.Flags().StringSliceVar(&req.Uses, "uses", nil, "type-check these `PACKAGES`, such as ./... or ./api,./jobs, and lead with the lines that the changes touch")
	cmd.Flags().BoolVar(&req.All, "all", false, "list every change, and cut no list short")
	return cmd
}
