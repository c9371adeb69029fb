package replay

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/dfogen/dfogen/runtime/scenario"
)

// Exit codes of [Main].
const (
	exitPassed   = 0
	exitFailed   = 1
	exitBadInput = 2
)

// Main replays scenarios and returns an exit code. args holds a folder of
// records, then the names to replay, or none for all of them. The report's last
// line is "N passed, N failed". The code is 1 when any failed, and 2 for a
// folder without records or a name that it lacks.
func Main(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		fmt.Fprintln(stderr, "usage: replay FOLDER [NAME...]")
		return exitBadInput
	}
	var names []string
	folder, err := scenario.Open(os.DirFS(args[0]))
	if err == nil {
		names, err = folder.Select(args[1:]...)
	}
	if err != nil {
		fmt.Fprintf(stderr, "%s: %v\n", args[0], err)
		return exitBadInput
	}
	failed := 0
	for _, name := range names {
		if err := Run(context.Background(), folder, name); err != nil {
			failed++
			fmt.Fprintf(stdout, "FAIL  %s\n%s", printable(name), indent(err.Error()))
		} else {
			fmt.Fprintf(stdout, "ok    %s\n", printable(name))
		}
	}
	fmt.Fprintf(stdout, "%d passed, %d failed\n", len(names)-failed, failed)
	if failed > 0 {
		return exitFailed
	}
	return exitPassed
}

func indent(text string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		out.WriteString("      " + printable(line) + "\n")
	}
	return out.String()
}

// printable keeps a record's text from steering the terminal.
func printable(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, line)
}
