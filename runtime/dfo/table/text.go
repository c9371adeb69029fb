package table

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// nullIndex is the index of a null cell. It stays in the array that a textBuilder makes, until that is sorted.
const nullIndex = -1

// textBuilder builds a text column, in which a cell is the index of a word in a dictionary without repeats.
type textBuilder struct {
	dictionary
	zeros   blank
	filled  int
	first   int32   // The first cell.
	indexes []int32 // All the cells. It stays nil while each is the same as the first.
	charged int64   // The bytes that the budget has counted.
}

func (rows blank) newTextBuilder() *textBuilder {
	return &textBuilder{dictionary: dictionary{offsets: []int32{0}, slots: make([]slot, 8)}, zeros: rows, first: nullIndex}
}

func (b *textBuilder) Type() arrow.DataType { return textType }

func (b *textBuilder) AppendNulls(n int) { b.appendIndexes(slices.Repeat([]int32{nullIndex}, n)) }

func (b *textBuilder) appendIndexes(indexes []int32) {
	if b.filled == 0 && len(indexes) > 0 {
		b.first = indexes[0]
	}
	if b.indexes == nil && slices.ContainsFunc(indexes, func(index int32) bool { return index != b.first }) {
		b.indexes = slices.Repeat([]int32{b.first}, len(b.zeros))
	}
	if b.indexes != nil {
		copy(b.indexes[b.filled:], indexes)
	}
	b.filled += len(indexes)
}

// repeat appends n cells of one word.
func (b *textBuilder) repeat(word string, n int) error {
	index, err := b.indexOf([]byte(word), hashOf([]byte(word)))
	b.appendIndexes(slices.Repeat([]int32{index}, n))
	return err
}

// appendWords appends text that comes as values and not as indexes, which is how a writer stores text that seldom repeats.
func (b *textBuilder) appendWords(cells *array.Binary) (err error) {
	const step, sample = 256, 1 << 14
	// If most cells so far were new words, the rest probably are too.
	if n := b.len(); n >= sample && 2*n > b.filled && cap(b.text)-len(b.text) < len(cells.ValueBytes()) {
		b.reserve(1.02 * float64(len(b.zeros)) / float64(b.filled+1))
	}
	var indexes [step]int32
	var hashes [step]uint32
	for start := 0; start < cells.Len(); start += step {
		n := min(step, cells.Len()-start)
		for i := range n {
			hashes[i] = hashOf(cells.Value(start + i))
		}
		b.warm(hashes[:n])
		for i := range n {
			if cells.IsNull(start + i) {
				indexes[i] = nullIndex
			} else if indexes[i], err = b.indexOf(cells.Value(start+i), hashes[i]); err != nil {
				return err
			}
		}
		b.appendIndexes(indexes[:n])
	}
	return nil
}

// charge takes from the budget what the builder has grown by since the last call.
func (b *textBuilder) charge(mem *budget) error {
	gained := int64(cap(b.text)) + 4*int64(cap(b.offsets)+len(b.indexes)) + 8*int64(len(b.slots)) - b.charged
	b.charged += gained
	return mem.take(gained)
}

// NewArray returns the column. If it is constant, its dictionary has no other
// word, although a file's dictionary may hold words that no cell uses.
func (b *textBuilder) NewArray() arrow.Array {
	var valid *memory.Buffer
	nulls := 0
	switch {
	case b.indexes == nil && b.first == nullIndex:
		b.indexes, b.text, b.offsets = b.zeros, nil, []int32{0}
		valid, nulls = bufferOf(b.zeros), b.filled
	case b.indexes == nil:
		word := b.word(b.first)
		b.indexes, b.text, b.offsets = b.zeros, word, []int32{0, int32(len(word))}
	case slices.Contains(b.indexes, nullIndex):
		valid, nulls = bufferOf(make([]byte, bitutil.BytesForBits(int64(b.filled)))), array.UnknownNullCount
		for row, index := range b.indexes {
			bitutil.SetBitTo(valid.Bytes(), row, index != nullIndex)
		}
	}
	indexes := array.NewData(arrow.PrimitiveTypes.Int32, b.filled, []*memory.Buffer{valid, bufferOf(b.indexes)}, nil, nulls, 0)
	words := array.NewData(arrow.BinaryTypes.String, b.len(), []*memory.Buffer{nil, bufferOf(b.offsets), bufferOf(b.text)}, nil, 0, 0)
	return newDictionaryArray(textType, array.NewInt32Data(indexes), array.NewStringData(words))
}

