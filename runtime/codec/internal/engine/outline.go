package engine

import (
	"iter"
	"math"

	"github.com/go-faster/jx"
)

// maxScans bounds how often a byte is scanned by the unions around it, and by the lists.
const maxScans = 4

// lookahead is how a union sees its value before decoding it. Most often a scan
// as far as the discriminator settles it. Otherwise the whole value is outlined
// once, and every union inside it reads that outline, so that the cost stays
// linear however deep they nest.
type lookahead struct {
	outline []node // the value and all that is in it, in document order; empty outside an outlined value
	texts   []byte // the name and the text of each node in turn
	at      int    // the node of the value being decoded
	judged  map[judgement]verdict
	scalar  struct { // holds a value while its enum is asked about it
		text   string
		whole  int64
		number float64
	}

	scans    int  // the unions around this value that scanned it
	counts   int  // the lists around it that did
	guessed  bool // some scan took the first discriminator that it met
	repeated bool // some struct had two members of one name
}

// node is one value of an outline.
type node struct {
	nameAt, textAt int32 // in texts
	end            int32 // the index after its last descendant
	kind           uint8 // a jx.Type
	height         uint8 // the levels below it, up to 255
}

func (l *lookahead) outlined() bool { return len(l.outline) > 0 }

func (l *lookahead) kindOf(i int) jx.Type { return jx.Type(l.outline[i].kind) }

// nameOf returns the name of the member at i.
func (l *lookahead) nameOf(i int) string {
	return text(l.texts[l.outline[i].nameAt:l.outline[i].textAt])
}

// textOf returns the content of the string at i, or the token of another scalar.
func (l *lookahead) textOf(i int) string {
	if i+1 == len(l.outline) {
		return text(l.texts[l.outline[i].textAt:])
	}
	return text(l.texts[l.outline[i].textAt:l.outline[i+1].nameAt])
}

// children yields the index of each member or item of the value at i.
func (l *lookahead) children(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for c := i + 1; c < int(l.outline[i].end); c = int(l.outline[c].end) {
			if !yield(c) {
				return
			}
		}
	}
}

// child returns the index of the last member of that name in the object at i, or zero.
func (l *lookahead) child(i int, name string) (found int) {
	for c := range l.children(i) {
		if l.nameOf(c) == name {
			found = c
		}
	}
	return found
}

// first and step keep l.at in line with a loop over the current value's members or items.
func (l *lookahead) first() int { return l.at + 1 }

func (l *lookahead) step(next int) int {
	if !l.outlined() {
		return 0
	}
	l.at = next
	return int(l.outline[next].end)
}

// selected returns the one variant that the next object's discriminator
// selects, or nil when the variants must be judged.
func (d *decoder) selected(u *union) *Variant {
	if d.outlined() {
		if c := d.child(d.at, u.discriminator); c != 0 && d.kindOf(c) == jx.String {
			return u.byTag(d.textOf(c))
		}
		return nil
	}
	if d.scans >= maxScans {
		return nil
	}
	start := d.in
	defer func() { d.in = start }()
	members, err := d.in.ObjIter()
	d.check(err)
	for members.Next() {
		if text(members.Key()) == u.discriminator && d.in.Next() == jx.String {
			d.guessed = true
			return u.byTag(text(d.str()))
		}
		d.raw()
	}
	return nil
}

func (d *decoder) beginOutline() {
	if len(d.data) > math.MaxInt32 {
		panic(failure{ErrTooLarge})
	}
	start := d.in
	d.outlineValue(nil)
	d.in, d.at = start, 0
}

func (d *decoder) endOutline() { d.outline, d.texts, d.judged = d.outline[:0], d.texts[:0], nil }

func (d *decoder) addText(b []byte) { d.texts = append(reserve(d, d.texts, len(b)), b...) }

// outlineValue adds the next value to the outline, and returns its height.
func (d *decoder) outlineValue(name []byte) (height int) {
	i, kind, nameAt := len(d.outline), d.in.Next(), len(d.texts)
	d.addText(name)
	d.outline = append(reserve(d, d.outline, 1), node{nameAt: int32(nameAt), textAt: int32(len(d.texts)), kind: uint8(kind)})
	switch kind {
	case jx.Object:
		members, err := d.in.ObjIter()
		d.check(err)
		for members.Next() {
			height = max(height, d.outlineValue(members.Key())+1)
		}
		d.check(members.Err())
	case jx.Array:
		items, err := d.in.ArrIter()
		d.check(err)
		for items.Next() {
			height = max(height, d.outlineValue(nil)+1)
		}
		d.check(items.Err())
	case jx.String:
		d.addText(d.str())
	default:
		d.addText(d.raw())
	}
	d.outline[i].end, d.outline[i].height = int32(len(d.outline)), uint8(min(height, math.MaxUint8))
	return height
}
