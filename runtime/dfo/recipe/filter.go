//dfogen:flow analysis

package recipe

import (
	"math"
	"slices"

	"github.com/dfogen/dfogen/out/wire"
)

// Filter keeps the rows that meet every condition.
func (r Recipe) Filter(conditions ...Condition) Recipe {
	a := argumentsOf("Filter")
	a.require(len(conditions) > 0, "needs a condition, such as recipe.Keep")
	var predicates []object
	for _, condition := range conditions {
		a.require(condition.predicate != nil, "got an empty condition")
		if a.err == nil {
			predicates = append(predicates, condition.predicate(a))
		}
	}
	a.values["predicates"] = predicates
	return r.step(wire.VerbFilter, a, nil)
}

// Condition is a test of one column, for [Recipe.Filter].
type Condition struct{ predicate func(*arguments) object }

// Keep holds for the rows whose column has one of the values, such as "country/KEN" or "2021".
func Keep(column string, values ...string) Condition {
	values = slices.Clone(values)
	return Condition{func(a *arguments) object {
		a.require(len(values) > 0, "needs a value to keep in %q", column)
		return object{"kind": "category_match", "column": a.texts("Keep", column)[0], "values": a.texts("Keep", values...)}
	}}
}

// Comparison is the operator of [Where].
type Comparison string

// The values of [Comparison].
const (
	Above    Comparison = "gt"
	AtLeast  Comparison = "gte"
	Below    Comparison = "lt"
	AtMost   Comparison = "lte"
	Equal    Comparison = "eq"
	NotEqual Comparison = "ne"
)

// Where holds for the rows whose column compares so with a number.
func Where(column string, is Comparison, number float64) Condition {
	return Condition{func(a *arguments) object {
		a.require(slices.Contains([]Comparison{Above, AtLeast, Below, AtMost, Equal, NotEqual}, is), "does not know the comparison %q", is)
		a.require(!math.IsNaN(number) && !math.IsInf(number, 0), "needs a finite number to compare %q with", column)
		return object{"kind": "ordered_threshold", "column": a.texts("Where", column)[0], "op": is, "value": number}
	}}
}

// PlaceLevel holds for the rows whose column names a place of this level.
func PlaceLevel(column, level string) Condition {
	return Condition{func(a *arguments) object {
		texts := a.texts("PlaceLevel", column, level)
		return object{"kind": "place_level", "column": texts[0], "level": texts[1]}
	}}
}
