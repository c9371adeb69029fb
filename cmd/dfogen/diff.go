package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
	"github.com/dfogen/dfogen/gen/drift"
)

func diffCommand() *cobra.Command {
	var req gen.DiffRequest
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what a change of contract means for the SDK",
		Long: `Say what a change of contract means for the SDK. OLD and NEW are each a SRC.
Each change is reported once, in these classes:

  breaks-clients   an SDK deployed from OLD misbehaves against the NEW server
  breaks-build     regenerating breaks code that compiles today
  compatible       neither

Wording, key order and formatting are no change.`,
		Example: `  dfogen diff internal/dfo GIT_URL@main
  dfogen diff embedded ../spec-kit --all
  dfogen diff internal/dfo ../spec-kit --format json --fail-on never`,
		Args: arguments(cobra.ExactArgs(2)),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Old, req.New = args[0], args[1]
			return gen.Diff(cmd.Context(), console(cmd), req)
		},
	}
	wordFlag(cmd, &req.Format, "format", drift.Formats, "the form of the report")
	wordFlag(cmd, &req.FailOn, "fail-on", []string{drift.FailOnBreaking, drift.FailOnClients, drift.FailOnAny, drift.FailOnNever}, "the changes that give exit status 1")
	cmd.Flags().BoolVar(&req.All, "all", false, "list the compatible changes too, and cut no list short")
	return cmd
}
