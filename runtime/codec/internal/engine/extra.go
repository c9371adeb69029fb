package engine

import (
	"cmp"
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

	// Every struct pays for these two words, so all that is rare is in kept.
	// Each of the first members has a bit in null, which is set for a nil field
	// that is to be written as null. The top bit says that the struct was decoded.
	null uint64
	kept *kept
}

const (
	bitMembers = 63
	decodedBit = 1 << bitMembers
)

// kept is never changed once its struct is decoded, so that copies of the struct can share it.
type kept struct {
	absent  uint64 // the bits of the required and const members that were not there
	members notes
	tail    notes         // the items past the last field of a tuple
	marks   map[int]State // Absent or IsNull, for the members that have no bit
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
	// These say where it stood, for Equal: in which member, and after how many other lists and maps there.
	member, ordinal int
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
func (x *Extra) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, n := range x.read().members {
			if n.leftOut() && !yield(n.name, n.raw) {
				return
			}
		}
	}
}

// Set adds a member that no field holds, or removes it if value is nil.
func (x *Extra) Set(name string, value []byte) {
	k := x.detach()
	i, found := k.members.search(name)
	if found {
		k.members = slices.Delete(k.members, i, i+1)
	}
	if value != nil {
		k.members = slices.Insert(k.members, i, note{name: name, raw: cmp.Or(string(value), "null")})
	}
}

// Equal implements codec.Extra.Equal.
func (x *Extra) Equal(y *Extra) bool {
	a, b := x.read(), y.read()
	bothDecoded := x.decoded() && y.decoded()
	marks := func(k *kept) map[int]State {
		counted := maps.Clone(k.marks)
		maps.DeleteFunc(counted, func(_ int, s State) bool { return s == Absent && !bothDecoded })
		return counted
	}
	return (x.null^y.null)&^decodedBit == 0 && (a.absent == b.absent || !bothDecoded) && maps.Equal(marks(a), marks(b)) &&
		slices.Equal(a.members, b.members) && slices.Equal(a.tail, b.tail) && maps.Equal(a.containerSet(), b.containerSet())
}

// containerSet describes what was kept for each list and map, without their addresses.
func (k *kept) containerSet() map[string]bool {
	set := map[string]bool{}
	for _, c := range k.containers {
		set[fmt.Sprintf("%#v", c)] = true
	}
	return set
}

// FirstLeftOut returns the index in the JSON of the first item that decoding
// left out of a list of x's struct, or -1. It takes a pointer to the list.
func (x *Extra) FirstLeftOut(list any) int {
	v := reflect.ValueOf(list).Elem()
	for _, n := range x.notesOf(addrOf(v), v.Len()) {
		if n.leftOut() {
			return int(n.index)
		}
	}
	return -1
}

// NamesLeftOut returns the names of the entries that decoding left out of a map of x's struct.
func (x *Extra) NamesLeftOut(m any) (names []string) {
	for _, n := range x.notesOf(addrOf(reflect.ValueOf(m)), 0) {
		if n.leftOut() {
			names = append(names, n.name)
		}
	}
	return names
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

// detach gives x its own copy of what callers can change, which it may share with a copy of its struct.
func (x *Extra) detach() *kept {
	own := *x.read()
	own.members, own.marks = slices.Clone(own.members), maps.Clone(own.marks)
	x.kept = &own
	return x.kept
}

func (x *Extra) decoded() bool { return x.null&decodedBit != 0 }

// markOf returns Absent or IsNull if that was recorded of the member, and otherwise Present.
func (x *Extra) markOf(m *member) State {
	switch {
	case x.null&m.bit != 0:
		return IsNull
	case x.kept == nil:
	case x.kept.absent&m.bit != 0:
		return Absent
	case m.bit == 0:
		if s, ok := x.kept.marks[m.index]; ok {
			return s
		}
	}
	return Present
}

// mark records the state of a member, unless its zero field would encode that
// way anyhow. For a member without a bit, x must have a kept of its own. For
// one with a bit, the caller records absence in kept.absent.
func (x *Extra) mark(m *member, s State) {
	if s == Absent && !m.expected() || s == IsNull && m.nullable && !m.optional && !m.readOnly {
		s = Present
	}
	x.null &^= m.bit
	switch {
	case m.bit == 0 && s == Present:
		delete(x.kept.marks, m.index)
	case m.bit == 0:
		put(&x.kept.marks, m.index, s)
	case s == IsNull:
		x.null |= m.bit
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
