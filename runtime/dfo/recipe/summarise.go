//dfogen:flow analysis

package recipe

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/out/wire"
)

// Aggregation is a way to turn the values of several rows into one.
type Aggregation string

// The values of [Aggregation].
const (
	Sum  Aggregation = "sum"
	Mean Aggregation = "mean"
	Max  Aggregation = "max"
	Min  Aggregation = "min"
)

// Aggregate holds the arguments of [Recipe.Aggregate].
type Aggregate struct {
	By   []string    // The columns to keep besides the period.
	How  Aggregation // The default is Sum.
	Unit string      // The server's "unit" argument, for a dataset that has several units.

	// AllowSparseBreakdowns accepts a column of By that many rows leave empty,
	// which the server otherwise refuses with coverage_insufficient.
	AllowSparseBreakdowns bool
}

// Aggregate gives one row for each period and each combination of the columns of By. It never adds periods together.
func (r Recipe) Aggregate(args Aggregate) Recipe {
	const period = "time_period"
	a := argumentsOf("Aggregate")
	by := slices.DeleteFunc(a.texts("By", args.By...), func(column string) bool { return column == period })
	a.values["group_by"] = append([]string{period}, by...)
	a.aggregation(cmp.Or(args.How, Sum))
	a.unit(args.Unit)
	a.flag("allow_sparse_breakdowns", args.AllowSparseBreakdowns)
	return r.step(wire.VerbAggregate, a, nil)
}

// Change is the kind of change that [Recipe.Growth] measures.
type Change string

// The values of [Change].
const (
	Relative   Change = "relative" // A fraction of the first value: 0.25 is 25 per cent.
	Difference Change = "absolute" // The last value less the first, in the dataset's unit.
)

// Growth holds the arguments of [Recipe.Growth].
type Growth struct {
	Window Window   // It is required, and the server wants its end after its start.
	By     []string // The columns that tell the series apart.
	Change Change   // The default is Relative.
	Unit   string   // The server's "unit" argument, for a dataset that has several units.
}

// Growth gives the change of each series from the start of a window to its end.
// A series that lacks either end is left out, and the fetch warns of it.
func (r Recipe) Growth(args Growth) Recipe {
	a, change := argumentsOf("Growth"), cmp.Or(args.Change, Relative)
	a.require(change == Relative || change == Difference, "takes recipe.Relative or recipe.Difference as its Change, not %q", change)
	a.window(args.Window)
	a.values["entity_by"], a.values["change"] = a.texts("By", args.By...), change
	a.unit(args.Unit)
	return r.step(wire.VerbGrowth, a, nil)
}

// Rank holds the arguments of [Recipe.Rank]. Only By is required.
type Rank struct {
	By        []string    // The columns whose combinations are ranked.
	Per       []string    // Rank separately within each combination of these. None of them may be in By.
	PerPeriod bool        // Rank separately within each period.
	Window    Window      // The periods that count.
	How       Aggregation // How the rows of one combination become the value that is ranked.
	Limit     *int        // Keep only this many, from 1 to 1000, as in new(10).
	Ascending bool        // Put the smallest first.
	Unit      string      // The server's "unit" argument, for a dataset that has several units.

	// AllowSparseBreakdowns is as for [Aggregate].
	AllowSparseBreakdowns bool
}

// Rank orders the combinations of the columns of By, the largest first.
func (r Recipe) Rank(args Rank) Recipe {
	a := argumentsOf("Rank")
	a.require(len(args.By) > 0, "needs a column in By")
	a.values["rank_by"] = a.texts("By", args.By...)
	if args.Per != nil {
		a.require(len(args.Per) > 0, "needs a column in Per, or a nil Per")
		for i, column := range args.Per {
			a.require(!slices.Contains(args.By, column), "has %q in both By and Per", column)
			a.require(!slices.Contains(args.Per[:i], column), "has %q in Per twice", column)
		}
		a.values["partition_by"] = a.texts("Per", args.Per...)
	}
	if args.Window != (Window{}) {
		a.window(args.Window)
	}
	if args.How != "" {
		a.aggregation(args.How)
	}
	if args.Limit != nil {
		a.require(*args.Limit >= 1 && *args.Limit <= 1000, "takes a Limit from 1 to 1000, not %d", *args.Limit)
		a.values["limit"] = *args.Limit
	}
	a.unit(args.Unit)
	a.flag("ascending", args.Ascending)
	a.flag("per_period", args.PerPeriod)
	a.flag("allow_sparse_breakdowns", args.AllowSparseBreakdowns)
	return r.step(wire.VerbRank, a, nil)
}

func (a *arguments) aggregation(how Aggregation) {
	a.require(slices.Contains([]Aggregation{Sum, Mean, Max, Min}, how), "takes Sum, Mean, Max or Min as How, not %q", how)
	a.values["aggregation"] = how
}

func (a *arguments) unit(unit string) {
	if unit != "" {
		a.values["unit"] = a.texts("Unit", unit)[0]
	}
}

// Window is a span of years, both ends included.
type Window struct{ Start, End Period }

// Years returns the window from one year to another.
func Years(start, end int) Window { return Window{Year(start), Year(end)} }

// Period is one end of a [Window]: a [Year] or a [LatestYear].
type Period struct {
	n       int
	given   bool
	rolling bool
}

// Year is a fixed year, from 1000 to 9999.
func Year(year int) Period { return Period{n: year, given: true} }

// LatestYear is the latest year that the data holds, moved by an offset from
// -9999 to 0. It moves on when the recipe is run on newer data.
func LatestYear(offset int) Period { return Period{n: offset, given: true, rolling: true} }

func (a *arguments) window(w Window) {
	a.require(w.Start.given && w.End.given, "needs a Window with both ends, such as recipe.Years(2015, 2020)")
	a.values["window_start"], a.values["window_end"] = a.period(w.Start), a.period(w.End)
}

func (a *arguments) period(p Period) any {
	if p.rolling {
		a.require(p.n >= -9999 && p.n <= 0, "takes a LatestYear offset from -9999 to 0, not %d", p.n)
		return object{"anchor": "latest", "offset": p.n}
	}
	a.require(p.n >= 1000 && p.n <= 9999, "takes a year from 1000 to 9999, not %d", p.n)
	return strconv.Itoa(p.n)
}
