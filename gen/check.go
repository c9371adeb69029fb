package gen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/output"
)

// How much of a difference check prints unless it is asked for all of it.
const (
	checkFiles        = 20
	checkLines        = 200
	checkLinesPerFile = 40
)

// CheckRequest holds the flags of check.
type CheckRequest struct {
	Contract, Out string
	All           bool
}

// Check reports how an output differs from what [Generate] would write from the
// given contract, or else from the output's own. It writes nothing. The same
// contract from another source is no difference.
func Check(ctx context.Context, console Console, req CheckRequest) error {
	finding := func(format string, args ...any) error {
		fmt.Fprintf(console.Out, format+"\n", args...)
		return ErrFinding
	}
	f, err := output.Open(req.Out)
	if err != nil {
		return err
	}
	if _, err := os.Stat(f.Dir); err != nil {
		return f.NoLock()
	}
	switch err := f.Unfinished(); {
	case err != nil:
		return finding("%v", err)
	case f.Lock == nil:
		return finding("%v", f.NoLock())
	case f.OtherVersion() != "":
		// The copied runtime differs too, and a diff of it would bury the cause.
		return finding("%s: run dfogen generate, or check with that version", f.OtherVersion())
	}
	p, err := planOutput(ctx, f, req.Contract, true, io.Discard)
	if faults, ok := errors.AsType[load.Faults](err); ok && req.Contract == "" && f.KeepsContract() {
		return finding("%s is damaged: restore it, or generate with --contract\n%v", filepath.Join(f.Name, output.KeptDir), faults)
	} else if err != nil {
		return err
	}
	if len(p.Changes) == 0 {
		fmt.Fprintln(console.Out, f.Name, "is up to date")
		return nil
	}
	report, err := interruptible(ctx, func() (string, error) { return differences(f.Name, p.Changes, req.All), nil })
	if err != nil {
		return err
	}
	return finding("%s is not what dfogen generate would write: %s\n%s", f.Name, count(len(p.Changes), "file differs", "files differ"), strings.TrimSuffix(report, "\n"))
}

// differences lists the changed files of dir, and then gives their unified diffs.
func differences(dir string, changes []output.Change, all bool) string {
	var list, diffs strings.Builder
	room, cut := checkLines, false
	for i, c := range changes {
		if !all && i == checkFiles {
			fmt.Fprintf(&list, "and %d more\n", len(changes)-i)
			cut = true
			break
		}
		file := filepath.Join(dir, c.Name)
		fmt.Fprintf(&list, "%s: %s\n", file, c.State)
		if !all && room <= 0 {
			cut = true
			continue
		}
		diff := c.Diff(filepath.ToSlash(file))
		if !all {
			short := firstLines(diff, checkLinesPerFile)
			diff, cut, room = short, cut || short != diff, room-strings.Count(short, "\n")
		}
		diffs.WriteString(diff)
	}
	if cut {
		diffs.WriteString("This is a part of the difference: --all prints the whole.\n")
	}
	return list.String() + "\n" + diffs.String()
}

// firstLines cuts text to n lines of a readable length, and marks each cut with "...".
func firstLines(text string, n int) string {
	const width = 400
	var out strings.Builder
	for line := range strings.Lines(text) {
		if n--; n < 0 {
			return out.String() + "...\n"
		}
		if len(line) > width {
			line = strings.ToValidUTF8(line[:width], "") + "...\n"
		}
		out.WriteString(line)
	}
	return out.String()
}

// count writes a number with the words that agree with it.
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
