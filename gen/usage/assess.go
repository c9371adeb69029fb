package usage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/model"
)

// Plan says what it takes to carry a service over to NEW. Nothing of it is written yet.
type Plan struct {
	Files map[string][]byte // the new content of each file that has an edit, by absolute path
	// Sources holds the content from which each of Files was made.
	Sources map[string][]byte
	Edits   []Edit
	Left    []Task
}

// Edit is one rewrite that keeps the meaning of the code. Its position is in the file before any edit.
type Edit struct {
	drift.Use
	Old, New string
}

// Task is a line that a person has to look at.
type Task struct {
	drift.Use
	Why string // Untrusted text in it has been through [drift.Quote].
}

// assessment holds the state of one [Service.Assess].
type assessment struct {
	*Service
	report *drift.Report
	names  *names
	fates  map[string]*fate // by the ID on disk
}

// fate is what becomes of a symbol of the SDK on disk.
type fate struct {
	was, now *model.Symbol // in the models of OLD and NEW; nil when there is none
	diskType string        // its type on disk
	oldType  string        // the same, with each type in it under its name in NEW
}

// Assess marks the changes in a report that concern the service, and gives each
// its lines. It adds a change for each symbol in use that this dfogen writes
// otherwise than the one that wrote the SDK. OLD must be that SDK's contract.
func (s *Service) Assess(r *drift.Report) Plan {
	a := &assessment{Service: s, report: r, names: pairNames(s.symbols, r), fates: map[string]*fate{}}
	w := newRewriter(a)
	found := a.gather(w)
	r.Assessed = true
	for i := range r.Changes {
		c := &r.Changes[i]
		concerned := found.concernedBy(*c)
		c.Uses = usesOf(concerned)
		c.Used = c.Uses != nil || c.Reach.Blocks
		// Regenerating cannot make the service send what the server now asks for.
		if c.Is(drift.BreaksClients) && slices.Contains(c.Directions, "request") && !c.Reach.Renames {
			for _, ref := range concerned {
				if isGenerated(ref.use.What) {
					w.leaveUnlessSettled(ref, "check what it sends: "+c.Line(drift.Quote))
				}
			}
		}
	}
	for i := range r.Misfits {
		m := &r.Misfits[i]
		if m.Uses = usesOf(found.inFlow[m.Flow]); m.Uses == nil && !m.LeftOut {
			m.Uses = usesOf(found.clients)
		}
		m.Used = m.Uses != nil || !m.LeftOut
		for _, ref := range found.inFlow[m.Flow] {
			w.leaveUnlessSettled(ref, fmt.Sprintf("the flow %s does not work with NEW", m.Flow))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(found.regenerated)) {
		r.Add(a.generatorsChange(id, found.regenerated[id]))
	}
	return w.plan()
}

// findings holds the service's references by what they depend on.
type findings struct {
	naming, broken map[string][]reference // by the symbol's ID in the model of OLD
	regenerated    map[string][]reference // by the ID on disk: those that a newer dfogen breaks by itself
	calling        map[drift.Operation][]reference
	inFlow         map[string][]reference // by optional flow
	clients        []reference            // those that make a client
}

// gather sorts the references, and has the rewriter settle each one that breaks.
func (a *assessment) gather(w *rewriter) findings {
	f := findings{map[string][]reference{}, map[string][]reference{}, map[string][]reference{}, map[drift.Operation][]reference{}, map[string][]reference{}, nil}
	operations := map[string]drift.Operation{}
	for _, op := range a.report.Was().Operations() {
		operations[op.Source.Pointer] = drift.OperationOf(op.Source)
	}
	inRuntime := map[string][]reference{}
	for _, ref := range slices.Concat(a.references, a.variantReferences()) {
		id := ref.use.What
		if id == "dfo.New" || id == "api.New" {
			f.clients = append(f.clients, ref)
		}
		if !isGenerated(id) {
			inRuntime[id] = append(inRuntime[id], ref)
			continue
		}
		fate := a.fateOf(id)
		if was := fate.was; was != nil && ref.kind != guessed {
			f.naming[was.ID] = append(f.naming[was.ID], ref)
			if drift.IsCall(was) {
				f.calling[operations[was.Origin]] = append(f.calling[operations[was.Origin]], ref)
			}
		}
		if w.settle(ref, fate) || fate.was != nil && fate.now != nil && fate.was.Value != fate.now.Value {
			if fate.was != nil {
				f.broken[fate.was.ID] = append(f.broken[fate.was.ID], ref)
			}
			if was := fate.was; was == nil || ownName(was.ID) != ownName(id) || model.Respell(a.symbols[id].Type, a.names.inModel) != was.Type {
				f.regenerated[id] = append(f.regenerated[id], ref)
			}
		}
	}
	for id, refs := range inRuntime {
		refs = slices.DeleteFunc(refs, func(ref reference) bool { return ref.kind == guessed })
		f.inFlow[fit.FlowOf(id)] = append(f.inFlow[fit.FlowOf(id)], refs...)
		for _, op := range fit.Reaches(a.report.Was(), id) {
			f.calling[drift.OperationOf(op.Source)] = append(f.calling[drift.OperationOf(op.Source)], refs...)
		}
	}
	return f
}

// variantReferences takes each mention of a type for a use of it as a variant, in
// each union that the service has to do with. A type becomes a union's value
// without any name in the code, so no more is known.
func (a *assessment) variantReferences() (all []reference) {
	handled := map[string]bool{}
	for _, ref := range a.references {
		for _, id := range model.Mentions(ref.use.What + " " + a.symbols[ref.use.What].Type) {
			handled[id] = handled[id] || ref.kind != guessed
		}
	}
	unions := slices.DeleteFunc(slices.Sorted(maps.Keys(handled)), func(id string) bool {
		return !handled[id] || a.symbols[id].Type != "interface" || a.fateOf(id).now == nil // One that is gone is reported as such.
	})
	for _, ref := range a.references {
		if ref.kind != named || isMember(ref.use.What) || a.fateOf(ref.use.What).now == nil {
			continue
		}
		for _, union := range unions {
			for _, id := range []string{union + ".(" + ref.use.What + ")", union + ".(*" + ref.use.What + ")"} {
				if a.symbols[id].Type == "variant" {
					as := ref
					as.kind, as.use.What = implied, id
					all = append(all, as)
				}
			}
		}
	}
	return all
}

func (a *assessment) fateOf(id string) *fate {
	f := a.fates[id]
	if f == nil {
		f = &fate{diskType: a.symbols[id].Type}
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

// ownName returns the name by which code refers to a symbol. A variant and == have none.
func ownName(id string) string { return phrase(!strings.HasSuffix(id, ")"), lastName(id)) }

// concernedBy returns the references that a change breaks, or that use what it deprecates.
func (f findings) concernedBy(c drift.Change) (refs []reference) {
	for _, id := range c.Reach.Broken {
		refs = append(refs, f.broken[id]...)
	}
	deprecates := c.Reach.Deprecates && !c.Breaking()
	if c.Is(drift.BreaksClients) || deprecates {
		for _, id := range c.Reach.Own {
			refs = append(refs, f.naming[id]...)
		}
	}
	if c.Reach.EveryCall || deprecates && c.Subject == drift.OfOperation {
		for _, op := range c.Operations {
			refs = append(refs, f.calling[op]...)
		}
	}
	// A code or a rule belongs to no operation, and concerns every client.
	if c.Reach.Blocks && refs == nil || c.Reach.EveryCall && c.Pointer == "" {
		refs = append(refs, f.clients...)
	}
	return refs
}

func usesOf(refs []reference) (uses []drift.Use) {
	for _, ref := range refs {
		uses = append(uses, ref.use)
	}
	slices.SortFunc(uses, compareUses)
	return slices.Compact(uses)
}

func compareUses(a, b drift.Use) int {
	return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.What, b.What))
}

// IsGeneratorsChange reports whether a change is one that [Service.Assess] has added. It has no file of the contract.
func IsGeneratorsChange(c drift.Change) bool { return c.File == "" }

// generatorsChange reports a symbol that this dfogen writes otherwise for the same contract.
func (a *assessment) generatorsChange(id string, refs []reference) drift.Change {
	c := drift.Change{
		Classes: []drift.Class{drift.BreaksBuild}, Kind: drift.Removed, Subject: drift.OfSymbol, Name: id, Go: id,
		Details: []string{"changed since the dfogen that wrote the SDK"}, Used: true, Uses: usesOf(refs),
	}
	b := drift.Break{Symbol: id, Old: a.symbols[id].Type}
	if was := a.fates[id].was; was != nil {
		c.Kind, b.New = drift.Changed, was.Type
		if ownName(was.ID) != ownName(id) {
			c.Kind, c.Details, b.RenamedTo = drift.Renamed, []string{"renamed since the dfogen that wrote the SDK"}, was.ID
		}
	}
	c.Breaks = []drift.Break{b}
	return c
}
