package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/internal/printable"
)

// Fault is one problem in a contract, with its location.
type Fault struct {
	File         string // slash-separated, relative to the contract folder
	Line, Column int    // from 1; zero when Pointer gives the location
	Pointer      string // a JSON pointer into File, or empty
	Message      string
}

// Error renders the fault on one line, whatever the contract's text holds.
func (f Fault) Error() string {
	location := f.File
	if f.Line > 0 {
		location += fmt.Sprintf(":%d:%d", f.Line, f.Column)
	}
	if f.Pointer != "" {
		location += "#" + f.Pointer
	}
	return printable.Line(location + ": " + f.Message)
}

// Faults holds every fault of one run.
type Faults []Fault

// Addf records a fault at a JSON pointer.
func (l *Faults) Addf(file, pointer, format string, args ...any) {
	*l = append(*l, Fault{File: file, Pointer: pointer, Message: fmt.Sprintf(format, args...)})
}

// Sorted returns the faults in order of file and location, without repeats.
func (l Faults) Sorted() Faults {
	return slices.Compact(slices.SortedFunc(slices.Values(l), func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Pointer, b.Pointer), cmp.Compare(a.Message, b.Message))
	}))
}

// Err returns the sorted list as an error, or nil when it is empty.
func (l Faults) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l.Sorted()
}

// Error renders one fault a line.
func (l Faults) Error() string {
	lines := make([]string, len(l))
	for i, f := range l {
		lines[i] = f.Error()
	}
	return strings.Join(lines, "\n")
}
