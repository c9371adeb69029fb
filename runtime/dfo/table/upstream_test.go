package table_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

func TestReadingOrderVectors(t *testing.T) {
	type vector struct {
		Name    string
		Members []struct {
			Part string
			grid
		}
		grid
	}
	for _, v := range upstream.Vectors[vector](t, "reading-order") {
		t.Run(v.Name, func(t *testing.T) {
			if first := v.Members[0].grid; len(first.Rows) > 0 && slices.ContainsFunc(first.Rows[0], isNested) {
				if diff := cmp.Diff(v.grid, reorderNested(t, first)); diff != "" {
					t.Error(diff)
				}
				return
			}
			data := &dfo.Dataset{}
			for _, m := range v.Members {
				data.Members = append(data.Members, dfo.Member{Parts: []string{m.Part}, Parquet: m.encode(t)})
			}
			wantGrid(t, read(t, data), v.grid)
		})
	}
}

func isNested(cell any) bool {
	switch cell.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// An item of a list is a number or a bool.
var itemType = arrow.DenseUnionOf([]arrow.Field{
	{Name: "number", Type: arrow.PrimitiveTypes.Float64}, {Name: "bool", Type: arrow.FixedWidthTypes.Boolean},
}, []arrow.UnionTypeCode{0, 1})

// reorderNested orders a grid of numbers, lists and structs of numbers as arrays in memory.
func reorderNested(t *testing.T, g grid) grid {
	var fields []arrow.Field
	for i, name := range g.Columns {
		fields = append(fields, arrow.Field{Name: name, Type: typeOf(g.Rows[0][i])})
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	defer builder.Release()
	for _, row := range g.Rows {
		for i, cell := range row {
			appendCell(builder.Field(i), cell)
		}
	}
	served := builder.NewRecordBatch()
	defer served.Release()
	ordered, err := table.Reorder(t.Context(), served, checked(t))
	must(t, err)
	defer ordered.Release()

	got := grid{Rows: make([][]any, ordered.NumRows())}
	for i, cells := range ordered.Columns() {
		got.Columns = append(got.Columns, ordered.ColumnName(i))
		for row := range got.Rows {
			got.Rows[row] = append(got.Rows[row], cellOf(cells, row))
		}
	}
	return got
}

func typeOf(cell any) arrow.DataType {
	switch cell := cell.(type) {
	case []any:
		return arrow.ListOf(itemType)
	case map[string]any:
		var fields []arrow.Field
		for _, name := range slices.Sorted(maps.Keys(cell)) {
			fields = append(fields, arrow.Field{Name: name, Type: typeOf(cell[name])})
		}
		return arrow.StructOf(fields...)
	}
	return arrow.PrimitiveTypes.Float64
}

func appendCell(b array.Builder, cell any) {
	switch b := b.(type) {
	case *array.ListBuilder:
		b.Append(true)
		for _, item := range cell.([]any) {
			appendCell(b.ValueBuilder(), item)
		}
	case *array.StructBuilder:
		b.Append(true)
		for i, f := range b.Type().(*arrow.StructType).Fields() {
			appendCell(b.FieldBuilder(i), cell.(map[string]any)[f.Name])
		}
	case *array.DenseUnionBuilder:
		child := 0
		if _, ok := cell.(bool); ok {
			child = 1
		}
		b.Append(arrow.UnionTypeCode(child))
		appendCell(b.Child(child), cell)
	case *array.BooleanBuilder:
		b.Append(cell.(bool))
	case *array.Float64Builder:
		b.Append(cell.(float64))
	}
}

func cellOf(cells arrow.Array, i int) any {
	switch cells := cells.(type) {
	case *array.List:
		var items []any
		for item, end := cells.ValueOffsets(i); item < end; item++ {
			items = append(items, cellOf(cells.ListValues(), int(item)))
		}
		return items
	case *array.DenseUnion:
		return cellOf(cells.Field(cells.ChildID(i)), int(cells.ValueOffset(i)))
	}
	return cells.GetOneForMarshal(i)
}
