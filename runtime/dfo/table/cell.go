package table

import (
	"fmt"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/go-faster/jx"
)

// Cell is one value of a [Row]. Each typed method reports false for a null or a value of another type.
type Cell struct {
	values arrow.Array // nil for a null
	index  int
}

func cellAt(values arrow.Array, i int) Cell {
	if _, untyped := values.(*array.Null); untyped || values.IsNull(i) {
		return Cell{}
	}
	if encoded, ok := values.(*array.Dictionary); ok {
		return cellAt(encoded.Dictionary(), encoded.GetValueIndex(i))
	}
	return Cell{values, i}
}

// IsNull reports whether the cell has no value.
func (c Cell) IsNull() bool { return c.values == nil }

// Text returns a string.
func (c Cell) Text() (string, bool) {
	if texts, ok := c.values.(*array.String); ok {
		return texts.Value(c.index), true
	}
	return "", false
}

// Int returns an int64.
func (c Cell) Int() (int64, bool) {
	if ints, ok := c.values.(*array.Int64); ok {
		return ints.Value(c.index), true
	}
	return 0, false
}

// Float returns a float64, or an int64 as one.
func (c Cell) Float() (float64, bool) {
	if floats, ok := c.values.(*array.Float64); ok {
		return floats.Value(c.index), true
	}
	n, ok := c.Int()
	return float64(n), ok
}

// Bool returns a bool.
func (c Cell) Bool() (value, ok bool) {
	if bools, ok := c.values.(*array.Boolean); ok {
		return bools.Value(c.index), true
	}
	return false, false
}

// String returns a value of any type as text, and "" for a null.
// It allocates only for a number that is not a year.
func (c Cell) String() string {
	if text, ok := c.Text(); ok || c.IsNull() {
		return text
	}
	if n, ok := c.Int(); ok && firstYear <= n && n <= lastYear {
		return years()[(n-firstYear)*yearDigits:][:yearDigits]
	}
	return c.values.ValueStr(c.index)
}

// MarshalJSON writes the value. NaN and the infinities, which JSON lacks, are null.
func (c Cell) MarshalJSON() ([]byte, error) {
	var e jx.Encoder
	c.encode(&e)
	return e.Bytes(), nil
}

func (c Cell) encode(e *jx.Encoder) {
	switch values := c.values.(type) {
	case nil:
		e.Null()
	case *array.Int64:
		e.Int64(values.Value(c.index))
	case *array.Float64:
		e.Float64(values.Value(c.index))
	case *array.Boolean:
		e.Bool(values.Value(c.index))
	default:
		e.Str(c.String())
	}
}

const (
	yearDigits          = 4
	firstYear, lastYear = 1000, 2999
)

// years spells every year, one after the other.
var years = sync.OnceValue(func() string {
	var all strings.Builder
	for year := firstYear; year <= lastYear; year++ {
		fmt.Fprint(&all, year)
	}
	return all.String()
})
