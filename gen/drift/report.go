package drift

import "slices"

// Class says what a change means to those who use the SDK.
type Class string

// The classes. A change may be in both breaking ones.
const (
	BreaksClients Class = "breaks-clients" // an SDK deployed from OLD misbehaves against the NEW server
	BreaksBuild   Class = "breaks-build"   // regenerating breaks code that compiles today
	Compatible    Class = "compatible"
)

// Kind says what happened to a subject.
type Kind string

// The kinds of change.
const (
	Added      Kind = "added"
	Removed    Kind = "removed"
	Renamed    Kind = "renamed"
	Deprecated Kind = "deprecated" // and nothing else
	Changed    Kind = "changed"
)

// Subject is the sort of thing that changed.
type Subject string

// The subjects of a change.
const (
	OfOperation   Subject = "operation"
	OfParameter   Subject = "parameter"
	OfRequest     Subject = "request"
	OfResponse    Subject = "response"
	OfSchema      Subject = "schema"
	OfMember      Subject = "member"
	OfValue       Subject = "value"
	OfCode        Subject = "code"
	OfConstant    Subject = "constant"
	OfStrictEntry Subject = "strict-entry"
	OfSymbol      Subject = "symbol" // a Go symbol that no one place in the contract gives
)

// subjects is the order of a report.
var subjects = []Subject{OfOperation, OfParameter, OfRequest, OfResponse, OfSchema, OfMember, OfValue, OfCode, OfConstant, OfStrictEntry, OfSymbol}

// Report holds every change between two contracts: first those that break
// clients, then those that break only the build, then the compatible ones.
type Report struct{ Changes []Change }

// Change is all that happened to one subject.
type Change struct {
	Classes []Class `json:"classes"`
	Kind    Kind    `json:"kind"`
	Subject Subject `json:"subject"`
	Name    string  `json:"name"`
	// Details are phrases for people. The contract's text in them is made
	// printable, and stands between backticks.
	Details []string `json:"details"`

	File    string `json:"file"`
	Pointer string `json:"pointer"` // into NEW's file, or into OLD's for a removal; empty for a table's row

	Go         string      `json:"go"` // the subject's identifier in OLD, or in NEW for an addition
	Breaks     []Break     `json:"breaks"`
	Directions []string    `json:"directions"` // "request", "response"
	Operations []Operation `json:"operations"`
}

// Break is a Go symbol of OLD that NEW no longer has as it was.
type Break struct {
	Symbol    string `json:"symbol"`
	Old       string `json:"old"` // its type
	New       string `json:"new"` // empty when it is gone
	RenamedTo string `json:"renamed_to"`
	Runtime   bool   `json:"runtime"` // the runtime uses it, so generate refuses NEW
}

// Operation is one that a change touches.
type Operation struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Path   string `json:"path"`
}

// Is reports whether the change is in a class.
func (c Change) Is(class Class) bool { return slices.Contains(c.Classes, class) }

// Count returns the number of changes in a class.
func (r Report) Count(class Class) (n int) {
	for _, c := range r.Changes {
		if c.Is(class) {
			n++
		}
	}
	return n
}

// Breaking reports whether any change is in a breaking class.
func (r Report) Breaking() bool { return r.Count(Compatible) < len(r.Changes) }
