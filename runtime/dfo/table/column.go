package table

import (
	"fmt"
	"math"
	"slices"
)

// kind is a column's type. Narrower numbers widen to these as they are read.
type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindInt
	kindFloat
	kindText
)

func (k kind) String() string {
	return [...]string{"null", "bool", "int64", "float64", "string"}[k]
}

// column holds the cells of one column of a stack, in the order they were served.
// It is filled from the top, up to a number of rows that is known in advance.
type column struct {
	name   string
	kind   kind
	rows   int
	filled int

	// A text cell is a code of words. Half of a real file's columns are constant,
	// so codes stays nil for as long as every cell has the code only.
	words dictionary
	codes []int32
	only  int32

	// Any other cell is the bits of its int64 or float64, with 0 or 1 for a bool.
	// nulls stays nil for as long as no cell is null.
	bits  []uint64
	nulls []bool

	// A list or struct column keeps no cells, only whether they vary.
	nestedVaries bool
}

func newColumn(name string, k kind, rows int) *column {
	c := &column{name: name, kind: k, rows: rows}
	if k == kindText {
		c.words = newDictionary()
	} else if k != kindNull {
		c.bits = make([]uint64, rows)
	}
	return c
}

func (c *column) appendCodes(codes []int32) {
	if c.filled == 0 && len(codes) > 0 {
		c.only = codes[0]
	}
	if c.codes != nil || slices.ContainsFunc(codes, func(code int32) bool { return code != c.only }) {
		copy(c.expand()[c.filled:], codes)
	}
	c.filled += len(codes)
}

// repeatText appends n cells of one string.
func (c *column) repeatText(text []byte, n int) error {
	code, err := c.words.code(text)
	if err == nil {
		c.repeatCode(code, n)
	}
	return err
}

// repeatCode appends n cells of one code.
func (c *column) repeatCode(code int32, n int) {
	if c.filled == 0 {
		c.only = code
	}
	if n > 0 && (c.codes != nil || code != c.only) {
		fill(c.expand()[c.filled:][:n], code)
	}
	c.filled += n
}

func (c *column) expand() []int32 {
	if c.codes == nil {
		c.codes = make([]int32, c.rows)
		fill(c.codes[:c.filled], c.only)
	}
	return c.codes
}

func (c *column) appendBits(bits uint64) {
	c.bits[c.filled] = bits
	c.filled++
}

// appendInt appends to a column of any numeric kind. Like pyarrow, it refuses
// to widen an integer that a float64 might not hold exactly.
func (c *column) appendInt(n int64) error {
	const maxExact = 1 << 53
	switch {
	case c.kind != kindFloat:
		c.appendBits(uint64(n))
	case -maxExact <= n && n <= maxExact:
		c.appendBits(math.Float64bits(float64(n)))
	default:
		return fmt.Errorf("%d is too large to widen to float64", n)
	}
	return nil
}

func (c *column) appendNulls(n int) {
	if c.kind == kindText {
		c.repeatCode(nullCode, n)
		return
	}
	if c.nulls == nil && n > 0 {
		c.nulls = make([]bool, c.rows)
	}
	for range n {
		c.nulls[c.filled] = true
		c.filled++
	}
}

func (c *column) isNull(row int) bool { return c.nulls != nil && c.nulls[row] }

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}
