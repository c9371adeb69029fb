package vectors

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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

func isNested(cell any) bool {
	_, isList := cell.([]any)
	_, isStruct := cell.(object)
	return isList || isStruct
}

// reorderNested orders rows that [table.Encode] cannot write, as arrays in memory.
func reorderNested(ctx context.Context, g grid) (object, error) {
	var fields []arrow.Field
	var columns []arrow.Array
	originals := map[string]any{} // the vector's cells, by column and Arrow's JSON
	key := func(column string, cell any) string { return fmt.Sprintf("%q %#v", column, jsontree.Of(cell)) }
	for i, name := range g.Columns {
		cells := g.column(i)
		text, _ := json.Marshal(cells) // they were decoded from JSON
		column, _, err := array.FromJSON(memory.DefaultAllocator, arrowType(cells), bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
		defer column.Release()
		fields, columns = append(fields, arrow.Field{Name: name, Type: column.DataType(), Nullable: true}), append(columns, column)
		for j, row := range g.Rows {
			originals[key(name, column.GetOneForMarshal(j))] = row[i]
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

// column returns the cells of a column in a form that one Arrow type holds.
// Cells of several kinds, which the rule gives no order, each become a list of one.
func (g grid) column(i int) (cells []any) {
	var lists []any
	kinds := map[string]bool{}
	for _, row := range g.Rows {
		cells, lists = append(cells, tagged(row[i])), append(lists, tagged(row[i:i+1]))
		if row[i] != nil {
			kinds[fmt.Sprintf("%T", row[i])] = true
		}
	}
	if len(kinds) > 1 {
		return lists
	}
	return cells
}

// tagged puts each item of a list, and each member of a struct, under the name
// of its Go type. So [true] and [1] differ, and one Arrow type holds them both.
func tagged(cell any) any {
	tag := func(value any) any { return object{fmt.Sprintf("%T", value): tagged(value)} }
	switch cell := cell.(type) {
	case []any:
		items := []any{}
		for _, item := range cell {
			items = append(items, tag(item))
		}
		return items
	case object:
		members := object{}
		for name, member := range cell {
			members[name] = tag(member)
		}
		return members
	}
	return cell
}

// arrowType returns the type of values that are all of one kind, nulls aside.
func arrowType(values []any) arrow.DataType {
	items, members, isList := []any{}, map[string][]any{}, false
	for _, value := range values {
		switch value := value.(type) {
		case string:
			return arrow.BinaryTypes.String
		case float64:
			return arrow.PrimitiveTypes.Float64
		case bool:
			return arrow.FixedWidthTypes.Boolean
		case []any:
			items, isList = append(items, value...), true
		case object:
			for name, member := range value {
				members[name] = append(members[name], member)
			}
		}
	}
	if isList {
		return arrow.ListOf(arrowType(items))
	}
	var fields []arrow.Field
	for _, name := range slices.Sorted(maps.Keys(members)) {
		fields = append(fields, arrow.Field{Name: name, Type: arrowType(members[name]), Nullable: true})
	}
	return arrow.StructOf(fields...)
}
