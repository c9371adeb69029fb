package codec

import "github.com/go-faster/jx"

// maxScans bounds how often a byte is scanned by the unions around it.
const maxScans = 4

// lookahead is how a union sees its value before decoding it. Most often a scan
// as far as the discriminator settles it. Otherwise the whole value is outlined
// once, and every union inside it reads that outline, so that the cost stays
// linear however deep they nest.
type lookahead struct {
	outline outline // empty outside an outlined value
	at      int     // the outline's entry for the value being decoded

	scans    int  // the unions around this value that scanned it
	guessed  bool // some scan took the first discriminator that it met
	repeated bool // some struct had two members of one name
}

// outline lists a value and all that is in it, in document order.
type outline []entry

type entry struct {
	name string // of an object's member
	text string // a string's content, or the token of another scalar
	kind jx.Type
	end  int // the index after its last descendant
}

func (l *lookahead) outlined() bool { return len(l.outline) > 0 }

// first and step keep l.at in line with a loop over the current value's members or items.
func (l *lookahead) first() int { return l.at + 1 }

func (l *lookahead) step(next int) int {
	if !l.outlined() {
		return 0
	}
	l.at = next
	return l.outline[next].end
}

// scanForTag returns the one variant that the next object's discriminator
// selects, or nil when only an outline can tell.
func (d *decoder) scanForTag(u *union) *Variant {
	if d.outlined() || d.scans >= maxScans {
		return nil
	}
	start := d.in
	defer func() { d.in = start }()
	members, err := d.in.ObjIter()
	d.check(err)
	for members.Next() {
		if text(members.Key()) != u.discriminator || d.in.Next() != jx.String {
			d.raw()
			continue
		}
		d.guessed = true
		return u.byTag(text(d.str()))
	}
	return nil
}

func (d *decoder) beginOutline() {
	start := d.in
	d.outlineValue("")
	d.in, d.at = start, 0
}

func (d *decoder) endOutline() { d.outline = d.outline[:0] }

func (d *decoder) outlineValue(name string) {
	i, kind := len(d.outline), d.in.Next()
	d.outline = append(d.outline, entry{name: name, kind: kind})
	switch kind {
	case jx.Object:
		members, err := d.in.ObjIter()
		d.check(err)
		for members.Next() {
			d.outlineValue(text(members.Key()))
		}
		d.check(members.Err())
	case jx.Array:
		items, err := d.in.ArrIter()
		d.check(err)
		for items.Next() {
			d.outlineValue("")
		}
		d.check(items.Err())
	case jx.String:
		d.outline[i].text = text(d.str())
	default:
		d.outline[i].text = text(d.raw())
	}
	d.outline[i].end = len(d.outline)
}
