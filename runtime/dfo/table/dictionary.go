package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"unicode/utf8"
)

// nullCode is the code of a null in every dictionary.
const nullCode = 0

// maxTextBytes limits a column's distinct strings, which Arrow addresses with 32 bits.
const maxTextBytes = 1 << 30

// dictionary numbers distinct strings from 1, in the order it meets them. It is
// a hash table of its own because a map of many strings is slow to grow and to collect.
type dictionary struct {
	text    []byte  // the strings, one after the other
	offsets []int32 // the string of a code ends at offsets[code], as in Arrow
	slots   []slot  // a power of two, at most half of them taken
}

// slot is free if it has nullCode.
type slot struct {
	hash uint32
	code int32
}

var hashSeed = maphash.MakeSeed()

func newDictionary() dictionary { return dictionary{offsets: []int32{0}, slots: make([]slot, 8)} }

func (d *dictionary) len() int { return len(d.offsets) - 1 }

func (d *dictionary) word(code int32) []byte { return d.text[d.offsets[code-1]:d.offsets[code]] }

// code returns the code of word, which it copies if it is new.
func (d *dictionary) code(word []byte) (int32, error) {
	hash := uint32(maphash.Bytes(hashSeed, word))
	s := d.find(hash, func(code int32) bool { return bytes.Equal(d.word(code), word) })
	switch {
	case s.code != nullCode:
		return s.code, nil
	case !utf8.Valid(word):
		return 0, errors.New("text that is not UTF-8")
	case len(d.text)+len(word) > maxTextBytes:
		return 0, fmt.Errorf("the distinct strings pass the limit of %d bytes", maxTextBytes)
	}
	d.text = append(d.text, word...)
	d.offsets = append(d.offsets, int32(len(d.text)))
	*s = slot{hash, int32(d.len())}
	if 2*d.len() > len(d.slots) {
		d.grow()
	}
	return int32(d.len()), nil
}

// find returns the slot of the code that matches, or else the free one where it belongs.
func (d *dictionary) find(hash uint32, matches func(code int32) bool) *slot {
	for i := hash; ; i++ {
		if s := &d.slots[i&uint32(len(d.slots)-1)]; s.code == nullCode || s.hash == hash && matches(s.code) {
			return s
		}
	}
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.code != nullCode {
			*d.find(s.hash, func(int32) bool { return false }) = s
		}
	}
}

// ranks gives each code its place in ascending order, null last. The order of
// UTF-8 bytes is that of code points.
func (d *dictionary) ranks() []uint32 {
	type entry struct {
		head uint64 // the first bytes that may differ, which settle most comparisons
		code int32
	}
	entries, skip := make([]entry, d.len()), d.sharedPrefix()
	for i := range entries {
		var head [8]byte
		code := int32(i + 1)
		copy(head[:], d.word(code)[skip:])
		entries[i] = entry{binary.BigEndian.Uint64(head[:]), code}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return bytes.Compare(d.word(a.code), d.word(b.code))
	})
	ranks := make([]uint32, d.len()+1)
	for rank, e := range entries {
		ranks[e.code] = uint32(rank)
	}
	ranks[nullCode] = uint32(d.len())
	return ranks
}

// sharedPrefix is the number of bytes that all the strings begin with.
func (d *dictionary) sharedPrefix() int {
	prefix := d.text
	for i := range int32(d.len()) {
		word, n := d.word(i+1), 0
		for n < min(len(prefix), len(word)) && prefix[n] == word[n] {
			n++
		}
		prefix = prefix[:n]
	}
	return len(prefix)
}
