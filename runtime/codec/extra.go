package codec

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"unsafe"
)

// Extra holds what decoding found that the fields of its struct do not: unknown
// members, members and items of the wrong JSON type, the digits of numbers
// that a float64 rounds, and which members were absent or null.
//
// A field that the caller sets replaces what was kept for it, as does a new
// list or map. Assigning the zero Extra forgets it all, and the struct then
// encodes as one built in Go. Copies of a struct do not affect each other.
type Extra struct {
	_ [0]func() // no model is comparable, so that a new list member breaks no build

	// One bit for each of the first members. The top bit of present says that
	// the struct was decoded.
	present, null uint64
	kept          *kept
}

const (
	bitMembers = 63
	decodedBit = 1 << bitMembers
)

// kept is never changed once its struct is decoded, so that copies can share it.
type kept struct {
	members notes
	wide    map[int]State // of the members that have no bit
	tail    [][]byte      // the items past the last field of a tuple
	// Lists and maps are known by their address, which a new one does not share.
	lists map[unsafe.Pointer]listNotes
	maps  map[unsafe.Pointer]notes
}

// note is the JSON of a value that was left out, or of a number that was rounded.
type note struct {
	raw     []byte
	rounded bool
}

type notes map[string]note

type listNotes struct {
	length int          // of the decoded list
	items  map[int]note // by index in the JSON
}

// Get returns the JSON of a member that no field holds, or nil.
func (x Extra) Get(name string) json.RawMessage {
	if n := x.read().members[name]; !n.rounded {
		return bytes.Clone(n.raw)
	}
	return nil
}

// All yields the members that no field holds, by name.
func (x Extra) All() iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		for _, name := range slices.Sorted(maps.Keys(x.read().members)) {
			if raw := x.Get(name); raw != nil && !yield(name, raw) {
				return
			}
		}
	}
}

// Set adds a member that no field holds. A nil value removes it.
func (x *Extra) Set(name string, value json.RawMessage) {
	members := x.detach().members
	if value == nil {
		delete(members, name)
		return
	}
	put(&x.kept.members, name, note{raw: bytes.Clone(value)})
}

// Equal reports whether both hold the same members. It lets go-cmp compare models.
func (x Extra) Equal(other Extra) bool {
	return maps.EqualFunc(x.read().members, other.read().members, func(a, b note) bool {
		return bytes.Equal(a.raw, b.raw)
	})
}

var nothingKept kept

func (x *Extra) read() *kept {
	if x.kept == nil {
		return &nothingKept
	}
	return x.kept
}

// write is for the decoder, which owns x.
func (x *Extra) write() *kept {
	if x.kept == nil {
		x.kept = new(kept)
	}
	return x.kept
}

// detach is for callers, whose x may share its maps with a copy.
func (x *Extra) detach() *kept {
	own := *x.read()
	own.members, own.wide = maps.Clone(own.members), maps.Clone(own.wide)
	x.kept = &own
	return x.kept
}

func (x *Extra) decoded() bool { return x.present&decodedBit != 0 }

// seen returns what was recorded of member i: Absent, IsNull or Present.
func (x *Extra) seen(i int) State {
	switch {
	case i >= bitMembers:
		return x.read().wide[i]
	case x.present&(1<<i) != 0:
		return Present
	case x.null&(1<<i) != 0:
		return IsNull
	}
	return Absent
}

func (x *Extra) record(i int, s State) {
	if i >= bitMembers {
		put(&x.write().wide, i, s)
		return
	}
	bit := uint64(1) << i
	x.present &^= bit
	x.null &^= bit
	switch s {
	case Present:
		x.present |= bit
	case IsNull:
		x.null |= bit
	}
}

// listNotes returns what was kept for a list, unless it is no longer the decoded one.
func (x *Extra) listNotes(data unsafe.Pointer, length int) map[int]note {
	if n := x.read().lists[data]; n.length == length {
		return n.items
	}
	return nil
}

func put[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}
