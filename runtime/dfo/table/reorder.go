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
)

// Reorder puts a record batch from elsewhere in reading order, as one member.
// Its columns keep their types, which may be those of [Read], plain strings, and
// lists and structs, by which no row is sorted. The caller releases both batches.
func Reorder(ctx context.Context, batch arrow.RecordBatch, opts ...Option) (arrow.RecordBatch, error) {
	ordered, err := reorder(ctx, batch, allocator(opts))
	return ordered, coded(codes.InvalidArgument, "cannot reorder the batch", err)
}

func reorder(ctx context.Context, batch arrow.RecordBatch, mem memory.Allocator) (arrow.RecordBatch, error) {
	rows := int(batch.NumRows())
	if rows > maxRows {
		return nil, fmt.Errorf("%d rows pass the limit of %d", rows, maxRows)
	}
	s := stack{rows: rows, members: []span{{0, int32(rows)}}}
	for i, cells := range batch.Columns() {
		c, err := columnOfArray(batch.ColumnName(i), cells)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", batch.ColumnName(i), err)
		}
		s.columns = append(s.columns, c)
	}
	presented, order, err := s.arrange(ctx)
	if err != nil {
		return nil, err
	}

	builder := array.NewInt32Builder(scratch)
	builder.AppendValues(order, nil)
	indexes := builder.NewArray()
	fields, arrays := make([]arrow.Field, len(presented)), make([]arrow.Array, len(presented))
	for i, c := range presented {
		from := slices.Index(s.columns, c)
		fields[i] = batch.Schema().Field(from)
		if arrays[i], err = compute.TakeArray(compute.WithAllocator(ctx, mem), batch.Column(from), indexes); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.name, err)
		}
		defer arrays[i].Release()
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(rows)), nil
}

func columnOfArray(name string, cells arrow.Array) (*column, error) {
	if !arrow.IsNested(cells.DataType().ID()) {
		return columnOf(name, cells.Len(), func(row int) any { return cellAt(cells, row).value() })
	}
	c := &column{name: name}
	for row := int64(1); row < int64(cells.Len()) && !c.nestedVaries; row++ {
		c.nestedVaries = !array.SliceApproxEqual(cells, 0, 1, cells, row, row+1, array.WithNaNsEqual(true), array.WithAbsTolerance(0))
	}
	return c, nil
}

// value returns the cell as a Go value, or its array if it has none of a column's kinds.
func (c Cell) value() any {
	switch values := c.values.(type) {
	case *array.String:
		return values.Value(c.index)
	case *array.Int64:
		return values.Value(c.index)
	case *array.Float64:
		return values.Value(c.index)
	case *array.Boolean:
		return values.Value(c.index)
	}
	return c.values
}
