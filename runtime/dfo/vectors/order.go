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

func isNested(cell any) bool { return kindOf(cell) >= listKind }

// reorderNested orders rows that [table.Encode] cannot write, as arrays in memory.
func reorderNested(ctx context.Context, g grid) (object, error) {
	var (
		fields  []arrow.Field
		columns []arrow.Array
	)
	originals := map[string]any{} // by column and Arrow's JSON
	key := func(column string, cell any) string { return fmt.Sprintf("%q %#v", column, plain(cell)) }
	for i, name := range g.Columns {
		var cells []any
		for _, row := range g.Rows {
			cells = append(cells, row[i])
		}
		typ, spell := arrowType(cells)
		text, _ := json.Marshal(mapped(cells, spell)) // they were decoded from JSON
		column, _, err := array.FromJSON(memory.DefaultAllocator, typ, bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
		defer column.Release()
		fields, columns = append(fields, arrow.Field{Name: name, Type: typ, Nullable: true}), append(columns, column)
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

// The kinds of JSON value.
const (
	nullKind = iota
	textKind
	numberKind
	boolKind
	listKind
	structKind
)

func kindOf(value any) int {
	switch value.(type) {
	case string:
		return textKind
	case float64:
		return numberKind
	case bool:
		return boolKind
	case []any:
		return listKind
	case object:
		return structKind
	}
	return nullKind
}

// arrowType returns a type that holds all of the values, and what spells each as
// Arrow's JSON for that type. Values of several kinds make a union.
func arrowType(values []any) (arrow.DataType, func(any) any) {
	byKind := map[int][]any{}
	for _, value := range values {
		if value != nil {
			byKind[kindOf(value)] = append(byKind[kindOf(value)], value)
		}
	}
	kinds := slices.Sorted(maps.Keys(byKind))
	var (
		fields []arrow.Field
		spells []func(any) any
	)
	add := func(name string, values []any) {
		typ, spell := arrowType(values)
		fields, spells = append(fields, arrow.Field{Name: name, Type: typ, Nullable: true}), append(spells, spell)
	}
	same := func(value any) any { return value }
	switch {
	case len(kinds) > 1:
		var codes []arrow.UnionTypeCode
		for i, kind := range kinds {
			add(fmt.Sprint(kind), byKind[kind])
			codes = append(codes, arrow.UnionTypeCode(i))
		}
		return arrow.DenseUnionOf(fields, codes), func(value any) any {
			i := slices.Index(kinds, kindOf(value))
			return []any{i, spells[i](value)}
		}
	case byKind[listKind] != nil:
		var items []any
		for _, list := range byKind[listKind] {
			items = append(items, list.([]any)...)
		}
		add("item", items)
		return arrow.ListOf(fields[0].Type), func(list any) any { return mapped(list.([]any), spells[0]) }
	case byKind[structKind] != nil:
		members := map[string][]any{}
		for _, value := range byKind[structKind] {
			for name, member := range value.(object) {
				members[name] = append(members[name], member)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			add(name, members[name])
		}
		return arrow.StructOf(fields...), func(value any) any {
			spelled := object{}
			for i, field := range fields {
				spelled[field.Name] = mapped([]any{value.(object)[field.Name]}, spells[i])[0]
			}
			return spelled
		}
	case byKind[numberKind] != nil:
		return arrow.PrimitiveTypes.Float64, same
	case byKind[boolKind] != nil:
		return arrow.FixedWidthTypes.Boolean, same
	}
	return arrow.BinaryTypes.String, same
}

// mapped spells each value that is not null.
func mapped(values []any, spell func(any) any) []any {
	spelled := make([]any, len(values))
	for i, value := range values {
		if value != nil {
			spelled[i] = spell(value)
		}
	}
	return spelled
}
