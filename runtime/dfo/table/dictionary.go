package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"runtime"
	"slices"
	"sync"
)

// nullCode is the code of a null in every dictionary.
const nullCode = 0

// maxTextBytes limits a column's distinct strings, which Arrow addresses with 32 bits.
const maxTextBytes = 1 << 30

// dictionary numbers distinct words from 1, in the order it meets them. It is
// a hash table of its own because a map of many strings is slow to grow and to collect.
type dictionary struct {
	text    []byte  // The words, one after the other.
	offsets []int32 // The word of a code ends at offsets[code], as in Arrow.
	slots   []slot  // The hash table. Its length is a power of two, and it is at most half full.
	warmed  int32   // Nothing reads it. Storing it keeps the compiler from dropping warm's loop.
}

// slot is free if it has nullCode.
type slot struct {
	hash uint32
	code int32
}

var hashSeed = maphash.MakeSeed()

func hashOf(word []byte) uint32 { return uint32(maphash.Bytes(hashSeed, word)) }

func newDictionary() *dictionary { return &dictionary{offsets: []int32{0}, slots: make([]slot, 8)} }

func (d *dictionary) len() int { return len(d.offsets) - 1 }

// size is the dictionary's memory in bytes.
func (d *dictionary) size() int64 {
	return int64(cap(d.text)) + 4*int64(cap(d.offsets)) + 8*int64(len(d.slots))
}

func (d *dictionary) word(code int32) []byte { return d.text[d.offsets[code-1]:d.offsets[code]] }

// code returns the code of word, which it copies if it is new.
func (d *dictionary) code(word []byte, hash uint32) (code int32, isNew bool, err error) {
	s := d.find(hash, func(code int32) bool { return bytes.Equal(d.word(code), word) })
	switch {
	case s.code != nullCode:
		return s.code, false, nil
	case len(d.text)+len(word) > maxTextBytes:
		return 0, false, fmt.Errorf("the distinct strings pass the limit of %d bytes", maxTextBytes)
	}
	d.text = append(d.text, word...)
	d.offsets = append(d.offsets, int32(len(d.text)))
	*s = slot{hash, int32(d.len())}
	if 2*d.len() > len(d.slots) {
		d.rehash(2 * len(d.slots))
	}
	return int32(d.len()), true, nil
}

// find returns the slot of the code that matches, or else the free one where it belongs.
func (d *dictionary) find(hash uint32, matches func(code int32) bool) *slot {
	for i := hash; ; i++ {
		if s := &d.slots[i&uint32(len(d.slots)-1)]; s.code == nullCode || s.hash == hash && matches(s.code) {
			return s
		}
	}
}

// warm brings the slots of some hashes into the processor's cache. The processor fetches
// them all at once here, whereas calls of [dictionary.code] would wait for each in turn.
func (d *dictionary) warm(hashes []uint32) {
	var sum int32
	for _, hash := range hashes {
		sum += d.slots[hash&uint32(len(d.slots)-1)].code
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
		if s.code != nullCode {
			*d.find(s.hash, func(int32) bool { return false }) = s
		}
	}
}

// ranks gives each code its position in ascending order, null last. The order
// of UTF-8 bytes is that of code points.
func (d *dictionary) ranks() []uint32 {
	items := make([]uint64, d.len())
	for i := range items {
		items[i] = uint64(i + 1)
	}
	codeBits := bits.Len(uint(d.len()))
	d.sort(items, make([]uint64, len(items)), codeBits, 0)
	ranks := make([]uint32, d.len()+1)
	for rank, item := range items {
		ranks[item&(1<<codeBits-1)] = uint32(rank)
	}
	ranks[nullCode] = uint32(d.len())
	return ranks
}

// sort orders items by their words. An item has a word's code in its low codeBits, and all
// the words agree in their first depth bytes. It puts the next few bytes of each word above
// its code, sorts the items as integers, and then sorts each run that ties in the same way.
func (d *dictionary) sort(items, scratch []uint64, codeBits, depth int) {
	rest := func(item uint64) []byte {
		word := d.word(int32(item & (1<<codeBits - 1)))
		return word[min(depth, len(word)):]
	}
	if len(items) < 8 || !slices.ContainsFunc(items, func(item uint64) bool { return len(rest(item)) > 0 }) {
		depth = 0 // Words that differ only by zero bytes at the end tie until here.
		slices.SortFunc(items, func(a, b uint64) int { return bytes.Compare(rest(a), rest(b)) })
		return
	}
	shared := rest(items[0])
	for i := 1; i < len(items) && len(shared) > 0; i++ {
		shared = sharedPrefix(shared, rest(items[i]))
	}
	depth += len(shared)

	headBytes := (64 - codeBits) / 8
	low := 64 - 8*headBytes
	for i, item := range items {
		var head [8]byte
		copy(head[:], rest(item))
		items[i] = binary.BigEndian.Uint64(head[:])>>low<<low | item&(1<<codeBits-1)
	}
	sortItems(items, scratch, low, 64)
	ties := appendTies(nil, items, span{0, int32(len(items))}, low)
	sortTies := func(ties []span) {
		for _, tie := range ties {
			d.sort(items[tie.start:tie.end], scratch[tie.start:tie.end], codeBits, depth+headBytes)
		}
	}
	if len(items) < 4*batchRows {
		sortTies(ties)
		return
	}
	// Most of the time goes on waiting for the words of the ties, so all processors share them.
	var all sync.WaitGroup
	for share := range slices.Chunk(ties, len(ties)/runtime.GOMAXPROCS(0)+1) {
		all.Go(func() { sortTies(share) })
	}
	all.Wait()
}

func sharedPrefix(a, b []byte) []byte {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}
