// Package drift compares two models, and says what each change means to an SDK
// that is deployed and to code that is built on one.
//
// A comparison has two steps. The first walks the two contracts side by side,
// and notes each difference at its site: a schema, a member, an operation or a
// row of a table. Whether a difference breaks deployed clients follows from
// what it is, and from whether clients send or receive the site. The second
// step compares the Go symbols of the two models, and gives each broken symbol
// to the site that caused it. So a build break is never guessed.
package drift

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// comparison holds the state of one [Compare].
type comparison struct {
	was, now *side

	sites    []*site
	byKey    map[siteKey]*site
	byOrigin map[string]*site  // by the origin in OLD
	moved    map[string]string // from an origin in OLD to its counterpart in NEW, where that is another
	movedIn  map[string]bool   // the components and operations that hold such an origin
	putOff   map[string]func() // the walks of unchanged components, by origin; see [comparison.siteAt]
	newNames map[string]bool   // the origins in NEW of renamed members and parameters

	heirs  map[*model.Symbol]*model.Symbol // what each symbol of OLD becomes; nil when it is gone
	blamed map[*model.Symbol][]*site
	users  map[string][]*model.Symbol // the broken symbols that mention each type, and the broken fields of each name

	unionGetters map[string]*model.Symbol // the broken ones, by name
}

func newComparison(was, now *side) *comparison {
	return &comparison{
		was: was, now: now, byKey: map[siteKey]*site{}, byOrigin: map[string]*site{}, moved: map[string]string{},
		heirs: map[*model.Symbol]*model.Symbol{}, blamed: map[*model.Symbol][]*site{}, users: map[string][]*model.Symbol{},
		unionGetters: map[string]*model.Symbol{}, newNames: map[string]bool{}, putOff: map[string]func(){}, movedIn: map[string]bool{},
	}
}

// Compare reports what changes when the contract was gives way to now. It
// alters neither model, so several comparisons may share one.
func Compare(was, now *model.Model) Report {
	var (
		wg      sync.WaitGroup
		before  *side
		same    map[string]bool
		misfits []Misfit
	)
	wg.Go(func() { before, same = newSide(was), unchanged(was.Contract, now.Contract) })
	after := newSide(now)
	wg.Wait()
	requestsDiffer := !reflect.DeepEqual(was.Contract.Operations, now.Contract.Operations) || !maps.Equal(before.oneWay, after.oneWay) ||
		slices.ContainsFunc(keysOf(after.traffic), func(name string) bool { return after.traffic[name].sent && !same[name] })
	wg.Go(func() { misfits = newMisfits(was, now, requestsDiffer) })

	c := newComparison(before, after)
	kept, removed, added := pairOperations(was.Operations(), now.Operations())
	c.findRenames(kept, same)
	c.was.markDuties(nil)
	c.now.markDuties(c.was.renamed)

	c.components(same)
	c.operations(kept, removed, added)
	c.tables()
	c.rules()
	c.strictFaults()
	c.blameBreaks()
	wg.Wait()

	for _, m := range misfits {
		// The list may show a type in place of the field that the client needs.
		for s := c.was.symbols[m.symbol]; s != nil; s = c.leader(s) {
			for _, cause := range c.blamed[s] {
				if i := slices.IndexFunc(cause.breaks, func(b Break) bool { return b.Symbol == s.ID }); i >= 0 {
					cause.breaks[i].Runtime = true
				}
			}
		}
	}
	var changes []Change
	for _, s := range c.sites {
		if len(s.notes) > 0 {
			changes = append(changes, c.change(s))
		}
	}
	r := Report{Misfits: misfits, compared: c}
	r.Add(changes...)
	return r
}

// unchanged returns the components that both contracts spell alike.
func unchanged(was, now *load.Contract) map[string]bool {
	same := map[string]bool{}
	for name, schema := range was.Schemas {
		same[name] = schema.Same(now.Schemas[name])
	}
	return same
}

// newMisfits says which of the client's flows work with one model and not with the next.
func newMisfits(was, now *model.Model, requestsDiffer bool) (misfits []Misfit) {
	verify := (*fit.Report).VerifySymbols
	if requestsDiffer {
		verify = (*fit.Report).Verify
	}
	after := fit.Plan(now)
	verify(&after, now)
	if after.Misfits == nil && after.LeftOut == nil {
		return nil
	}
	before := fit.Plan(was)
	if before.Dialect == nil {
		return nil // The client never worked with this contract, so it has nothing to lose.
	} else if after.Misfits != nil {
		verify(&before, was)
	}
	for _, m := range after.Misfits {
		if !slices.Contains(before.Misfits, m) {
			misfits = append(misfits, Misfit{Flow: m.Flow, Reason: m.Reason, symbol: m.Symbol})
		}
	}
	for _, flow := range after.LeftOut {
		if !slices.Contains(before.LeftOut, flow) {
			misfits = append(misfits, Misfit{Flow: flow, Reason: "the operation that it calls is gone", LeftOut: true})
		}
	}
	return misfits
}

func (c *comparison) change(s *site) Change {
	change := Change{
		Kind: cmp.Or(s.kind, Changed), Subject: s.subject, Name: s.name, Details: s.notes,
		File: cmp.Or(s.file, load.OpenAPIFile), Pointer: s.pointer,
		Go:     cmp.Or(c.was.identifier(s.was), c.now.identifier(s.now)),
		Breaks: s.breaks, Reach: Reach{Broken: s.broken, Blocks: s.effects&blocks != 0, Deprecates: s.effects&deprecates != 0},
	}
	change.Reach.Renames = s.was == "" && c.newNames[s.now] || s.now == "" && s.effects&renames != 0
	if change.Reach.Deprecates && len(s.notes) == 1 {
		change.Kind = Deprecated
	}
	for _, symbol := range c.was.symbolsAt(s.was) {
		change.Reach.Own = append(change.Reach.Own, symbol.ID)
	}
	if s.replacement != nil {
		change.Replacements = []Operation{OperationOf(s.replacement)}
	}
	// The subject's own symbol comes first.
	slices.SortFunc(change.Breaks, func(a, b Break) int {
		return cmp.Compare(phrase(a.Symbol != change.Go, a.Symbol), phrase(b.Symbol != change.Go, b.Symbol))
	})
	if s.effects&(breaksClients|breaksField) != 0 {
		change.Classes = []Class{BreaksClients}
		change.Reach.EveryCall = s.effects&breaksClients != 0 || s.subject != OfMember && s.subject != OfParameter
	}
	if len(s.breaks) > 0 {
		change.Classes = append(change.Classes, BreaksBuild)
	} else if change.Classes == nil {
		change.Classes = []Class{Compatible}
	}
	for _, t := range s.traffic {
		change.Directions = append(change.Directions, phrase(t.sent, "request"), phrase(t.returned, "response"))
		change.Operations = append(change.Operations, t.operations()...)
	}
	change.Directions = slices.DeleteFunc(keysOf(setOf(change.Directions)), func(d string) bool { return d == "" })
	slices.SortFunc(change.Operations, func(a, b Operation) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method)) })
	change.Operations = slices.Compact(change.Operations)
	return change
}

// OperationOf names an operation as a report does.
func OperationOf(op *load.Operation) Operation { return Operation{op.ID, op.Method, op.Path} }
