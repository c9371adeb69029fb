package engine

import (
	"iter"
	"math"

	"github.com/go-faster/jx"
)

// reader reads the tokens of a document in order. Where a union must see its
// whole value before it is decoded, the reader also holds an outline of that
// value. Every union inside it reads the same outline, so that the cost stays
// linear however deep they nest.
type reader struct {
	in   jx.Decoder // a plain value: assigning an earlier copy rewinds it
	data []byte

	outlined bool
	nodes    []node // the outlined value and all that is in it, in document order
	texts    []byte // the name and the text of each node in turn
	at       int    // the node of the next value
}

// node is one value of an outline.
type node struct {
	nameAt, textAt int32 // in texts
	end            int32 // the index after its last descendant
	kind           uint8 // a jx.Type
	height         uint8 // the levels below it, up to 255
}

func (r *reader) fail() { panic(failure{malformed(r.data)}) }

func (r *reader) check(err error) {
	if err != nil {
		r.fail()
	}
}

// raw reads the next value whole, as a part of the caller's data. Callers have
// peeked at it, which passes white space.
func (r *reader) raw() []byte {
	raw, err := r.in.Raw()
	r.check(err)
	return raw
}

// str reads a string, which may be a part of the caller's data.
func (r *reader) str() []byte {
	b, err := r.in.StrBytes()
	r.check(err)
	return b
}

// items yields the index of each item of the next array. The loop's body must read the value.
func (r *reader) items() iter.Seq[int] {
	return func(yield func(int) bool) {
		items, err := r.in.ArrIter()
		r.check(err)
		for i, next := 0, r.at+1; items.Next(); i++ {
			next = r.step(next)
			if !yield(i) {
				return
			}
		}
		r.check(items.Err())
	}
}

// step keeps a loop over members or items in line with the outline, if there is one.
// It moves to a node, the first of which is r.at + 1, and returns the node for the next step.
func (r *reader) step(to int) int {
	if !r.outlined {
		return 0
	}
	r.at = to
	return int(r.nodes[to].end)
}

// kinds has jx's answer for each first byte of a value.
var kinds = func() (kinds [256]jx.Type) {
	for c := range kinds {
		kinds[c] = jx.Raw{byte(c)}.Type()
	}
	return kinds
}()

// kindAfter returns the kind of the value after a member's name, or Invalid if jx must
// be asked. The name is most often a part of the data, and in compact JSON the value
// follows at once. A name with an escape is a copy, with only zeros after it.
func kindAfter(name []byte) jx.Type {
	if after := name[len(name):cap(name)]; len(after) > 2 && after[1] == ':' {
		return kinds[after[2]]
	}
	return jx.Invalid
}

// itemsLeft counts the items of a list, from the next one on, that could be of
// the plan's type. It leaves a syntax error for decoding to find.
func (r *reader) itemsLeft(elem *plan) (n int) {
	for ahead, more := r.in, true; more; {
		if elem.admits(ahead.Next()) {
			n++
		}
		if more = ahead.Skip() == nil; more {
			more, _ = ahead.Elem()
		}
	}
	return n
}

// beginOutline outlines the next value, and leaves it unread.
func (d *decoder) beginOutline() {
	if len(d.data) > math.MaxInt32 {
		panic(failure{ErrTooLarge})
	}
	start := d.in
	d.outline(nil)
	d.addNode(nil, jx.Invalid) // It marks the end of the last text.
	d.in, d.at, d.outlined = start, 0, true
}

func (d *decoder) endOutline() {
	d.outlined, d.nodes, d.texts, d.judged = false, d.nodes[:0], d.texts[:0], nil
}

// outline adds the next value to the outline, and returns its height.
func (d *decoder) outline(name []byte) (height int) {
	i, kind := len(d.nodes), d.in.Next()
	d.addNode(name, kind)
	switch kind {
	case jx.Object:
		d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
			height = max(height, d.outline(name)+1)
			return nil
		}))
	case jx.Array:
		for range d.items() {
			height = max(height, d.outline(nil)+1)
		}
	case jx.String:
		d.addText(d.str())
	default:
		d.addText(d.raw())
	}
	d.nodes[i].end, d.nodes[i].height = int32(len(d.nodes)), uint8(min(height, math.MaxUint8))
	return height
}

func (d *decoder) addNode(name []byte, kind jx.Type) {
	d.nodes = append(reserve(d, d.nodes, 1), node{nameAt: int32(len(d.texts)), textAt: int32(len(d.texts) + len(name)), kind: uint8(kind)})
	d.addText(name)
}

func (d *decoder) addText(b []byte) { d.texts = append(reserve(d, d.texts, len(b)), b...) }

func (r *reader) kindOf(i int) jx.Type { return jx.Type(r.nodes[i].kind) }

// nameOf returns the name of the member at i.
func (r *reader) nameOf(i int) string { return text(r.texts[r.nodes[i].nameAt:r.nodes[i].textAt]) }

// textOf returns the content of the string at i, or the token of another scalar.
func (r *reader) textOf(i int) string { return text(r.texts[r.nodes[i].textAt:r.nodes[i+1].nameAt]) }

// children yields the index of each member or item of the value at i.
func (r *reader) children(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for c := i + 1; c < int(r.nodes[i].end); c = int(r.nodes[c].end) {
			if !yield(c) {
				return
			}
		}
	}
}

// child returns the index of the last member of that name in the object at i, or zero.
func (r *reader) child(i int, name string) (found int) {
	for c := range r.children(i) {
		if r.nameOf(c) == name {
			found = c
		}
	}
	return found
}
