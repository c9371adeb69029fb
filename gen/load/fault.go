package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Fault is one problem at one place in a contract.
type Fault struct {
	File         string // slash-separated, relative to the contract folder
	Line, Column int    // from 1; zero when Pointer gives the place
	Pointer      string // a JSON pointer into File, or empty
	Message      string
}

// Error renders the fault on one line, whatever the contract's text holds.
func (f Fault) Error() string {
	place := f.File
	if f.Line > 0 {
		place += fmt.Sprintf(":%d:%d", f.Line, f.Column)
	}
	if f.Pointer != "" {
		place += "#" + f.Pointer
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, place+": "+f.Message)
}

// Faults holds every fault of one run.
type Faults []Fault

// Addf records a fault at a JSON pointer.
func (l *Faults) Addf(file, pointer, format string, args ...any) {
	*l = append(*l, Fault{File: file, Pointer: pointer, Message: fmt.Sprintf(format, args...)})
}

// Sorted returns the faults by file and place, each once.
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
