package table

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// column is one column of a stack, with its cells in the order they were served.
// Its text was made by a [textBuilder].
type column struct {
	arrow.Field
	cells  arrow.Array
	varies bool
}

func newColumn(name string, cells arrow.Array) *column {
	return &column{arrow.Field{Name: name, Type: cells.DataType(), Nullable: true}, cells, varies(cells)}
}

func namesOf(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// varies reports whether any two cells differ. The two zeros are one value, and so are all NaNs.
func varies(cells arrow.Array) bool {
	if text, ok := cells.(*array.Dictionary); ok {
		return text.Dictionary().Len()+min(text.NullN(), 1) > 1
	}
	rows := int64(cells.Len())
	return rows > 1 && !array.SliceApproxEqual(cells, 0, rows-1, cells, 1, rows, array.WithNaNsEqual(true), array.WithAbsTolerance(0))
}

// sortKeys returns the keys that sort rows by columns that vary, the most significant first. Null sorts last.
func sortKeys(ctx context.Context, columns []*column) (keys []sortKey) {
	const maxCombinations = 1 << 38 // The sorter takes such a key whole, beside the number of any row.
	for len(columns) > 0 {
		// Looking up a row's key is slow once rows have moved, so neighbouring text columns share a key while they fit.
		var texts []*array.Dictionary
		for combinations := 1.0; len(columns) > 0 && columns[0].Type == textType; columns = columns[1:] {
			text := columns[0].cells.(*array.Dictionary)
			if combinations *= float64(text.Dictionary().Len() + 1); combinations > maxCombinations {
				break
			}
			texts = append(texts, text)
		}
		if texts != nil {
			keys = append(keys, textKey(ctx, texts))
		} else {
			keys, columns = append(keys, nullableKeys(columns[0].cells)...), columns[1:]
		}
	}
	return keys
}

// textKey has a digit for each column, which is the rank of the row's word.
// It is worked out only if the keys before it leave a tie.
func textKey(ctx context.Context, columns []*array.Dictionary) sortKey {
	byRow := sync.OnceValue(func() []uint64 {
		keys := make([]uint64, columns[0].Len())
		for _, text := range columns {
			ranks := rankWords(ctx, text.Dictionary().(*array.String))
			for row, index := range text.Indices().(*array.Int32).Int32Values() {
				keys[row] = keys[row]*uint64(len(ranks)) + uint64(ranks[index-nullIndex])
			}
		}
		return keys
	})
	return func(row int) uint64 { return byRow()[row] }
}

// rankWords returns the position in ascending order of null, which is last, and then of each
// word. The order of UTF-8 bytes is that of code points. The ranks are wrong if ctx ends.
func rankWords(ctx context.Context, words *array.String) []uint32 {
	// A key is the next seven bytes of a word, and then how many it has. Two words never tie in every key.
	sorted, _ := sortIDs(ctx, words.Len(), []span{{0, words.Len()}}, func(level int) sortKey {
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
