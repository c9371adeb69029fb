package table

import (
	"context"
	"math/bits"
	"slices"
)

// sortKey gives each row an integer of width bits.
type sortKey struct {
	width int
	// put adds to block the integers of the rows from start on, shifted left.
	put func(block []uint64, start, shift int)
}

// maxKeyWidth leaves room in 64 bits for a row's number.
const maxKeyWidth = 32

// span is the rows from start up to end.
type span struct{ start, end int32 }

// sortRows sorts each of spans on its own, stably, and returns for each row of
// the result the row that it comes from.
//
// A row is sorted as one integer: as many keys as fit, above the row's number,
// which makes the sort stable. Rows that tie are sorted again by the next keys.
func sortRows(ctx context.Context, rows int, spans []span, keys []sortKey) ([]int32, error) {
	order := servedOrder(rows)
	rowBits := bits.Len(uint(rows))
	packed, items := make([]uint64, rows), make([]uint64, rows)
	for len(keys) > 0 && len(spans) > 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n, width := 0, rowBits
		for ; n < len(keys) && width+keys[n].width <= 64; n++ {
			width += keys[n].width
		}
		pack(packed, keys[:n], rowBits)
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
func pack(packed []uint64, keys []sortKey, rowBits int) {
	for start := 0; start < len(packed); start += batchRows {
		block := packed[start:min(start+batchRows, len(packed))]
		for i := range block {
			block[i] = uint64(start + i)
		}
		shift := rowBits
		for _, k := range slices.Backward(keys) {
			k.put(block, start, shift)
			shift += k.width
		}
	}
}

// appendTies appends the runs of two or more items of s that have the same keys.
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
