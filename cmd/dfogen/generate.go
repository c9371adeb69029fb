package main

import (
	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

const defaultOut = "dfo"

func generateCommand() *cobra.Command {
	req := gen.Request{Out: defaultOut}
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write the SDK of a contract into a folder",
		Long: `Write the SDK of a contract into a folder, which becomes package dfo and imports
nothing from dfogen. An existing output keeps its contract and options, but for
those that a flag changes. Files that dfogen did not write are left alone.`,
		Example: `  dfogen generate --out internal/dfo && go mod tidy
  dfogen generate --out internal/dfo --contract GIT_URL@main
  dfogen generate --out internal/dfo --no-table=false`,
		Args:              arguments(cobra.ExactArgs(0)),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	placeFlag(cmd, &req.Contract, "contract", "SRC", "the contract (default: the output's own, else embedded)")
	placeFlag(cmd, &req.Out, "out", "DIR", "the output folder")
	importPath := cmd.Flags().String("import", "", "the import `PATH` of the output (default: what go.mod gives it)")
	noTable := cmd.Flags().Bool("no-table", false, "leave out package table, and with it Arrow")
	noRuntime := cmd.Flags().Bool("no-runtime", false, "write the generated packages only, linked to dfogen's codec")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		req.Import = given(cmd, "import", importPath)
		req.NoTable = given(cmd, "no-table", noTable)
		req.NoRuntime = given(cmd, "no-runtime", noRuntime)
		return gen.Generate(cmd.Context(), console(cmd), req)
	}
	return cmd
}
