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
	"reflect"
	"slices"
	"sync"

	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// Compare reports what changes when the contract was gives way to now. It
// alters neither model, so several comparisons may share one.
func Compare(was, now *model.Model) Report { return compare(was, now, true) }

// CompareWithoutClient is [Compare] for an output without the runtime, so its report has no misfits.
func CompareWithoutClient(was, now *model.Model) Report { return compare(was, now, false) }

func compare(was, now *model.Model, withClient bool) Report {
	var (
		wg      sync.WaitGroup
		before  *side
		misfits []Misfit
	)
	wg.Go(func() { before = newSide(was) })
	after, same := newSide(now), map[string]bool{}
	for name, schema := range was.Contract.Schemas {
		same[name] = schema.Same(now.Contract.Schemas[name])
	}
	wg.Wait()

	c := newComparison(before, after)
	kept, removed, added := match(was.Operations(), now.Operations(), route, sentAs, operationID)
	c.findRenames(kept, same)
	before.markStrict(nil)
	after.markStrict(before.renamed)
	before.markDuties()

	otherMarks := c.withOtherMarks()
	if withClient {
		requestsDiffer := len(otherMarks) > 0 || !reflect.DeepEqual(was.Contract.Operations, now.Contract.Operations) ||
			slices.ContainsFunc(keysOf(after.requests), func(name string) bool { return !same[name] })
		wg.Go(func() { misfits = newMisfits(was, now, requestsDiffer) })
	}

	c.components(same, otherMarks)
	c.operations(kept, removed, added)
	c.tables()
	c.rules()
	c.strictFaults()
	symbols := c.compareSymbols(kept)
	wg.Wait()

	r := Report{Misfits: misfits, lineage: symbols}
	needed := symbols.neededBy(misfits)
	for _, s := range c.sites {
		if s.Details != nil {
			r.Changes = append(r.Changes, symbols.change(s, needed))
		}
	}
	r.Sort()
	return r
}

// newMisfits says which of the client's flows work with one model and not with the
// next. Checking the client's requests takes long, so it is skipped when none can differ.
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
	for _, m := range without(after.Misfits, before.Misfits) {
		misfits = append(misfits, Misfit{Flow: m.Flow, Reason: m.Reason, symbol: m.Symbol})
	}
	for _, flow := range without(after.LeftOut, before.LeftOut) {
		misfits = append(misfits, Misfit{Flow: flow, Reason: "the operation that it calls is gone", LeftOut: true})
	}
	return misfits
}

// change completes a site's [Change] from its effects and its broken symbols.
func (l *lineage) change(s *site, needed map[*model.Symbol]bool) Change {
	c := s.Change
	c.File = cmp.Or(c.File, load.OpenAPIFile)
	c.Go = cmp.Or(l.was.identifier(s.was), l.now.identifier(s.now))
	for _, symbol := range s.broken {
		c.Reach.Broken = append(c.Reach.Broken, symbol.ID)
		if l.leader(symbol) == nil {
			c.Breaks = append(c.Breaks, l.breakOf(symbol, needed[symbol]))
		}
	}
	// The subject's own symbol comes first.
	slices.SortFunc(c.Breaks, func(a, b Break) int {
		return cmp.Compare(phrase(a.Symbol != c.Go, a.Symbol), phrase(b.Symbol != c.Go, b.Symbol))
	})
	if s.has(deprecates) && len(c.Details) == 1 {
		c.Kind = Deprecated
	}
	if s.has(breaksClients | breaksField) {
		c.Classes = []Class{BreaksClients}
		c.Reach.EveryCall = s.has(breaksClients) || !s.isField()
	}
	if c.Breaks != nil {
		c.Classes = append(c.Classes, BreaksBuild)
	} else if c.Classes == nil {
		c.Classes = []Class{Compatible}
	}
	if s.was != "" && (c.Is(BreaksClients) || s.has(deprecates) && !c.Breaking()) {
		c.Reach.Origins = []string{s.was}
	}
	for _, op := range s.traffic.operations() {
		c.Operations = append(c.Operations, operationOf(op))
		if c.Reach.EveryCall {
			c.Reach.Origins = append(c.Reach.Origins, op.Pointer)
		}
	}
	c.Directions = s.traffic.directions()
	c.Reach.Blocks = s.has(blocks)
	c.Reach.Renames = s.has(renames) && (s.was == "" || s.now == "")
	return c
}
