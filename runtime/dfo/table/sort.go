package table

import (
	"context"
	"math/bits"
	"slices"
)

// sortKey gives a row, or a word of a dictionary, an integer to be sorted by.
type sortKey func(id int) uint64

// span is the positions from start up to end.
type span struct{ start, end int32 }

// sortBytes is the most memory that sortIDs takes for an id.
const sortBytes = 8 + 8 + 8

// sortIDs returns the ids from 0 to n-1, with each of spans sorted on its own, and stably.
// keyAt returns the keys, from the most significant at level 0, and nil after the last.
// A key is asked only about ids that tie in all the keys before it.
func sortIDs(ctx context.Context, n int, spans []span, keyAt func(level int) sortKey) ([]uint64, error) {
	idBits := bits.Len(uint(n))
	s := sorter{keyAt: keyAt, idBits: idBits, idMask: 1<<idBits - 1, items: make([]uint64, n), scratch: make([]uint64, n)}
	for id := range s.items {
		s.items[id] = uint64(id)
	}
	err := s.sortAll(ctx, slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.end-s.start < 2 }), 0)
	for i := range s.items {
		s.items[i] &= s.idMask
	}
	return s.items, err
}

// sorter sorts an id as one integer, called an item. The id is in its low bits,
// which makes the sort stable, and above those is as much of a key as fits.
type sorter struct {
	keyAt          func(level int) sortKey
	idBits         int
	idMask         uint64
	items, scratch []uint64
}

// sortAll shares spans among the processors. Each share has many, because
// a processor fetches many keys from memory in little more time than one.
func (s *sorter) sortAll(ctx context.Context, spans []span, level int) error {
	shares := slices.Collect(slices.Chunk(spans, 1024))
	return inParallel(ctx, len(shares), func(ctx context.Context, i int) error { return s.sort(ctx, shares[i], level) })
}

// sort orders each span by the keys from level on. It loops over the keys in which all
// items tie, and recurs only after one that splits a span, so a long common prefix takes no stack.
func (s *sorter) sort(ctx context.Context, spans []span, level int) error {
	width := 0
	for ; width == 0; level++ {
		key := s.keyAt(level)
		if err := ctx.Err(); key == nil || err != nil {
			return err
		}
		width = s.fetch(spans, key)
	}
	dropped := max(s.idBits+width-64, 0)
	if dropped > 0 {
		level-- // Items that tie need the rest of the same key.
	}
	var ties []span
	for _, span := range spans {
		items, keys := s.items[span.start:span.end], s.scratch[span.start:span.end]
		for i, key := range keys {
			items[i] = key>>dropped<<s.idBits | items[i]&s.idMask
		}
		radixSort(items, keys, s.idBits, s.idBits+width-dropped)
		ties = s.appendTies(ties, span)
	}
	return s.sortAll(ctx, ties, level)
}

// fetch puts the items' keys in scratch. It returns how many of their low bits tell apart the items of a span.
func (s *sorter) fetch(spans []span, key sortKey) (width int) {
	var differing uint64
	for _, span := range spans {
		keys := s.scratch[span.start:span.end]
		for i, item := range s.items[span.start:span.end] {
			keys[i] = key(int(item & s.idMask))
			differing |= keys[i] ^ keys[0]
		}
	}
	return bits.Len64(differing)
}

// appendTies appends each run of two or more items of a sorted span that differ only in their ids.
func (s *sorter) appendTies(ties []span, sorted span) []span {
	for start, end := sorted.start, sorted.start+1; start < sorted.end; end++ {
		if end == sorted.end || (s.items[end]^s.items[start])>>s.idBits != 0 {
			if end-start > 1 {
				ties = append(ties, span{start, end})
			}
			start = end
		}
	}
	return ties
}

// radixSort sorts items from the top byte down. They agree from bit high up, and are already in the order of their bits below low.
func radixSort(items, scratch []uint64, low, high int) {
	if len(items) < 64 {
		slices.Sort(items)
		return
	}
	shift := max(high-8, low) & 63
	var next [256]int32 // For each byte, where its next item goes.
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
		if end-start > 1 && shift > low {
			radixSort(items[start:end], scratch[start:end], low, shift)
		}
		start = end
	}
}