func bufferOf[T byte | int32 | uint64](values []T) *memory.Buffer {
	return memory.NewBufferBytes(arrow.GetBytes(values))
}

// newDictionaryArray returns an array that goroutines may share.
func newDictionaryArray(typ arrow.DataType, indexes, words arrow.Array) arrow.Array {
	cells := array.NewDictionaryArray(typ, indexes, words)
	cells.Dictionary() // The first call writes to the array.
	return cells
}

// maxTextBytes limits a column's distinct strings, which Arrow addresses with 32 bits.
const maxTextBytes = 1 << 30

// dictionary gives distinct words their indexes, in the order it meets them. It is
// a hash table of its own because a map of many strings is slow to grow and to collect.
type dictionary struct {
	text    []byte  // The words, one after the other.
	offsets []int32 // Where each word starts, and where the last one ends, as in Arrow.
	slots   []slot  // The hash table. Its length is a power of two, and it is at most half full.
	warmed  int32   // Nothing reads it. Storing it keeps the compiler from dropping warm's loop.
}

type slot struct {
	hash   uint32
	number int32 // It is the word's index plus one, and 0 in a free slot.
}

var hashSeed = maphash.MakeSeed()

func hashOf(word []byte) uint32 { return uint32(maphash.Bytes(hashSeed, word)) }

func (d *dictionary) len() int { return len(d.offsets) - 1 }

func (d *dictionary) word(index int32) []byte { return d.text[d.offsets[index]:d.offsets[index+1]] }

// indexOf returns the index of word, which it checks and copies if it is new.
func (d *dictionary) indexOf(word []byte, hash uint32) (int32, error) {
	s := d.find(hash, func(index int32) bool { return bytes.Equal(d.word(index), word) })
	switch {
	case s.number != 0:
		return s.number - 1, nil
	case len(d.text)+len(word) > maxTextBytes:
		return 0, fmt.Errorf("the distinct strings pass the limit of %d bytes", maxTextBytes)
	case !utf8.Valid(word):
		return 0, errors.New("text that is not UTF-8")
	}
	d.text = append(d.text, word...)
	d.offsets = append(d.offsets, int32(len(d.text)))
	*s = slot{hash, int32(d.len())}
	if 2*d.len() > len(d.slots) {
		d.rehash(2 * len(d.slots))
	}
	return int32(d.len() - 1), nil
}

// find returns the slot of the word that matches, or else the free one where it belongs.
func (d *dictionary) find(hash uint32, matches func(index int32) bool) *slot {
	for i := hash; ; i++ {
		if s := &d.slots[i&uint32(len(d.slots)-1)]; s.number == 0 || s.hash == hash && matches(s.number-1) {
			return s
		}
	}
}

// warm brings the slots of some hashes into the processor's cache. The processor fetches
// them all at once here, whereas calls of [dictionary.indexOf] would wait for each in turn.
func (d *dictionary) warm(hashes []uint32) {
	var sum int32
	for _, hash := range hashes {
		sum += d.slots[hash&uint32(len(d.slots)-1)].number
	}
	d.warmed = sum
}

// reserve makes room for factor times the words that there are, which is much faster
// than growing step by step. The factor is a guess, so the room that it adds is bounded.
func (d *dictionary) reserve(factor float64) {
	factor = min(factor, 8)
	words := int(factor * float64(d.len()))
	d.text = slices.Grow(d.text, int(min((factor-1)*float64(len(d.text)), 128<<20)))
	d.offsets = slices.Grow(d.offsets, words-d.len())
	if slots := 2 << bits.Len(uint(words)); slots > len(d.slots) {
		d.rehash(slots)
	}
}

func (d *dictionary) rehash(slots int) {
	old := d.slots
	d.slots = make([]slot, slots)
	clear(d.slots) // A new page of memory that is read before it is written costs two faults.
	for _, s := range old {
		if s.number != 0 {
			*d.find(s.hash, func(int32) bool { return false }) = s
		}
	}
}
