package table

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// sortKeys returns the keys that sort rows by columns that vary, the most significant first. Null sorts last.
// Each is behind a function, because a key for text is costly, and the keys before it may leave no tie.
func sortKeys(ctx context.Context, columns []*column) (keys []func() sortKey) {
	for len(columns) > 0 {
		cells := columns[0].cells
		if columns[0].Type == textType {
			digits := leadingDigits(ctx, columns)
			keys = append(keys, sync.OnceValue(func() sortKey { return keyOfDigits(ctx, cells.Len(), digits) }))
			columns = columns[len(digits):]
			continue
		}
		for _, key := range nullableKeys(cells) {
			keys = append(keys, func() sortKey { return key })
		}
		columns = columns[1:]
	}
	return keys
}

// digit is a column of text or of integers with a small range, which orders its cells by a number below base.
// Neighbouring digits share a key, because looking up a row's key is slow once rows have moved.
type digit struct {
	base uint64
	// appendTo makes the number the last digit of keys, which are those of the rows from start on.
	appendTo func(keys []uint64, start int)
}

// leadingDigits returns the digits of as many of the first columns as the sorter takes in one step.
// [maxRows] and [maxTextBytes] leave room for any one column of text.
func leadingDigits(ctx context.Context, columns []*column) (digits []digit) {
	rows := uint64(columns[0].cells.Len())
	room := uint64(math.MaxUint64) >> bits.Len64(rows)
	for _, c := range columns {
		d, ok := digitOf(ctx, c.cells)
		if !ok || d.base > room {
			break
		}
		digits, room = append(digits, d), room/d.base
		if d.base > max(rows/2, batchRows) { // It may settle the order, and spare the ranking of the next column's words.
			break
		}
	}
	return digits
}

func digitOf(ctx context.Context, cells arrow.Array) (d digit, ok bool) {
	switch cells := cells.(type) {
	case *array.Dictionary:
		words, indexes := cells.Dictionary().(*array.String), cells.Indices().(*array.Int32).Int32Values()
		base, ranked := uint64(words.Len()+1), sync.OnceValue(func() []uint32 { return rankWords(ctx, words) })
		return digit{base, func(keys []uint64, start int) {
			ranks := ranked()
			for i, index := range indexes[start:][:len(keys)] {
				keys[i] = keys[i]*base + uint64(ranks[index-nullIndex])
			}
		}}, true
	case *array.Int64:
		values := cells.Int64Values()
		least := slices.Min(values)
		base := uint64(slices.Max(values)-least) + 1 // It is 0 if the range is that of all integers.
		return digit{base, func(keys []uint64, start int) {
			for i, n := range values[start:][:len(keys)] {
				keys[i] = keys[i]*base + uint64(n-least)
			}
		}}, base != 0 && cells.NullN() == 0
	}
	return digit{}, false
}

// keyOfDigits works out every row's key, a block at a time so that the block stays in the processor's cache.
// The key is wrong if ctx ends.
func keyOfDigits(ctx context.Context, rows int, digits []digit) sortKey {
	keys := make([]uint64, rows)
	blocks := slices.Collect(slices.Chunk(keys, batchRows))
	_ = inParallel(ctx, len(blocks), func(_ context.Context, n int) error {
		clear(blocks[n]) // A new page of memory that is read before it is written costs two faults.
		for _, d := range digits {
			d.appendTo(blocks[n], n*batchRows)
		}
		return nil
	})
	return func(row int) uint64 { return keys[row] }
}

// rankWords returns the position in ascending order of null, which is last, and then of each
// word. The order of UTF-8 bytes is that of code points. The ranks are wrong if ctx ends.
func rankWords(ctx context.Context, words *array.String) []uint32 {
	// A key is the next seven bytes of a word, and then how many it has. Two words never tie in every key.
	sorted, _ := sortIDs(ctx, words.Len(), []span{{0, int32(words.Len())}}, func(level int) sortKey {
		return func(index int) uint64 {
			var key [8]byte
			key[7] = byte(copy(key[:7], words.Value(index)[7*level:]))
			return binary.BigEndian.Uint64(key[:])
		}
	})
	ranks := make([]uint32, 1+len(sorted))
	ranks[0] = uint32(len(sorted))
	for rank, index := range sorted {
		ranks[1+index] = uint32(rank)
	}
	return ranks
}

// nullableKeys is numberKeys with nulls last.
func nullableKeys(cells arrow.Array) []sortKey {
	if cells.NullN() == 0 {
		return numberKeys(cells)
	}
	keys := []sortKey{func(row int) uint64 { return bit(cells.IsNull(row)) }}
	for _, key := range numberKeys(cells) {
		// The value under a null could be anything, and nulls must tie.
		keys = append(keys, func(row int) uint64 { return key(row) * bit(cells.IsValid(row)) })
	}
	return keys
}

// signBit is flipped to give a signed integer the order of an unsigned one.
const signBit = 1 << 63

// numberKeys returns the sort keys of any type but text, without regard to nulls.
func numberKeys(cells arrow.Array) (keys []sortKey) {
	switch cells := cells.(type) {
	case *array.Boolean:
		return []sortKey{func(row int) uint64 { return bit(cells.Value(row)) }}
	case *array.Date32:
		return []sortKey{func(row int) uint64 { return uint64(cells.Value(row)) ^ signBit }}
	case *array.Float64:
		return []sortKey{func(row int) uint64 { return floatKey(cells.Value(row)) }}
	case *array.Decimal128, *array.Decimal256:
		for limb, flipped := range slices.Backward([]uint64{0, 0, 0, signBit}) {
			keys = append(keys, func(row int) uint64 {
				digits, _, _ := Cell{cells, row}.decimal()
				return digits.Array()[limb] ^ flipped
			})
		}
		return keys
	}
	values := arrow.GetValues[int64](cells.Data(), 1)
	return []sortKey{func(row int) uint64 { return uint64(values[row]) ^ signBit }}
}

// floatKey gives the two zeros one key, and all NaNs one that follows every number's.
func floatKey(x float64) uint64 {
	switch {
	case math.IsNaN(x):
		return math.MaxUint64
	case x < 0:
		return ^math.Float64bits(x)
	}
	return math.Float64bits(x) | signBit
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
