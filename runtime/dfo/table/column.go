package table

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// column is one column of a stack, with its cells in the order they were served.
// Its text was made by a [textBuilder].
type column struct {
	arrow.Field
	cells  arrow.Array
	varies bool
}

func newColumn(name string, cells arrow.Array) *column {
	return &column{arrow.Field{Name: name, Type: cells.DataType(), Nullable: true}, cells, varies(cells)}
}

func namesOf(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// varies reports whether any two cells differ. The two zeros are one value, and so are all NaNs.
func varies(cells arrow.Array) bool {
	if text, ok := cells.(*array.Dictionary); ok {
		return text.Dictionary().Len()+min(text.NullN(), 1) > 1
	}
	rows := int64(cells.Len())
	return rows > 1 && !array.SliceApproxEqual(cells, 0, rows-1, cells, 1, rows, array.WithNaNsEqual(true), array.WithAbsTolerance(0))
}
