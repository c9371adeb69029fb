package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/runtime/dfo/version"
)

// run calls a command of package gen with its request, once the flags have filled that in.
func run[Request any](command func(context.Context, gen.Console, Request) error, req *Request) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error { return command(cmd.Context(), console(cmd), *req) }
}

func generateCommand() *cobra.Command {
	var req gen.Request
	var tested []string
	for _, m := range output.NeedsOf("github.com/apache/arrow-go/v18", "github.com/go-faster/jx").Require {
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
		RunE: run(gen.Check, &req),
	}
	folderFlag(cmd, &req.Contract, "contract", "SRC", "the contract to compare with (default: the output's own)")
	outFlag(cmd, &req.Out)
	cmd.Flags().BoolVar(&req.All, "all", false, "list every file, and print the whole diff")
	return cmd
}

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
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		PreRunE:           sides(&req.Old, &req.New),
		RunE:              run(gen.Diff, &req),
	}
	outFlag(cmd, &req.Out)
	wordFlag(cmd, &req.Format, "format", drift.Formats, "the form of the report")
	wordFlag(cmd, &req.FailOn, "fail-on", drift.Thresholds, "the changes that give exit status 1")
	cmd.Flags().StringSliceVar(&req.Uses, "uses", nil, "type-check these `PACKAGES`, such as ./... or ./api,./jobs, and lead with the lines that the changes touch")
	cmd.Flags().BoolVar(&req.All, "all", false, "list every change, and cut no list short")
	return cmd
}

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
		Args:    cobra.MaximumNArgs(2),
		PreRunE: sides(&req.Old, &req.New),
		RunE:    run(gen.Log, &req),
	}
	outFlag(cmd, &req.Out)
	wordFlag(cmd, &req.Format, "format", gen.LogFormats, "the form of the report")
	return cmd
}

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
		RunE: run(gen.Upgrade, &req),
	}
	outFlag(cmd, &req.Out)
	folderFlag(cmd, &req.To, "to", "SRC", "the contract to take, or @REV of the output's upstream (default: its head)")
	cmd.Flags().BoolVar(&req.Fix, "fix", false, "rewrite the service's code where that is mechanical: renames, and reads of fields that became optional")
	cmd.Flags().Var(text{value: &req.Report, kind: "FILE"}, "report", "also write the report as Markdown that fits a pull request's body")
	return cmd
}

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
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return gen.Pin(cmd.Context(), console(cmd), args[0], to)
		},
	}
	folderFlag(cmd, &to, "to", "DIR", "the folder to write")
	return cmd
}

func replayCommand() *cobra.Command {
	var req gen.ReplayRequest
	cmd := &cobra.Command{
		Use:   "replay [NAME...]",
		Short: "Build the SDK of a contract and hold it to the contract's records",
		Long: `Build the SDK of a contract in a temporary module, and replay the named scenarios
against it, or all of them. Each request is checked against the OpenAPI document.
With no NAME and no --scenarios, also run the vectors of the client rules and the
examples of refs, saved files and provenance.

It needs Go, and contacts no DFO server. The last line is "N passed, N failed";
any failure gives exit status 1.`,
		Example: `  dfogen replay
  dfogen replay --contract GIT_URL@main
  dfogen replay --scenarios testdata/scenarios search-and-fetch`,
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: scenarioNames(&req.Scenarios),
		PreRun:            func(_ *cobra.Command, names []string) { req.Names = names },
		RunE:              run(gen.Replay, &req),
	}
	folderFlag(cmd, &req.Contract, "contract", "SRC", "the contract (default: that of the module's output, else embedded)")
	outFlag(cmd, &req.Out)
	cmd.MarkFlagsMutuallyExclusive("contract", "out")
	folderFlag(cmd, &req.Scenarios, "scenarios", "DIR", "the scenarios (default: upstream's of that commit, else the embedded ones)")
	return cmd
}

func mockCommand() *cobra.Command {
	dir, address := "", "127.0.0.1:0"
	cmd := &cobra.Command{
		Use:   "mock [NAME]",
		Short: "Serve one scenario, or list them",
		Long: `Serve one scenario, files included, until interrupted. Standard output is one
line, the base URL to give a client. The scenario starts again whenever its first
request comes. Without a name, list the scenarios.`,
		Example: `  dfogen mock
  dfogen mock search-and-fetch --addr 127.0.0.1:8080
  dfogen mock --scenarios testdata/scenarios choose-and-fetch`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: scenarioNames(&dir),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return gen.ListScenarios(console(cmd), dir)
			}
			return gen.Mock(cmd.Context(), console(cmd), dir, args[0], address)
		},
	}
	folderFlag(cmd, &dir, "scenarios", "DIR", "the scenarios (default: the embedded ones)")
	cmd.Flags().Var(text{value: &address, kind: "HOST:PORT"}, "addr", "where to listen; port 0 is any free one")
	return cmd
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of dfogen",
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Println("dfogen", version.Version) },
	}
}
