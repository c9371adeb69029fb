package table

import (
	"math"
	"math/bits"
)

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
	case c.kind != kindFloat:
		return n
	case math.IsNaN(math.Float64frombits(c.bits[row])):
		return math.MaxInt64
	case n < 0:
		return math.MinInt64 - n
	default:
		return n
	}
}

// keys returns a column that varies as sort keys, the most significant first.
func (c *column) keys() []sortKey {
	if c.kind == kindText {
		return []sortKey{c.textKey()}
	}
	if c.nulls == nil {
		return c.numberKeys()
	}
	return append([]sortKey{c.nullKey()}, c.numberKeys()...)
}

func (c *column) textKey() sortKey {
	ranks := c.words.ranks()
	return sortKey{bits.Len32(ranks[nullCode]), func(block []uint64, start, shift int) {
		for i, code := range c.codes[start:][:len(block)] {
			block[i] |= uint64(ranks[code]) << (shift & 63)
		}
	}}
}

func (c *column) nullKey() sortKey {
	return sortKey{1, func(block []uint64, start, shift int) {
		for i := range block {
			if c.nulls[start+i] {
				block[i] |= 1 << shift
			}
		}
	}}
}

// numberKeys are the bits of each number's distance from the least, in pieces that fit a key.
func (c *column) numberKeys() (keys []sortKey) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for row := range c.bits {
		if !c.isNull(row) {
			least, most = min(least, c.ordinal(row)), max(most, c.ordinal(row))
		}
	}
	for high := bits.Len64(uint64(most - least)); high > 0; high -= maxKeyWidth {
		low := max(high-maxKeyWidth, 0)
		mask := uint64(1)<<(high-low) - 1
		keys = append(keys, sortKey{high - low, func(block []uint64, start, shift int) {
			for i := range block {
				distance := uint64(c.ordinal(start+i) - least)
				block[i] |= (distance >> low & mask) << shift
			}
		}})
	}
	return keys
}
