package table

import (
	"slices"

	"github.com/dfogen/dfogen/out/rules"
)

// The columns that the reading-order rule gives a treatment of their own.
const (
	partColumn     = "part"
	periodColumn   = "time_period"
	valueColumn    = "value"
	variableColumn = "stat_var"
)

// readingOrder applies the contract's rule of that name. It returns the columns
// as they are presented, and those that the rows are sorted by.
func readingOrder(served []*column) (presented, sortedBy []*column) {
	left := slices.Clone(served)
	take := func(name string) *column {
		i := slices.IndexFunc(left, func(c *column) bool { return c.name == name })
		if i < 0 {
			return nil
		}
		c := left[i]
		left = slices.Delete(left, i, i+1)
		return c
	}
	for _, slot := range rules.ReadingOrderColumns() {
		for _, name := range slot {
			if c := take(name); c != nil {
				presented = append(presented, c)
				break
			}
		}
	}
	variable := take(variableColumn)
	var constant []*column
	for _, c := range left {
		if c.varies() {
			presented = append(presented, c)
		} else {
			constant = append(constant, c)
		}
	}
	if presented = append(presented, constant...); variable != nil {
		presented = append(presented, variable)
	}

	var period []*column
	for _, c := range presented {
		switch {
		case c.name == valueColumn || c.nestedVaries || !c.varies():
		case c.name == periodColumn:
			period = append(period, c)
		default:
			sortedBy = append(sortedBy, c)
		}
	}
	return presented, append(sortedBy, period...)
}

// pivotOrder stands in for readingOrder in a pivoted table. All its columns but
// the index hold amounts, so they keep their order, and no row is sorted by them.
func pivotOrder(served []*column, index string) (presented, sortedBy []*column) {
	i := slices.Index(namesOf(served), index)
	if i < 0 {
		return served, nil
	}
	if served[i].varies() {
		sortedBy = []*column{served[i]}
	}
	return slices.Concat(served[i:i+1], served[:i], served[i+1:]), sortedBy
}
