package table

import (
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/go-faster/jx"
)

// Cell is one value of a [Row]. Each typed method reports false for a null or a value of another type.
type Cell struct {
	values arrow.Array // It is nil for a null.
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

// Float returns a float64, or the float64 nearest to an int64 or a decimal.
func (c Cell) Float() (float64, bool) {
	if floats, ok := c.values.(*array.Float64); ok {
		return floats.Value(c.index), true
	}
	if digits, scale, ok := c.decimal(); ok {
		return nearestFloat(digits.BigInt(), scale), true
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

// Time returns a timestamp or a date, in UTC. A time of day is returned on 1 January 1970.
func (c Cell) Time() (time.Time, bool) {
	t, layout := c.time()
	return t, layout != ""
}

// time returns a temporal value and the layout that spells it, or no layout.
func (c Cell) time() (t time.Time, layout string) {
	const clock = "15:04:05.999999999"
	switch values := c.values.(type) {
	case *array.Date32:
		return values.Value(c.index).ToTime(), time.DateOnly
	case *array.Time64:
		return values.Value(c.index).ToTime(values.DataType().(*arrow.Time64Type).Unit), clock
	case *array.Timestamp:
		typ := values.DataType().(*arrow.TimestampType)
		if layout = time.DateOnly + "T" + clock; typ.TimeZone != "" {
			layout += "Z"
		}
		t = values.Value(c.index).ToTime(typ.Unit)
	}
	return t, layout
}

// decimal returns a decimal of either width as digits × 10^-scale.
func (c Cell) decimal() (digits decimal256.Num, scale int32, ok bool) {
	switch values := c.values.(type) {
	case *array.Decimal128:
		digits = decimal256.FromDecimal128(values.Value(c.index))
	case *array.Decimal256:
		digits = values.Value(c.index)
	default:
		return digits, 0, false
	}
	return digits, c.values.DataType().(arrow.DecimalType).GetScale(), true
}

// String returns a value of any type as text, and "" for a null. A number is in
// plain digits, and a date or a time is in ISO 8601. Text and years take no allocation.
func (c Cell) String() string {
	if text, ok := c.Text(); ok || c.IsNull() {
		return text
	}
	if n, ok := c.Int(); ok && 0 <= n && n < int64(len(years())) {
		return years()[n]
	}
	return string(c.appendString(nil))
}

func (c Cell) appendString(out []byte) []byte {
	switch values := c.values.(type) {
	case nil:
		return out
	case *array.Int64:
		return strconv.AppendInt(out, values.Value(c.index), 10)
	case *array.Float64:
		return strconv.AppendFloat(out, values.Value(c.index), 'f', -1, 64)
	}
	if digits, scale, ok := c.decimal(); ok {
		return append(out, digits.ToString(scale)...)
	}
	if t, layout := c.time(); layout != "" {
		return t.AppendFormat(out, layout)
	}
	return append(out, c.values.ValueStr(c.index)...)
}

// MarshalJSON writes the value as [Cell.String] spells it. NaN and the infinities, which JSON lacks, are null.
func (c Cell) MarshalJSON() ([]byte, error) { return c.appendJSON(nil), nil }

func (c Cell) appendJSON(out []byte) []byte {
	switch values := c.values.(type) {
	case nil:
		return append(out, "null"...)
	case *array.Float64:
		if x := values.Value(c.index); math.IsNaN(x) || math.IsInf(x, 0) {
			return append(out, "null"...)
		}
	case *array.Int64, *array.Boolean, *array.Decimal128, *array.Decimal256:
	default:
		return appendJSONString(out, c.String())
	}
	return c.appendString(out)
}

func appendJSONString(out []byte, text string) []byte {
	w := jx.Writer{Buf: out}
	w.Str(text)
	return w.Buf
}

// years spells the numbers below 3000, so that a year needs no string of its own.
var years = sync.OnceValue(func() []string {
	all := make([]string, 3000)
	for year := range all {
		all[year] = strconv.Itoa(year)
	}
	return all
})
