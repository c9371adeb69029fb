package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
	"github.com/dfogen/dfogen/gen/output"
)

func generateCommand() *cobra.Command {
	var req gen.Request
	var tested []string
	for _, m := range output.Tested().For("github.com/apache/arrow-go/v18", "github.com/go-faster/jx").Require {
		tested = append(tested, m.String())
	}
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write the SDK of a contract into a folder",
		Long: `Write the SDK of a contract into a folder, which becomes package dfo and imports
nothing from dfogen. Files that dfogen did not write are left alone. If go.mod
lacks a tested library version, the go get command for it is printed.

An existing output keeps its contract and options, so a flag is needed only to
change one. --no-table=false, --no-runtime=false and --import '' go back to the
default.`,
		Example: `  dfogen generate --out internal/dfo
  go get ` + strings.Join(tested, " ") + `
  go mod tidy

  dfogen generate --out internal/dfo --contract GIT_URL@main
  dfogen generate --no-table`,
		Args:              arguments(cobra.ExactArgs(0)),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	folderFlag(cmd, &req.Contract, "contract", "SRC", "the contract (default: the output's own, else embedded)")
	folderFlag(cmd, &req.Out, "out", "DIR", "the output folder (default: the module's one output, else "+output.DefaultName+")")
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
