package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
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
	words     dictionary[string]
	codes     []int32
	only      int32
	textBytes int

	// Any other cell is the bits of its int64 or float64, with 0 or 1 for a bool.
	// nulls stays nil for as long as no cell is null.
	bits  []uint64
	nulls []bool

	// A list or struct column keeps no cells, only whether they vary.
	nestedVaries bool
}

func newColumn(name string, k kind, rows int) *column {
	c := &column{name: name, kind: k, rows: rows}
	if k != kindText && k != kindNull {
		c.bits = make([]uint64, rows)
	}
	return c
}

// maxTextBytes limits a column's distinct strings, which Arrow addresses with 32 bits.
const maxTextBytes = 1 << 30

// codeOf returns the code of text, which it copies if it is new.
func (c *column) codeOf(text []byte) (int32, error) {
	if code, ok := c.words.codes[string(text)]; ok {
		return code, nil
	}
	if !utf8.Valid(text) {
		return 0, errors.New("text that is not UTF-8")
	}
	if c.textBytes += len(text); c.textBytes > maxTextBytes {
		return 0, fmt.Errorf("the distinct strings pass the limit of %d bytes", maxTextBytes)
	}
	return c.words.code(string(text)), nil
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

// varies reports whether any two cells differ.
func (c *column) varies() bool {
	for row := 1; row < len(c.bits); row++ {
		if c.isNull(row) != c.isNull(0) || c.ordinal(row) != c.ordinal(0) {
			return true
		}
	}
	return c.codes != nil || c.nestedVaries
}

// ordinal maps a number to an integer that compares as the number does. The two
// zeros are one value, and so are all NaNs, which follow every other number.
func (c *column) ordinal(row int) int64 {
	bits := int64(c.bits[row])
	switch {
	case c.kind != kindFloat:
		return bits
	case math.IsNaN(math.Float64frombits(c.bits[row])):
		return math.MaxInt64
	case bits < 0:
		return math.MinInt64 - bits
	default:
		return bits
	}
}

// key returns a column that varies as a sort key.
func (c *column) key() sortKey {
	if c.kind == kindText {
		return sortKey{c.codes, c.words.ranks()}
	}
	var numbers dictionary[int64]
	codes := make([]int32, c.rows)
	for row := range codes {
		if !c.isNull(row) {
			codes[row] = numbers.code(c.ordinal(row))
		}
	}
	return sortKey{codes, numbers.ranks()}
}

// nullCode is the code of a null in every dictionary.
const nullCode = 0

// dictionary numbers distinct values from 1, in the order it meets them.
type dictionary[T cmp.Ordered] struct {
	values []T
	codes  map[T]int32
}

func (d *dictionary[T]) code(value T) int32 {
	code, ok := d.codes[value]
	if !ok {
		if d.codes == nil {
			d.codes = map[T]int32{}
		}
		d.values = append(d.values, value)
		code = int32(len(d.values))
		d.codes[value] = code
	}
	return code
}

// ranks gives each code its place in ascending order, null last. Go compares
// strings by byte, which for UTF-8 is by code point.
func (d *dictionary[T]) ranks() []uint32 {
	type entry struct {
		value T
		code  int
	}
	entries := make([]entry, len(d.values))
	for i, value := range d.values {
		entries[i] = entry{value, i + 1}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	ranks := make([]uint32, len(d.values)+1)
	for rank, e := range entries {
		ranks[e.code] = uint32(rank)
	}
	ranks[nullCode] = uint32(len(d.values))
	return ranks
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}
