package drift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dfogen/dfogen/gen/model"
)

// Class says what a change means to those who use the SDK.
type Class string

// The classes. A change may be in both breaking ones.
const (
	BreaksClients Class = "breaks-clients" // An SDK deployed from OLD misbehaves against the NEW server.
	BreaksBuild   Class = "breaks-build"   // Regenerating breaks code that compiles today.
	Compatible    Class = "compatible"
)

// Kind says what happened to a subject.
type Kind string

// The kinds of change.
const (
	Added      Kind = "added"
	Removed    Kind = "removed"
	Renamed    Kind = "renamed"
	Deprecated Kind = "deprecated" // Nothing else happened to it.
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
	OfRule        Subject = "rule"
	OfConstant    Subject = "constant"
	OfStrictEntry Subject = "strict-entry"
	OfSymbol      Subject = "symbol" // A Go symbol changes, and no one part of the contract is the cause.
)

// These give the order of a report.
var (
	classes  = []Class{BreaksClients, BreaksBuild, Compatible}
	subjects = []Subject{OfOperation, OfParameter, OfRequest, OfResponse, OfSchema, OfMember, OfValue, OfCode, OfRule, OfConstant, OfStrictEntry, OfSymbol}
)

// Report holds every change between two contracts.
type Report struct {
	Old, New Revision // The caller of [Compare] sets these.

	// Misfits says what keeps the client's flows from working with NEW, and did not with OLD.
	Misfits []Misfit
	// Changes has those that break clients first, then those that break only the build, then the rest.
	Changes []Change
	// Assessed says that a service's code was searched, so that Used and Uses are filled in.
	Assessed bool

	lineage *lineage
}

// Revision names one side of a comparison.
type Revision struct {
	Source string `json:"source"` // a URL without credentials, a folder, or "embedded"
	Commit string `json:"commit"` // of the contract's repository; empty when it is not known
	Server string `json:"server"` // the commit of the server that gave the OpenAPI document; may be empty
}

// Misfit is one reason why a flow of the client does not work with NEW.
type Misfit struct {
	Flow    string `json:"flow"`
	Reason  string `json:"reason"`
	LeftOut bool   `json:"left_out"` // If true, generate leaves the flow out. Otherwise it refuses NEW.
	Used    bool   `json:"used"`
	Uses    []Use  `json:"uses"`

	symbol string // the ID of the generated symbol that is the cause, if one is
}

// Change is all that happened to one subject.
type Change struct {
	Classes []Class `json:"classes"`
	Kind    Kind    `json:"kind"`
	Subject Subject `json:"subject"`
	Name    string  `json:"name"`
	// Details are phrases for people. The contract's text in them has been through [Quote].
	Details []string `json:"details"`

	File    string `json:"file"`
	Pointer string `json:"pointer"` // into NEW's file, or into OLD's for a removal; empty outside the OpenAPI document

	Go           string      `json:"go"` // the subject's identifier in OLD, or in NEW for an addition
	Breaks       []Break     `json:"breaks"`
	Directions   []string    `json:"directions"` // "request", "response"
	Operations   []Operation `json:"operations"`
	Replacements []Operation `json:"replacements"` // what likely does the work of an operation now; at most one

	Used  bool  `json:"used"` // The change breaks the service, or deprecates something that it uses.
	Uses  []Use `json:"uses"`
	Reach Reach `json:"-"`
}

// Reach says which code a change concerns, for those who search a service for it.
type Reach struct {
	Broken []string // the IDs of all the symbols that it breaks, with those that Breaks leaves out
	// Origins holds the origins of the symbols that it concerns though code that names them
	// still compiles: what it deprecates, and what no longer works in a deployed client.
	Origins []string

	// EveryCall says that a deployed client breaks on any call of the change's
	// operations. Without it, a client breaks only if it sets or reads the subject.
	EveryCall   bool
	Renames     bool   // It removes or adds a member or a parameter that is only renamed.
	Blocks      bool   // generate refuses NEW because of it.
	Replacement string // how code calls the one of its Replacements, such as Graph.GetNode
}

// Break is a Go symbol of OLD that NEW no longer has as it was.
type Break struct {
	Symbol    string `json:"symbol"`
	Old       string `json:"old"` // its type
	New       string `json:"new"` // empty when it is gone
	RenamedTo string `json:"renamed_to"`
	Runtime   bool   `json:"runtime"` // The client needs it, so generate refuses NEW.
}

// Operation is one that a change touches.
type Operation struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Path   string `json:"path"`
}

// Use is a line of a service that a change concerns.
type Use struct {
	File   string `json:"file"` // a relative slash path; untrusted text, like What
	Line   int    `json:"line"`
	Column int    `json:"column"`
	What   string `json:"what"` // the ID of the symbol that the line names
}

// String returns the use as file:line.
func (u Use) String() string { return fmt.Sprintf("%s:%d", u.File, u.Line) }

// Is reports whether the change is in a class.
func (c Change) Is(class Class) bool { return slices.Contains(c.Classes, class) }

// Breaking reports whether the change is in a breaking class.
func (c Change) Breaking() bool { return !c.Is(Compatible) }

func (c Change) breaksService() bool { return c.Used && c.Breaking() }

// Count returns the number of changes in a class.
func (r Report) Count(class Class) int {
	return len(where(r.Changes, func(c Change) bool { return c.Is(class) }))
}

// Breaking reports whether a change is in a breaking class, or the client no longer fits.
func (r Report) Breaking() bool {
	return len(r.Misfits) > 0 || slices.ContainsFunc(r.Changes, Change.Breaking)
}

// Verdict returns "breaking", "compatible" or "unchanged".
func (r Report) Verdict() string {
	if r.Breaking() {
		return "breaking"
	} else if len(r.Changes) > 0 {
		return "compatible"
	}
	return "unchanged"
}

// Thresholds lists the values of the flag --fail-on, which [Report.Fails] takes.
var Thresholds = []string{"breaking", "clients", FailOnUsed, "any", "never"}

// FailOnUsed is the threshold that needs a service to be searched.
const FailOnUsed = "used"

// Fails reports whether the report is a finding at a threshold.
func (r Report) Fails(threshold string) bool {
	switch threshold {
	case "breaking":
		return r.Breaking()
	case "clients":
		return r.Count(BreaksClients) > 0
	case FailOnUsed:
		return slices.ContainsFunc(r.Changes, Change.breaksService) || slices.ContainsFunc(r.Misfits, func(m Misfit) bool { return m.Used })
	}
	return threshold == "any" && r.Verdict() != "unchanged"
}

// Was returns the model of OLD.
func (r Report) Was() *model.Model { return r.lineage.was.Model }

// Now returns the model of NEW.
func (r Report) Now() *model.Model { return r.lineage.now.Model }

// Fate returns the symbol of OLD that has an ID, and what it becomes in NEW. Either may be nil.
func (r Report) Fate(id string) (was, now *model.Symbol) {
	if was = r.Was().Symbols()[id]; was == nil {
		return nil, nil
	}
	return was, r.lineage.heir(was)
}

// Sort puts the changes into the report's order.
func (r Report) Sort() {
	slices.SortStableFunc(r.Changes, func(a, b Change) int {
		return cmp.Or(
			slices.Index(classes, a.Classes[0])-slices.Index(classes, b.Classes[0]),
			slices.Index(subjects, a.Subject)-slices.Index(subjects, b.Subject),
			cmp.Compare(a.Name, b.Name))
	})
}
