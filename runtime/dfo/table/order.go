package table

import (
	"context"
	"slices"

	"github.com/dfogen/dfogen/out/rules"
)

// The columns that the reading-order rule names outside its slots, or treats apart.
const (
	partColumn     = "part"
	periodColumn   = "time_period"
	valueColumn    = "value"
	variableColumn = "stat_var"
)

// readingOrder applies the rule to a stack's column names. It returns the
// columns as they are presented and those that the rows are sorted by, both as
// indexes of names.
func readingOrder(names []string, varies []bool) (columns, keys []int) {
	placed := make([]bool, len(names))
	place := func(i int, isKey bool) {
		placed[i] = true
		columns = append(columns, i)
		if isKey && varies[i] {
			keys = append(keys, i)
		}
	}
	for _, slot := range rules.ReadingOrderColumns() {
		for _, name := range slot {
			if i := slices.Index(names, name); i >= 0 {
				place(i, name != periodColumn && name != valueColumn)
				break
			}
		}
	}
	for _, varying := range []bool{true, false} {
		for i, name := range names {
			if !placed[i] && name != variableColumn && varies[i] == varying {
				place(i, true)
			}
		}
	}
	if i := slices.Index(names, variableColumn); i >= 0 {
		place(i, true)
	}
	if i := slices.Index(names, periodColumn); i >= 0 && varies[i] {
		keys = append(keys, i)
	}
	return columns, keys
}

// arrange returns the stack's columns in reading order, and for each row of the
// result the row that it comes from.
func (s *stack) arrange(ctx context.Context) ([]*column, []int32, error) {
	names, varies := make([]string, len(s.columns)), make([]bool, len(s.columns))
	for i, c := range s.columns {
		names[i], varies[i] = c.name, c.varies()
	}
	presented, sortedBy := readingOrder(names, varies)
	sortedBy = slices.DeleteFunc(sortedBy, func(i int) bool { return s.columns[i].nestedVaries })

	keys := make([][]sortKey, len(sortedBy))
	err := inParallel(ctx, len(keys), func(_ context.Context, i int) error {
		keys[i] = s.columns[sortedBy[i]].keys()
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	order, err := sortRows(ctx, s.rows, s.members, slices.Concat(keys...))

	columns := make([]*column, len(presented))
	for i, from := range presented {
		columns[i] = s.columns[from]
	}
	return columns, order, err
}
