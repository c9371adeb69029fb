package vectors

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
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
	if slices.ContainsFunc(members, grid.isNested) {
		return reorderNested(ctx, members)
	}
	for _, m := range members {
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
	columns, rows := []string{}, make([][]any, read.NumRows())
	for i, field := range read.Schema().Fields() {
		columns = append(columns, field.Name)
		for row := range rows {
			rows[row] = append(rows[row], read.Column(i).Data().Chunk(0).GetOneForMarshal(row))
		}
	}
	return object{"columns": columns, "rows": rows}, nil
}

func (g grid) isNested() bool {
	return slices.ContainsFunc(slices.Concat(g.Rows...), func(cell any) bool {
		_, isList := cell.([]any)
		_, isStruct := cell.(object)
		return isList || isStruct
	})
}

// reorderNested orders members that hold lists or structs, which package table reads from no file.
// It stacks them itself, has [table.Reorder] order the stack, and then separates the members again.
func reorderNested(ctx context.Context, members []grid) (object, error) {
	stack, memberOf, err := stacked(members)
	if err != nil {
		return nil, err
	}
	columns, order, err := stack.reorder(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(order, func(a, b int) int { return memberOf[a] - memberOf[b] })
	rows := make([][]any, len(order))
	for i, from := range order {
		if len(members) > 1 {
			rows[i] = []any{members[memberOf[from]].Part}
		}
		for _, name := range columns {
			rows[i] = append(rows[i], stack.Rows[from][slices.Index(stack.Columns, name)])
		}
	}
	if len(members) > 1 {
		columns = slices.Insert(columns, 0, "part")
	}
	return object{"columns": columns, "rows": rows}, nil
}

// stacked returns the rows of all members under the columns of those that have rows, and the member of each row.
func stacked(members []grid) (stack grid, memberOf []int, err error) {
	for _, m := range members {
		for _, name := range m.Columns {
			if len(m.Rows) > 0 && !slices.Contains(stack.Columns, name) {
				stack.Columns = append(stack.Columns, name)
			}
		}
	}
	for n, m := range members {
		for _, served := range m.Rows {
			if len(served) != len(m.Columns) {
				return grid{}, nil, fmt.Errorf("a row has %d cells for %d columns", len(served), len(m.Columns))
			}
			row := make([]any, len(stack.Columns))
			for i, name := range m.Columns {
				row[slices.Index(stack.Columns, name)] = served[i]
			}
			stack.Rows, memberOf = append(stack.Rows, row), append(memberOf, n)
		}
	}
	return stack, memberOf, nil
}

// reorder returns the names of the columns and the numbers of the rows, as [table.Reorder] orders them.
func (g grid) reorder(ctx context.Context) (columns []string, order []int, err error) {
	// An extra column carries each row's number. It is a list, so no row is sorted by it.
	const numberColumn = "\x00number"
	cells := map[string][]any{}
	for row := range g.Rows {
		cells[numberColumn] = append(cells[numberColumn], []any{float64(row)})
	}
	for i, name := range g.Columns {
		cells[name] = g.column(i)
	}
	var fields []arrow.Field
	var arrays []arrow.Array
	for _, name := range append([]string{numberColumn}, g.Columns...) {
		text, _ := json.Marshal(cells[name]) // they were decoded from JSON
		column, _, err := array.FromJSON(memory.DefaultAllocator, arrowType(cells[name]), bytes.NewReader(text))
		if err != nil {
			return nil, nil, fmt.Errorf("column %q: %w", name, err)
		}
		defer column.Release()
		fields, arrays = append(fields, arrow.Field{Name: name, Type: column.DataType(), Nullable: true}), append(arrays, column)
	}
	served := array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(len(g.Rows)))
	defer served.Release()
	ordered, err := table.Reorder(ctx, served)
	if err != nil {
		return nil, nil, err
	}
	defer ordered.Release()
	for i, column := range ordered.Columns() {
		if name := ordered.ColumnName(i); name != numberColumn {
			columns = append(columns, name)
			continue
		}
		for _, number := range column.(*array.List).ListValues().(*array.Float64).Float64Values() {
			order = append(order, int(number))
		}
	}
	return columns, order, nil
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
