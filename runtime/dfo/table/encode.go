package table

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"reflect"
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
	var out bytes.Buffer
	if err := encode(&out, columns, rows); err != nil {
		return nil, coded(codes.InvalidArgument, "cannot encode the rows", err)
	}
	return out.Bytes(), nil
}

func encode(w io.Writer, names []string, rows [][]any) error {
	for i, row := range rows {
		if len(row) != len(names) {
			return fmt.Errorf("row %d has %d cells for %d columns", i, len(row), len(names))
		}
	}
	s := &stack{rows: len(rows)}
	for i, name := range names {
		if slices.Index(names, name) < i {
			return fmt.Errorf("two columns are named %q", name)
		}
		cells, err := arrayOfValues(rows, i)
		if err != nil {
			return fmt.Errorf("column %q: %w", name, err)
		}
		s.columns = append(s.columns, newColumn(name, cells))
	}
	batch, err := s.sorted(context.Background(), heap)
	if err != nil {
		return err
	}
	return writeParquet(context.Background(), w, batch, nil)
}

// valueTypes gives the type of a column for each Go type that a cell may have.
var valueTypes = map[reflect.Type]arrow.DataType{
	nil:                        nullType,
	reflect.TypeFor[bool]():    boolType,
	reflect.TypeFor[int]():     intType,
	reflect.TypeFor[int64]():   intType,
	reflect.TypeFor[float64](): floatType,
	reflect.TypeFor[string]():  textType,
}

// arrayOfValues makes an array of the cells that rows have at index i.
func arrayOfValues(rows [][]any, i int) (arrow.Array, error) {
	typ := nullType
	for _, row := range rows {
		next, ok := valueTypes[reflect.TypeOf(row[i])]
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
		var err error
		switch value := row[i].(type) {
		case nil:
			cells.AppendNulls(1)
		case bool:
			cells.(*array.BooleanBuilder).Append(value)
		case int, int64:
			err = appendInt(cells, reflect.ValueOf(value).Int())
		case float64:
			cells.(*array.Float64Builder).Append(value)
		case string:
			err = cells.(*textBuilder).repeat(value, 1)
		}
		if err != nil {
			return nil, err
		}
	}
	return cells.NewArray(), nil
}
