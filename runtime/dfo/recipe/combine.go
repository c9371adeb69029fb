//dfogen:flow analysis

package recipe

import (
	"slices"

	"github.com/dfogen/dfogen/out/wire"
)

// Share holds the arguments of [Recipe.ShareOf]. It needs By or Total.
type Share struct {
	By    []string  // The columns whose combinations each get a share.
	Total *Recipe   // What to divide by. By default it is the sum over every combination of By.
	On    []Pairing // How rows find their row of Total.
}

// ShareOf gives each row as a percentage of a total in the same period.
func (r Recipe) ShareOf(args Share) Recipe {
	a := argumentsOf("ShareOf")
	a.require(args.Total != nil || len(args.By) > 0, "needs a column in By, or a Total")
	a.require(args.Total != nil || args.On == nil, "takes On only with a Total")
	if len(args.By) > 0 {
		a.values["numerator_by"] = a.texts("By", args.By...)
	}
	return r.step(wire.VerbShareOf, a.pair(args.On), args.Total)
}

// QuotientOf divides each row by the row of other that it is paired with, as for aid per person.
func (r Recipe) QuotientOf(other Recipe, on ...Pairing) Recipe {
	return r.step(wire.VerbQuotientOf, argumentsOf("QuotientOf").pair(on), &other)
}

// SumOf adds to each row the row of other that it is paired with.
func (r Recipe) SumOf(other Recipe, on ...Pairing) Recipe {
	return r.step(wire.VerbSumOf, argumentsOf("SumOf").pair(on), &other)
}

// Compare subtracts from each row the row of other that it is paired with.
func (r Recipe) Compare(other Recipe, on ...Pairing) Recipe {
	return r.step(wire.VerbCompare, argumentsOf("Compare").pair(on), &other)
}

// Join gives the paired rows of both recipes, one below the other. The column stat_var tells them apart.
func (r Recipe) Join(other Recipe, on ...Pairing) Recipe {
	return r.step(wire.VerbJoin, argumentsOf("Join").pair(on), &other)
}

// Pairing says which rows of two recipes belong together: those that agree in
// the period and in the given columns. Without one the server picks the columns.
type Pairing struct{ own, other []string }

// On pairs rows by columns that have the same name in both recipes.
func On(columns ...string) Pairing {
	columns = slices.Clone(columns)
	return Pairing{columns, columns}
}

// Pair pairs rows by a column that the other recipe names differently, as in Pair("destination", "place").
func Pair(own, other string) Pairing { return Pairing{[]string{own}, []string{other}} }

// pair sets "on": a list if both sides use the same names, and otherwise a map.
func (a *arguments) pair(pairings []Pairing) *arguments {
	if pairings == nil {
		return a
	}
	const empty = "needs a column to pair rows on; leave the pairing out for the server's choice"
	a.require(len(pairings) > 0, empty)
	var own, other []string
	for _, p := range pairings {
		a.require(len(p.own) > 0, empty)
		own, other = append(own, a.texts("a pairing", p.own...)...), append(other, a.texts("a pairing", p.other...)...)
	}
	renames := object{}
	for i, column := range own {
		a.require(renames[column] == nil, "pairs %q twice", column)
		renames[column] = other[i]
	}
	if a.values["on"] = renames; slices.Equal(own, other) {
		a.values["on"] = own
	}
	return a
}
