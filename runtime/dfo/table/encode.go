package table

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/dfogen/dfogen/out/codes"
)

// Encode returns a Parquet file of a few rows, in the order given, for the
// Parquet of a [dfo.Member] in a test. A cell is a string, an int, an int64, a
// float64, a bool or nil. Types follow the cells as the server's do: integers
// among floats are floats, and a column without a value is a string column.
func Encode(columns []string, rows ...[]any) ([]byte, error) {
	data, err := encode(columns, rows)
	return data, coded(codes.InvalidArgument, "cannot encode the rows", err)
}

func encode(names []string, rows [][]any) ([]byte, error) {
	for i, row := range rows {
		if len(row) != len(names) {
			return nil, fmt.Errorf("row %d has %d cells for %d columns", i, len(row), len(names))
		}
	}
	columns := make([]*column, len(names))
	for i, name := range names {
		if slices.Index(names, name) < i {
			return nil, fmt.Errorf("two columns are named %q", name)
		}
		var err error
		if columns[i], err = columnOfValues(name, rows, i); err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
	}
	ctx := context.Background()
	batch, err := (&stack{columns: columns, rows: len(rows)}).sorted(ctx, heap)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := writeParquet(ctx, &out, batch, nil); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// columnOfValues makes a column of the cells that rows have at index i.
func columnOfValues(name string, rows [][]any, i int) (*column, error) {
	typ := nullType
	for _, row := range rows {
		next, ok := typeOfValue(row[i])
		if !ok {
			return nil, fmt.Errorf("type %T is not supported", row[i])
		}
		wide, ok := widen(typ, next)
		if !ok {
			return nil, fmt.Errorf("%s and %s cells are mixed", typeName(typ), typeName(next))
		}
		typ = wide
	}
	if typ == nullType {
		typ = textType
	}
	cells := make(blank, len(rows)).newBuilder(typ)
	for _, row := range rows {
		if err := appendValue(cells, row[i]); err != nil {
			return nil, err
		}
	}
	return newColumn(name, cells.NewArray()), nil
}

func typeOfValue(value any) (arrow.DataType, bool) {
	switch value.(type) {
	case bool:
		return boolType, true
	case int, int64:
		return intType, true
	case float64:
		return floatType, true
	case string:
		return textType, true
	}
	return nullType, value == nil
}

func appendValue(to builder, value any) error {
	switch value := value.(type) {
	case bool:
		to.(*array.BooleanBuilder).Append(value)
	case int:
		return appendInt(to, int64(value))
	case int64:
		return appendInt(to, value)
	case float64:
		to.(*array.Float64Builder).Append(value)
	case string:
		return to.(*textBuilder).repeat(value, 1)
	default:
		to.AppendNulls(1)
	}
	return nil
}
