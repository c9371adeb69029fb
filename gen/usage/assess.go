package usage

import (
	"cmp"
	"fmt"
	"go/ast"
	"maps"
	"slices"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/model"
)

// assessment holds the state of one [Service.Assess].
type assessment struct {
	*Service
	report *drift.Report
	names  *names
	fates  map[string]*fate // by the ID on disk

	// The service's references, by what they depend on.
	byOrigin    index // by a part of OLD that gives their symbol, or an operation that they call
	byFlow      index // by optional flow
	broken      index // those that NEW breaks, by the symbol's ID in the model of OLD
	regenerated index // those that a newer dfogen breaks by itself, by the ID on disk
	clients     []reference

	// Every edit replaces one identifier, so no two edits can overlap.
	edits map[ast.Node]Edit
	tasks map[ast.Node]Task
}

type index map[string][]reference

func (x index) add(key string, refs ...reference) { x[key] = append(x[key], refs...) }

// Assess marks the changes in a report that concern the service, and gives each
// its lines. It adds a change for each symbol in use that this dfogen writes
// otherwise than the one that wrote the SDK. OLD must be that SDK's contract.
func (s *Service) Assess(r *drift.Report) Plan {
	a := &assessment{
		Service: s, report: r, names: pairNames(s.symbols, r.Was()), fates: map[string]*fate{},
		byOrigin: index{}, byFlow: index{}, broken: index{}, regenerated: index{}, edits: map[ast.Node]Edit{}, tasks: map[ast.Node]Task{},
	}
	a.gather()
	r.Assessed = true
	for i := range r.Changes {
		c := &r.Changes[i]
		concerned := a.concernedBy(*c)
		c.Uses = usesOf(concerned)
		c.Used = c.Uses != nil || c.Reach.Blocks
		// Regenerating cannot make the service send what the server now asks for.
		needsCheck := c.Is(drift.BreaksClients) && slices.Contains(c.Directions, "request") && !c.Reach.Renames
		for _, ref := range concerned {
			if needsCheck && isGenerated(ref.What) {
				a.leave(ref, "check what it sends: %s", c.Line(drift.Quote))
			}
		}
	}
	for i := range r.Misfits {
		m := &r.Misfits[i]
		if m.Uses = usesOf(a.byFlow[m.Flow]); m.Uses == nil && !m.LeftOut {
			m.Uses = usesOf(a.clients)
		}
		m.Used = m.Uses != nil || !m.LeftOut
		for _, ref := range a.byFlow[m.Flow] {
			a.leave(ref, "the flow %s does not work with NEW", m.Flow)
		}
	}
	for id, refs := range a.regenerated {
		r.Changes = append(r.Changes, generatorsChange(a.fates[id], refs))
	}
	r.Sort()
	return a.plan()
}

// gather files each reference under all that it depends on.
func (a *assessment) gather() {
	inRuntime := index{}
	for _, ref := range slices.Concat(a.references, a.variantReferences()) {
		if ref.What == "dfo.New" || ref.What == "api.New" {
			a.clients = append(a.clients, ref)
		}
		if isGenerated(ref.What) {
			a.examine(ref, a.fateOf(ref.What))
		} else if ref.kind != guessed {
			inRuntime.add(ref.What, ref)
		}
	}
	for id, refs := range inRuntime {
		a.byFlow.add(fit.FlowOf(id), refs...)
		for _, op := range fit.Reaches(a.report.Was(), id) {
			a.byOrigin.add(op.Source.Pointer, refs...)
		}
	}
}

// examine files a reference to a generated symbol, and settles it if it breaks.
func (a *assessment) examine(ref reference, f *fate) {
	breaks := a.settle(ref, f)
	if f.was == nil {
		a.regenerated.add(f.id, ref)
		return
	}
	if ref.kind != guessed && f.was.Role != model.RoleIncidental {
		a.byOrigin.add(f.was.Origin, ref)
	}
	if breaks || f.was.Value != f.now.Value {
		a.broken.add(f.was.ID, ref)
		if ownName(f.was.ID) != ownName(f.id) || model.Respell(f.diskType, a.names.inModel) != f.was.Type {
			a.regenerated.add(f.id, ref)
		}
	}
}

