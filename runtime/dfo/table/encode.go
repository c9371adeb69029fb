package table

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"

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
		if columns[i], err = columnOf(name, len(rows), func(row int) any { return rows[row][i] }); err != nil {
			return nil, fmt.Errorf("column %q: %w", name, err)
		}
	}
	ctx := context.Background()
	tbl, err := newTable(ctx, scratch, columns, servedOrder(len(rows)))
	if err != nil {
		return nil, err
	}
	defer tbl.Release()
	var out bytes.Buffer
	if err := writeTable(ctx, &out, tbl, nil); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// columnOf makes a column of Go values.
func columnOf(name string, rows int, cell func(row int) any) (*column, error) {
	k := kindNull
	for row := range rows {
		next, ok := kindOfValue(cell(row))
		if !ok {
			return nil, fmt.Errorf("type %T is not supported", cell(row))
		}
		wide, ok := widen(k, next)
		if !ok {
			return nil, fmt.Errorf("%s and %s cells are mixed", k, next)
		}
		k = wide
	}
	if k == kindNull {
		k = kindText
	}
	c := newColumn(name, k, rows)
	for row := range rows {
		if err := c.appendValue(cell(row)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func kindOfValue(value any) (kind, bool) {
	switch value.(type) {
	case bool:
		return kindBool, true
	case int, int64:
		return kindInt, true
	case float64:
		return kindFloat, true
	case string:
		return kindText, true
	}
	return kindNull, value == nil
}

func (c *column) appendValue(value any) error {
	switch value := value.(type) {
	case bool:
		if value {
			return c.appendInt(1)
		}
		return c.appendInt(0)
	case int:
		return c.appendInt(int64(value))
	case int64:
		return c.appendInt(value)
	case float64:
		c.appendBits(math.Float64bits(value))
	case string:
		return c.repeatText([]byte(value), 1)
	default:
		c.appendNulls(1)
	}
	return nil
}
