package vectors

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
)

// grid is the rows of one member, as the server wrote them.
type grid struct {
	Part    string
	Columns []string
	Rows    [][]any
}

// readingOrder writes the members as Parquet files, and reads them as a dataset.
func readingOrder(ctx context.Context, v *vector) (object, error) {
	members, data := input[[]grid](v, "members"), new(dfo.Dataset)
	for _, m := range members {
		if slices.ContainsFunc(slices.Concat(m.Rows...), isNested) {
			if len(members) > 1 {
				return nil, errors.New("package table stacks no members that hold lists or structs")
			}
			return reorderNested(ctx, m)
		}
		file, err := table.Encode(m.Columns, m.Rows...)
		if err != nil {
			return nil, err
		}
		data.Members = append(data.Members, dfo.Member{Parts: []string{m.Part}, Parquet: file})
	}
	read, err := table.Read(ctx, data)
	if err != nil {
		return nil, err
	}
	defer read.Release()
	return presented(read, func(_ string, cell any) any { return cell }), nil
}

// presented gives a table as a vector expects it, with each cell as original returns it.
func presented(t arrow.Table, original func(column string, cell any) any) object {
	columns, rows := []string{}, make([][]any, t.NumRows())
	for i, field := range t.Schema().Fields() {
		columns = append(columns, field.Name)
		row := 0
		for _, chunk := range t.Column(i).Data().Chunks() {
			for j := range chunk.Len() {
				rows[row] = append(rows[row], original(field.Name, chunk.GetOneForMarshal(j)))
				row++
			}
		}
	}
	return object{"columns": columns, "rows": rows}
}

func kindOf(value any) reflect.Kind { return reflect.ValueOf(value).Kind() }

func isNested(cell any) bool { return kindOf(cell) == reflect.Slice || kindOf(cell) == reflect.Map }

// reorderNested orders rows that [table.Encode] cannot write, as arrays in memory.
func reorderNested(ctx context.Context, g grid) (object, error) {
	var fields []arrow.Field
	var columns []arrow.Array
	originals := map[string]any{} // by column and Arrow's JSON
	key := func(column string, cell any) string { return fmt.Sprintf("%q %#v", column, jsontree.Of(cell)) }
	for i, name := range g.Columns {
		var cells []any
		for _, row := range g.Rows {
			cells = append(cells, row[i])
		}
		field := arrowField(name, cells)
		text, _ := json.Marshal(spell(arrow.ListOfField(field), cells)) // they were decoded from JSON
		column, _, err := array.FromJSON(memory.DefaultAllocator, field.Type, bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
		defer column.Release()
		fields, columns = append(fields, field), append(columns, column)
		for row, cell := range cells {
			originals[key(name, column.GetOneForMarshal(row))] = cell
		}
	}
	served := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(len(g.Rows)))
	defer served.Release()
	ordered, err := table.Reorder(ctx, served)
	if err != nil {
		return nil, err
	}
	defer ordered.Release()
	t := array.NewTableFromRecords(ordered.Schema(), []arrow.RecordBatch{ordered})
	defer t.Release()
	return presented(t, func(column string, cell any) any { return originals[key(column, cell)] }), nil
}

// arrowField returns a field whose type holds all of the values. Values of
// several kinds make a union, in which the code of a value is its kind.
func arrowField(name string, values []any) arrow.Field {
	byKind, members := map[reflect.Kind][]any{}, map[string][]any{}
	var items []any
	for _, value := range values {
		byKind[kindOf(value)] = append(byKind[kindOf(value)], value)
		list, _ := value.([]any)
		items = append(items, list...)
		structure, _ := value.(object)
		for name, member := range structure {
			members[name] = append(members[name], member)
		}
	}
	delete(byKind, kindOf(nil))
	field := arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	var children []arrow.Field
	switch {
	case len(byKind) > 1:
		var codes []arrow.UnionTypeCode
		for _, kind := range slices.Sorted(maps.Keys(byKind)) {
			children, codes = append(children, arrowField(kind.String(), byKind[kind])), append(codes, arrow.UnionTypeCode(kind))
		}
		field.Type = arrow.DenseUnionOf(children, codes)
	case byKind[reflect.Map] != nil:
		for _, name := range slices.Sorted(maps.Keys(members)) {
			children = append(children, arrowField(name, members[name]))
		}
		field.Type = arrow.StructOf(children...)
	case byKind[reflect.Slice] != nil:
		field.Type = arrow.ListOfField(arrowField("item", items))
	case byKind[reflect.Float64] != nil:
		field.Type = arrow.PrimitiveTypes.Float64
	case byKind[reflect.Bool] != nil:
		field.Type = arrow.FixedWidthTypes.Boolean
	}
	return field
}

// spell returns a value as Arrow's JSON has it for a type of [arrowField]: a value of a union is paired with its code.
func spell(typ arrow.DataType, value any) any {
	if value == nil {
		return nil
	}
	switch typ := typ.(type) {
	case *arrow.DenseUnionType:
		code := kindOf(value)
		return []any{code, spell(typ.Fields()[typ.ChildIDs()[code]].Type, value)}
	case *arrow.StructType:
		members := object{}
		for _, field := range typ.Fields() {
			members[field.Name] = spell(field.Type, value.(object)[field.Name])
		}
		return members
	case *arrow.ListType:
		items := []any{}
		for _, item := range value.([]any) {
			items = append(items, spell(typ.Elem(), item))
		}
		return items
	}
	return value
}
