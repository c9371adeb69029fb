package table

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// column holds the cells of one column of a stack, in the order they were served.
// It is filled from the top, up to a number of rows that is known in advance.
type column struct {
	name   string
	typ    arrow.DataType
	rows   int
	filled int

	// A text or decimal cell is the code of a word in the dictionary. Half of a real file's
	// columns are constant, so codes stays nil while all cells have one code, kept in constant.
	words    *dictionary
	codes    []int32
	constant int32

	// Any other cell is the bits of its int64 or float64, with 0 or 1 for a bool.
	// nulls stays nil for as long as no cell is null.
	bits  []uint64
	nulls []bool

	// A list or struct column keeps no cells, only whether they vary.
	nestedVaries bool

	accounted int64 // The bytes of words and codes that the budget has counted.
}

func newColumn(name string, typ arrow.DataType, rows int) *column {
	c := &column{name: name, typ: typ, rows: rows}
	if typ == textType || arrow.IsDecimal(typ.ID()) {
		c.words = newDictionary()
	} else if typ != nullType {
		c.bits = make([]uint64, rows)
	}
	return c
}

func namesOf(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// cellBytes is the memory that every cell of a type takes, in a column and then in its Arrow array.
func cellBytes(typ arrow.DataType) int64 {
	if decimal, ok := typ.(arrow.DecimalType); ok {
		return int64(decimal.BitWidth() / 8)
	} else if typ == textType || typ == nullType {
		return 4
	}
	return 8 + 1 + 8
}

// account charges the budget with what the dictionary and the codes have grown by since the last call.
func (c *column) account(mem *budget) error {
	if c.words == nil {
		return nil
	}
	gained := c.words.size() + 4*int64(len(c.codes)) - c.accounted
	c.accounted += gained
	return mem.take(gained)
}

// code is [dictionary.code], and also checks that new text is UTF-8.
func (c *column) code(word []byte, hash uint32) (int32, error) {
	code, isNew, err := c.words.code(word, hash)
	if isNew && c.typ == textType && !utf8.Valid(word) {
		err = errors.New("text that is not UTF-8")
	}
	return code, err
}

func (c *column) appendCodes(codes []int32) {
	if c.filled == 0 && len(codes) > 0 {
		c.constant = codes[0]
	}
	if c.codes != nil || slices.ContainsFunc(codes, func(code int32) bool { return code != c.constant }) {
		copy(c.expand()[c.filled:], codes)
	}
	c.filled += len(codes)
}

// appendWords appends text that comes as values and not as indexes, which is how a writer stores text that seldom repeats.
func (c *column) appendWords(cells *array.Binary) error {
	const step, sample = 256, 1 << 14
	// If most cells so far were new words, the rest probably are too.
	if n := c.words.len(); n >= sample && 2*n > c.filled && cap(c.words.text)-len(c.words.text) < len(cells.ValueBytes()) {
		c.words.reserve(1.02 * float64(c.rows) / float64(c.filled+1))
	}
	var codes [step]int32
	var hashes [step]uint32
	for start := 0; start < cells.Len(); start += step {
		block := codes[:min(step, cells.Len()-start)]
		for i := range block {
			hashes[i] = hashOf(cells.Value(start + i))
		}
		c.words.warm(hashes[:len(block)])
		for i := range block {
			var err error
			if block[i] = nullCode; cells.IsValid(start + i) {
				if block[i], err = c.code(cells.Value(start+i), hashes[i]); err != nil {
					return err
				}
			}
		}
		c.appendCodes(block)
	}
	return nil
}

// repeatWord appends n cells of one word.
func (c *column) repeatWord(word []byte, n int) error {
	code, err := c.code(word, hashOf(word))
	if err == nil {
		c.repeatCode(code, n)
	}
	return err
}

// repeatCode appends n cells of one code.
func (c *column) repeatCode(code int32, n int) {
	if c.filled == 0 {
		c.constant = code
	}
	if n > 0 && (c.codes != nil || code != c.constant) {
		fill(c.expand()[c.filled:][:n], code)
	}
	c.filled += n
}

// expand returns a code for every row, even in a column that has been constant so far.
func (c *column) expand() []int32 {
	if c.codes == nil {
		c.codes = make([]int32, c.rows)
		fill(c.codes[:c.filled], c.constant)
	}
	return c.codes
}

// appendFloat never fails. It has a result so that it can stand in for the other appends.
func (c *column) appendFloat(x float64) error {
	c.bits[c.filled] = math.Float64bits(x)
	c.filled++
	return nil
}

// appendInt appends to a column of any type but text. Like pyarrow, it refuses
// to widen an integer that a float64 might not hold exactly.
func (c *column) appendInt(n int64) error {
	const maxExact = 1 << 53
	switch {
	case c.words != nil:
		return c.appendDecimal(big.NewInt(n), 0)
	case !c.holdsFloats():
		c.bits[c.filled] = uint64(n)
		c.filled++
		return nil
	case n < -maxExact || maxExact < n:
		return fmt.Errorf("%d is too large to widen to float64", n)
	}
	return c.appendFloat(float64(n))
}

func (c *column) holdsFloats() bool {
	_, ok := c.typ.(*arrow.Float64Type)
	return ok
}

func (c *column) appendNulls(n int) {
	if c.words != nil {
		c.repeatCode(nullCode, n)
		return
	}
	if c.bits != nil && n > 0 {
		if c.nulls == nil {
			c.nulls = make([]bool, c.rows)
		}
		fill(c.nulls[c.filled:][:n], true)
	}
	c.filled += n
}

func (c *column) isNull(row int) bool {
	switch {
	case c.codes != nil:
		return c.codes[row] == nullCode
	case c.words != nil:
		return c.constant == nullCode
	}
	return c.bits == nil || c.nulls != nil && c.nulls[row]
}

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
	n := int64(c.bits[row])
	switch {
	case !c.holdsFloats():
		return n
	case math.IsNaN(math.Float64frombits(c.bits[row])):
		return math.MaxInt64
	case n < 0:
		return math.MinInt64 - n
	default:
		return n
	}
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}
