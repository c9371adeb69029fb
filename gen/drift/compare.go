// Package drift compares two models, and says what each change means to an SDK
// that is deployed and to code that is built on one.
//
// It walks the two contracts side by side and notes each difference at its
// site: a schema, a member, an operation, a table's row. Whether a difference
// breaks clients follows from the note and from how the site is used. Whether it
// breaks the build is never guessed: the two Go surfaces are compared, and each
// broken symbol is traced to the site that caused it.
package drift

import (
	"cmp"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// comparison holds the state of one [Compare].
type comparison struct {
	was, now *side
	renames  map[string]string // of components, from OLD's name to NEW's

	sites    []*site
	byKey    map[siteKey]*site
	byOrigin map[string]*site  // by origins in OLD
	moved    map[string]string // an origin in OLD to its counterpart in NEW
}

// Compare reports what changes when the contract was gives way to now.
func Compare(was, now *model.Model) Report {
	c := &comparison{
		was: newSide(was), now: newSide(now),
		byKey: map[siteKey]*site{}, byOrigin: map[string]*site{}, moved: map[string]string{},
	}
	kept, removed, added := pairOperations(was.Operations(), now.Operations())
	c.findRenames(kept)
	c.was.markDuties(nil)
	c.now.markDuties(c.renames)

	c.components()
	c.operations(kept, removed, added)
	c.tables()
	c.rules()
	c.strictFaults()
	c.traceBreaks()
	return c.report()
}

func (c *comparison) report() Report {
	changes := []Change{}
	for _, s := range c.sites {
		if len(s.notes) > 0 {
			changes = append(changes, c.change(s))
		}
	}
	classes := []Class{BreaksClients, BreaksBuild, Compatible}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(
			slices.Index(classes, a.Classes[0])-slices.Index(classes, b.Classes[0]),
			slices.Index(subjects, a.Subject)-slices.Index(subjects, b.Subject),
			cmp.Compare(a.Name, b.Name))
	})
	return Report{changes}
}

func (c *comparison) change(s *site) Change {
	change := Change{
		Kind: cmp.Or(s.kind, Changed), Subject: s.subject, Name: s.name, Details: s.notes,
		File: cmp.Or(s.file, load.OpenAPIFile), Pointer: s.pointer,
		Go:     cmp.Or(c.was.identifier(s.was), c.now.identifier(s.now)),
		Breaks: append([]Break{}, s.breaks...), Directions: []string{}, Operations: []Operation{},
	}
	if slices.Equal(s.notes, []string{deprecatedNote}) {
		change.Kind = Deprecated
	}
	rank := func(b Break) string { return phrase(b.Symbol != change.Go, b.Symbol) } // its own comes first
	slices.SortFunc(change.Breaks, func(a, b Break) int { return cmp.Compare(rank(a), rank(b)) })
	if s.effects&breaksClients != 0 {
		change.Classes = append(change.Classes, BreaksClients)
	}
	if len(s.breaks) > 0 {
		change.Classes = append(change.Classes, BreaksBuild)
	}
	if change.Classes == nil {
		change.Classes = []Class{Compatible}
	}
	var all traffic
	for _, t := range s.traffic {
		all.sent, all.returned = all.sent || t.sent, all.returned || t.returned
		for _, op := range t.operations {
			change.Operations = append(change.Operations, Operation{op.ID, op.Method, op.Path})
		}
	}
	slices.SortFunc(change.Operations, func(a, b Operation) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method)) })
	change.Operations = slices.Compact(change.Operations)
	if all.sent {
		change.Directions = append(change.Directions, "request")
	}
	if all.returned {
		change.Directions = append(change.Directions, "response")
	}
	return change
}
