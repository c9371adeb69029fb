package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dfogen/dfogen/out/codes"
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
	left := served
	// takeFirst removes from left the first of names that it has.
	takeFirst := func(names ...string) (taken []*column) {
		for _, name := range names {
			if i := slices.Index(namesOf(left), name); i >= 0 {
				taken, left = left[i:i+1], slices.Concat(left[:i], left[i+1:])
				break
			}
		}
		return taken
	}
	for _, slot := range rules.ReadingOrderColumns() {
		presented = append(presented, takeFirst(slot...)...)
	}
	variable := takeFirst(variableColumn)
	varying, constant := partition(left, func(c *column) bool { return c.varies })
	presented = slices.Concat(presented, varying, constant, variable)

	keys, _ := partition(presented, func(c *column) bool { return c.varies && c.Name != valueColumn && !arrow.IsNested(c.Type.ID()) })
	period, series := partition(keys, func(c *column) bool { return c.Name == periodColumn })
	return presented, append(series, period...)
}

// pivotOrder stands in for readingOrder in a pivoted table. All its columns but
// the index hold amounts, so they keep their order, and no row is sorted by them.
func pivotOrder(served []*column, indexName string) (presented, sortedBy []*column) {
	index, amounts := partition(served, func(c *column) bool { return c.Name == indexName })
	sortedBy, _ = partition(index, func(c *column) bool { return c.varies })
	return append(index, amounts...), sortedBy
}

func partition(columns []*column, matches func(*column) bool) (matching, others []*column) {
	for _, c := range columns {
		if matches(c) {
			matching = append(matching, c)
		} else {
			others = append(others, c)
		}
	}
	return matching, others
}

// Reorder puts a record batch from elsewhere in reading order, as one member.
// Its columns keep their types, which may be those of [Read], plain strings, and
// lists and structs, by which no row is sorted. The caller releases both batches.
func Reorder(ctx context.Context, batch arrow.RecordBatch, opts ...Option) (arrow.RecordBatch, error) {
	ordered, err := reorder(ctx, batch, newOptions(opts).mem)
	return ordered, coded(codes.InvalidArgument, "cannot reorder the batch", err)
}

func reorder(ctx context.Context, batch arrow.RecordBatch, mem memory.Allocator) (arrow.RecordBatch, error) {
	s := &stack{}
	if err := s.addMember(int(batch.NumRows())); err != nil {
		return nil, err
	}
	served := make([]*column, batch.NumCols())
	for i, cells := range batch.Columns() {
		cells, err := sortable(cells)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", batch.ColumnName(i), err)
		}
		served[i] = newColumn(batch.ColumnName(i), cells)
	}
	s.columns, s.sortedBy = readingOrder(served)
	rows, err := s.sortRows(ctx)
	if err != nil {
		return nil, err
	}
	// The result is made of the batch's own cells.
	for i, c := range served {
		c.Field, c.cells = batch.Schema().Field(i), batch.Column(i)
	}
	return s.take(ctx, rows, mem)
}

// sortable returns an array from elsewhere in the form that a [column] needs.
func sortable(cells arrow.Array) (arrow.Array, error) {
	values := cells
	encoded, isEncoded := cells.(*array.Dictionary)
	if isEncoded {
		values = encoded.Dictionary()
	}
	switch id := values.DataType().ID(); {
	case id == arrow.STRING:
		text := make(blank, cells.Len()).newTextBuilder()
		for row := range cells.Len() {
			if word, ok := cellAt(cells, row).Text(); !ok {
				text.AppendNulls(1)
			} else if err := text.repeat(word, 1); err != nil {
				return nil, err
			}
		}
		return text.NewArray(), nil
	case !slices.Contains(otherTypes, id) && !arrow.IsNested(id):
		return nil, fmt.Errorf("type %s is not supported", values.DataType())
	case isEncoded:
		return compute.TakeArray(compute.WithAllocator(context.Background(), heap), values, encoded.Indices())
	}
	return cells, nil
}