// variantReferences takes each mention of a type for a use of it as a variant, in
// each union that the service has to do with. A type becomes a union's value
// without any name in the code, so no more is known.
func (a *assessment) variantReferences() (all []reference) {
	handled, naming := map[string]bool{}, index{}
	for _, ref := range a.references {
		for _, id := range model.Mentions(ref.What + " " + a.symbols[ref.What].Type) {
			handled[id] = handled[id] || ref.kind != guessed
		}
		if ref.kind == named && a.fateOf(ref.What).now != nil { // A type that is gone is reported as such, like a union below.
			naming.add(ref.What, ref)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(a.symbols)) {
		if union := ownerOf(id); a.symbols[id].Type == "variant" && handled[union] && a.fateOf(union).now != nil {
			for _, ref := range naming[model.Mentions(id)[1]] {
				ref.kind, ref.What = implied, id
				all = append(all, ref)
			}
		}
	}
	return all
}

// concernedBy returns the references that a change breaks, or that use what it deprecates.
func (a *assessment) concernedBy(c drift.Change) (refs []reference) {
	for _, id := range c.Reach.Broken {
		refs = append(refs, a.broken[id]...)
	}
	for _, origin := range c.Reach.Origins {
		refs = append(refs, a.byOrigin[origin]...)
	}
	// A code or a rule belongs to no operation, and concerns every client.
	if c.Reach.Blocks && refs == nil || c.Reach.EveryCall && c.Pointer == "" {
		refs = append(refs, a.clients...)
	}
	return refs
}

func usesOf(refs []reference) (uses []drift.Use) {
	for _, ref := range refs {
		uses = append(uses, ref.Use)
	}
	slices.SortFunc(uses, compareUses)
	return slices.Compact(uses)
}

func compareUses(a, b drift.Use) int {
	return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.What, b.What))
}

// fate is what becomes of a symbol of the SDK on disk.
type fate struct {
	id       string
	was, now *model.Symbol // in the models of OLD and NEW; nil when there is none
	diskType string        // its type on disk
	oldType  string        // the same, with each type in it under its name in NEW
}

func (a *assessment) fateOf(id string) *fate {
	f := a.fates[id]
	if f == nil {
		f = &fate{id: id, diskType: a.symbols[id].Type}
		f.was, f.now = a.report.Fate(a.names.inModel(id))
		f.oldType = model.Respell(f.diskType, a.idNow)
		a.fates[id] = f
	}
	return f
}

// idNow returns the ID in NEW of a type on disk, or its ID on disk if it is gone.
func (a *assessment) idNow(id string) string {
	if _, now := a.report.Fate(a.names.inModel(id)); now != nil {
		return now.ID
	}
	return id
}

// becomes completes a sentence about a symbol that is not gone.
func (f *fate) becomes() string {
	if f.oldType == f.now.Type {
		return "is now " + drift.Quote(f.now.ID)
	}
	return fmt.Sprintf("%shas the type %s, and had %s",
		phrase(ownName(f.now.ID) != ownName(f.id), "is now "+drift.Quote(f.now.ID)+", "), drift.Quote(f.now.Type), drift.Quote(f.diskType))
}

// IsGeneratorsChange reports whether a change is one that [Service.Assess] has added. It has no file of the contract.
func IsGeneratorsChange(c drift.Change) bool { return c.File == "" }

// generatorsChange reports a symbol that this dfogen writes otherwise for the same contract.
func generatorsChange(f *fate, refs []reference) drift.Change {
	kind, what, b := drift.Removed, "changed", drift.Break{Symbol: f.id, Old: f.diskType}
	if f.was != nil {
		kind, b.New = drift.Changed, f.was.Type
		if ownName(f.was.ID) != ownName(f.id) {
			kind, what, b.RenamedTo = drift.Renamed, "renamed", f.was.ID
		}
	}
	return drift.Change{
		Classes: []drift.Class{drift.BreaksBuild}, Kind: kind, Subject: drift.OfSymbol, Name: f.id, Go: f.id, Breaks: []drift.Break{b},
		Details: []string{what + " since the dfogen that wrote the SDK"}, Used: true, Uses: usesOf(refs),
	}
}
