package table

import (
	"context"
	"math"
	"math/bits"
	"slices"
)

// sortKey gives each row an integer of width bits.
type sortKey struct {
	width int
	// A key that is nearly unique may settle the order, so rows are sorted by it before later keys are prepared.
	nearlyUnique bool
	// prepare does the key's costly work. It is not called if the keys before it leave no ties.
	prepare func() keyWriter
}

// keyWriter adds to block the integers of the rows from start on, shifted left.
type keyWriter func(block []uint64, start, shift int)

// maxKeyWidth leaves room in 64 bits for a row's number.
const maxKeyWidth = 32

// keys turns a column whose cells vary into sort keys, the most significant first.
func (c *column) keys() (keys []sortKey) {
	if c.words != nil {
		return []sortKey{{bits.Len(uint(c.words.len())), c.words.len() > c.rows/2, func() keyWriter {
			ranks := c.words.ranks()
			return func(block []uint64, start, shift int) {
				for i, code := range c.codes[start:][:len(block)] {
					block[i] |= uint64(ranks[code]) << (shift & 63)
				}
			}
		}}}
	}
	add := func(width int, write keyWriter) {
		keys = append(keys, sortKey{width, false, func() keyWriter { return write }})
	}
	if c.nulls != nil {
		add(1, func(block []uint64, start, shift int) {
			for i := range block {
				if c.nulls[start+i] {
					block[i] |= 1 << shift
				}
			}
		})
	}
	// A number is its distance from the least, in pieces that fit a key.
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for row := range c.bits {
		if !c.isNull(row) {
			least, most = min(least, c.ordinal(row)), max(most, c.ordinal(row))
		}
	}
	for high := bits.Len64(uint64(most - least)); high > 0; high -= maxKeyWidth {
		low := max(high-maxKeyWidth, 0)
		mask := uint64(1)<<(high-low) - 1
		add(high-low, func(block []uint64, start, shift int) {
			for i := range block {
				distance := uint64(c.ordinal(start+i) - least)
				block[i] |= (distance >> low & mask) << shift
			}
		})
	}
	return keys
}

// span is the rows from start up to end.
type span struct{ start, end int32 }

// sortBytes is the memory that sortRows takes for a row.
const sortBytes = 4 + 8 + 8

// sortRows sorts each of spans on its own, stably, and returns for each row of
// the result the row that it comes from.
//
// A row is sorted as one integer: as many keys as fit, above the row's number,
// which makes the sort stable. Rows that tie are sorted again by the next keys.
func sortRows(ctx context.Context, rows int, spans []span, keys []sortKey) ([]int32, error) {
	order := servedOrder(rows)
	if len(keys) == 0 {
		return order, nil
	}
	rowBits := bits.Len(uint(rows))
	packed, items := make([]uint64, rows), make([]uint64, rows)
	for len(keys) > 0 && len(spans) > 0 {
		n, width := 0, rowBits
		for ; n < len(keys) && width+keys[n].width <= 64 && (n == 0 || !keys[n-1].nearlyUnique); n++ {
			width += keys[n].width
		}
		if err := pack(ctx, packed, keys[:n], rowBits); err != nil {
			return nil, err
		}
		keys = keys[n:]

		for _, s := range spans {
			for i := s.start; i < s.end; i++ {
				items[i] = packed[order[i]]
			}
		}
		var ties []span
		for _, s := range spans {
			sortItems(items[s.start:s.end], packed[s.start:s.end], rowBits, width)
			for i := s.start; i < s.end; i++ {
				order[i] = int32(items[i] & (1<<rowBits - 1))
			}
			if len(keys) > 0 {
				ties = appendTies(ties, items, s, rowBits)
			}
		}
		spans = ties
	}
	return order, nil
}

// servedOrder leaves every row where it is.
func servedOrder(rows int) []int32 {
	order := make([]int32, rows)
	for row := range order {
		order[row] = int32(row)
	}
	return order
}

// pack writes each row's keys and number, a block of rows at a time so that the block stays in cache.
func pack(ctx context.Context, packed []uint64, keys []sortKey, rowBits int) error {
	writers := make([]keyWriter, len(keys))
	err := inParallel(ctx, len(keys), func(_ context.Context, i int) error {
		writers[i] = keys[i].prepare()
		return nil
	})
	if err != nil {
		return err
	}
	return inParallel(ctx, (len(packed)+batchRows-1)/batchRows, func(_ context.Context, n int) error {
		start := n * batchRows
		block := packed[start:min(start+batchRows, len(packed))]
		for i := range block {
			block[i] = uint64(start + i)
		}
		shift := rowBits
		for i, write := range slices.Backward(writers) {
			write(block, start, shift)
			shift += keys[i].width
		}
		return nil
	})
}

// appendTies appends each run of two or more sorted items of s that differ only in their lowest rowBits.
func appendTies(ties []span, items []uint64, s span, rowBits int) []span {
	for start := s.start; start < s.end; {
		end := start + 1
		for end < s.end && (items[end]^items[start])>>rowBits == 0 {
			end++
		}
		if end-start > 1 {
			ties = append(ties, span{start, end})
		}
		start = end
	}
	return ties
}

const (
	digitBits     = 8
	radixMinItems = 64
)

// sortItems is a radix sort from the top digit down. The items agree from bit
// high up, and are already in the order of their bits below low.
func sortItems(items, scratch []uint64, low, high int) {
	if high <= low {
		return
	}
	if len(items) < radixMinItems {
		slices.Sort(items)
		return
	}
	shift := max(high-digitBits, low) & 63
	var next [1 << digitBits]int32
	for _, item := range items {
		next[uint8(item>>shift)]++
	}
	var sum int32
	for digit, count := range next {
		next[digit] = sum
		sum += count
	}
	for _, item := range items {
		digit := uint8(item >> shift)
		scratch[next[digit]] = item
		next[digit]++
	}
	copy(items, scratch)
	var start int32
	for _, end := range next {
		if end-start > 1 {
			sortItems(items[start:end], scratch[start:end], low, shift)
		}
		start = end
	}
}
