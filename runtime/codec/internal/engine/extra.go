package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Extra is the underlying type of codec.Extra. It records how the JSON of a
// struct differed from what its fields alone would encode as.
type Extra struct {
	_ [0]func() // No model is comparable, so that a new list member breaks no build.

	// Every struct pays for these two words, so all that is rare is in kept. Each of the first members
	// has a bit in null, which stands for the mark nulled. The top bit says that the struct was decoded.
	null uint64
	kept *kept
}

const (
	bitMembers = 63
	decodedBit = 1 << bitMembers
)

// mark says how a member stood in the JSON, where its zero field cannot.
type mark = byte

const (
	unmarked mark = iota // absent, as a zero field is written
	lacking              // absent, though a struct built in Go would have it
	given                // there, as a value of any type
	nulled               // null, though its zero field would not be written so
)

// kept is never changed once its struct is decoded, so that copies of the struct can share it.
type kept struct {
	marks   []mark // of each member, or none if the bits say all that matters
	members notes
	tail    notes // the items past the last field of a tuple
	// Lists and maps are known by their address, which a new one does not share.
	containers map[addr]containerNotes
}

// note is the JSON of a value that was left out, or of a number that a float64 rounded.
type note struct {
	name    string // of a member
	raw     string // empty in a note that cancels the earlier ones of its name
	index   int32  // of an item, in the JSON
	rounded bool
}

func (n note) leftOut() bool { return n.raw != "" && !n.rounded }

// notes are sorted by name, or for items by index.
type notes []note

// containerNotes is what was kept for one list or map.
type containerNotes struct {
	notes  notes
	length int // of the decoded list
	place  place
}

// place says where a list or a map stood in its struct, so that Equal can pair those of two structs.
type place struct {
	member  int
	ordinal int // among the lists and maps in that member
}

func (ns notes) search(name string) (int, bool) {
	return slices.BinarySearchFunc(ns, name, func(n note, name string) int { return strings.Compare(n.name, name) })
}

func (ns notes) find(name string) note {
	if i, ok := ns.search(name); ok {
		return ns[i]
	}
	return note{}
}

// settled sorts notes that were taken in the order of the JSON, and keeps the last of each name.
func (ns notes) settled() notes {
	slices.SortFunc(ns, func(a, b note) int { return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(b.index, a.index)) })
	ns = slices.CompactFunc(ns, func(a, b note) bool { return a.name == b.name })
	for i := range ns {
		ns[i].index = 0
	}
	return slices.DeleteFunc(ns, func(n note) bool { return n.raw == "" })
}

// Get returns the JSON of a member that no field holds, or nil.
func (x *Extra) Get(name string) []byte {
	if n := x.read().members.find(name); n.leftOut() {
		return []byte(n.raw)
	}
	return nil
}

// All yields the members that no field holds, by name.
func (x *Extra) All() iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		for _, n := range x.read().members {
			if n.leftOut() && !yield(n.name, json.RawMessage(n.raw)) {
				return
			}
		}
	}
}

// Set adds a member that no field holds, or removes it if value is nil.
func (x *Extra) Set(name string, value []byte) {
	own := *x.read() // A copy of the struct may share what is kept.
	own.members = slices.DeleteFunc(slices.Clone(own.members), func(n note) bool { return n.name == name })
	if i, _ := own.members.search(name); value != nil {
		own.members = slices.Insert(own.members, i, note{name: name, raw: cmp.Or(string(value), "null")})
	}
	x.kept = &own
}

// Equal implements codec.Extra.Equal.
func (x *Extra) Equal(y *Extra) bool {
	a, b, bothDecoded := x.read(), y.read(), x.decoded() && y.decoded()
	for i := range max(bitMembers, len(a.marks), len(b.marks)) {
		m, n := x.markOf(i), y.markOf(i)
		if (m == nulled) != (n == nulled) || bothDecoded && (m == lacking) != (n == lacking) {
			return false
		}
	}
	return slices.Equal(a.members, b.members) && slices.Equal(a.tail, b.tail) && maps.Equal(a.containerSet(), b.containerSet())
}

// containerSet describes what was kept for each list and map, without their addresses.
func (k *kept) containerSet() map[string]bool {
	set := map[string]bool{}
	for _, c := range k.containers {
		set[fmt.Sprintf("%#v", c)] = true
	}
	return set
}

// LeftOut takes a pointer to a list or a map of x's struct, and says what decoding left
// out of it: the indexes that a list's items had in the JSON, or the names of a map's entries.
func (x *Extra) LeftOut(container any) (indexes []int, names []string) {
	v, length := reflect.ValueOf(container).Elem(), 0
	if v.Kind() == reflect.Slice {
		length = v.Len()
	}
	for _, n := range x.notesOf(addrOf(v), length) {
		if n.leftOut() {
			indexes, names = append(indexes, int(n.index)), append(names, n.name)
		}
	}
	return indexes, names
}

// notesOf returns what was kept for a list or a map, unless it is no longer the decoded one. A map's length counts as zero.
func (x *Extra) notesOf(container addr, length int) notes {
	if x.kept == nil {
		return nil
	}
	if c := x.kept.containers[container]; c.length == length {
		return c.notes
	}
	return nil
}

var nothingKept kept

func (x *Extra) read() *kept { return cmp.Or(x.kept, &nothingKept) }

func (x *Extra) decoded() bool { return x.null&decodedBit != 0 }

// markOf returns the mark of the member with that index.
func (x *Extra) markOf(i int) mark {
	switch {
	case i < bitMembers && x.null&(1<<i) != 0:
		return nulled
	case x.kept != nil && i < len(x.kept.marks):
		return x.kept.marks[i]
	}
	return unmarked
}
