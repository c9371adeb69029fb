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
	ordered, err := reorder(ctx, batch, newOptions(opts).mem)
	return ordered, coded(codes.InvalidArgument, "cannot reorder the batch", err)
}

func reorder(ctx context.Context, batch arrow.RecordBatch, mem memory.Allocator) (arrow.RecordBatch, error) {
	rows := int(batch.NumRows())
	if rows > maxRows {
		return nil, fmt.Errorf("%d rows pass the limit of %d", rows, maxRows)
	}
	var served []*column
	for i, cells := range batch.Columns() {
		c, err := columnOfArray(batch.ColumnName(i), cells)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", batch.ColumnName(i), err)
		}
		served = append(served, c)
	}
	presented, sortedBy := readingOrder(served)
	order, err := (&stack{rows: rows, members: []span{{0, int32(rows)}}, sortedBy: sortedBy}).order(ctx)
	if err != nil {
		return nil, err
	}

	builder := array.NewInt32Builder(heap)
	builder.AppendValues(order, nil)
	indexes := builder.NewArray()
	fields, arrays := make([]arrow.Field, len(presented)), make([]arrow.Array, len(presented))
	for i, c := range presented {
		from := slices.Index(served, c)
		fields[i] = batch.Schema().Field(from)
		if arrays[i], err = compute.TakeArray(compute.WithAllocator(ctx, mem), batch.Column(from), indexes); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.name, err)
		}
		defer arrays[i].Release()
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(rows)), nil
}

// columnOfArray makes a column that compares as the cells do.
func columnOfArray(name string, cells arrow.Array) (*column, error) {
	typ := cells.DataType()
	if encoded, ok := typ.(*arrow.DictionaryType); ok {
		typ = encoded.ValueType
	}
	switch typ.ID() {
	case arrow.STRING:
		typ = textType
	case arrow.NULL, arrow.BOOL, arrow.INT64, arrow.FLOAT64, arrow.DATE32, arrow.TIME64, arrow.TIMESTAMP, arrow.DECIMAL128, arrow.DECIMAL256:
	default:
		if !arrow.IsNested(typ.ID()) {
			return nil, fmt.Errorf("type %s is not supported", typ)
		}
		c := &column{name: name}
		for row := int64(1); row < int64(cells.Len()) && !c.nestedVaries; row++ {
			c.nestedVaries = !array.SliceApproxEqual(cells, 0, 1, cells, row, row+1, array.WithNaNsEqual(true), array.WithAbsTolerance(0))
		}
		return c, nil
	}
	c := newColumn(name, typ, cells.Len())
	for row := range cells.Len() {
		if err := c.appendCell(cellAt(cells, row)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *column) appendCell(cell Cell) error {
	switch values := cell.values.(type) {
	case nil:
		return c.appendValue(nil)
	case *array.String:
		return c.appendValue(values.Value(cell.index))
	case *array.Boolean:
		return c.appendValue(values.Value(cell.index))
	case *array.Float64:
		return c.appendFloat(values.Value(cell.index))
	case *array.Date32:
		return c.appendInt(int64(values.Value(cell.index)))
	case *array.Decimal128, *array.Decimal256:
		return c.appendDecimal(cell.decimal())
	default:
		return c.appendInt(arrow.GetValues[int64](values.Data(), 1)[cell.index])
	}
}
