package codec

import (
	"iter"
	"reflect"
	"slices"

	"github.com/go-faster/jx"
)

// children yields the index of each member or item of the value at i.
func (o outline) children(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for c := i + 1; c < o[i].end; c = o[c].end {
			if !yield(c) {
				return
			}
		}
	}
}

// tag returns the string that the object at i holds under a name.
func (o outline) tag(i int, name string) (tag string, ok bool) {
	for c := range o.children(i) {
		if o[c].name == name {
			tag, ok = o[c].text, o[c].kind == jx.String
		}
	}
	return tag, ok
}

// choose returns the variant for the object or array at i. Of those that its
// discriminator allows, the one that fits best wins, and the first of equals.
// A value that lacks a required member, and that no const or discriminator
// vouches for, is an unknown variant.
func (o outline) choose(u *union, i int) *Variant {
	tagged := u.discriminator != "" && o[i].kind == jx.Object
	var tag string
	if tagged {
		var ok bool
		if tag, ok = o.tag(i, u.discriminator); !ok {
			return &u.unknown
		}
		if v := u.byTag(tag); v != nil {
			return v
		}
	}
	best, bestFit, vouched := &u.unknown, fit{}, 0
	for n := range u.variants {
		v := &u.variants[n]
		if !v.plan.admits(o[i].kind) || tagged && !slices.Contains(v.tags, tag) {
			continue
		}
		f := o.fit(v.plan, i)
		if f.contradicted {
			continue
		}
		if tagged || f.constants > 0 {
			f.vouched = true
			vouched++
		}
		if best == &u.unknown || f.better(bestFit) {
			best, bestFit = v, f
		}
	}
	if bestFit.missing > 0 && (!bestFit.vouched || vouched > 1) {
		return &u.unknown
	}
	return best
}

// fit is how well a value suits a variant, judged one level down.
type fit struct {
	contradicted bool // a const member holds another value
	vouched      bool
	missing      int // required members that are absent or of the wrong type
	constants    int // const members that hold their value
	named        int // members that have a field and suit it
	strays       int // members and items that would be left out, or that their enum does not list
}

func (f fit) better(g fit) bool {
	if (f.missing == 0) != (g.missing == 0) {
		return f.missing == 0
	}
	return slices.Compare(
		[]int{f.constants, -f.strays, f.named},
		[]int{g.constants, -g.strays, g.named}) > 0
}

func (o outline) fit(p *plan, i int) fit {
	switch p.op {
	case opBox:
		return o.fit(p.members[0].plan, i)
	case opObject:
		return o.fitObject(p, i)
	case opList, opMap, opArray, opTuple:
		return o.fitItems(p, i)
	}
	return fit{}
}

func (o outline) fitObject(p *plan, i int) (f fit) {
	f.missing = p.required
	for c := range o.children(i) {
		e, m := o[c], p.byName.find(o[c].name)
		switch {
		case m == nil && p.additional != nil:
			continue
		case m == nil || !m.admits(e.kind) || e.overflows(m.plan):
			f.strays++
			continue
		case m.constant == nil && e.unlisted(m.plan):
			f.strays++
		case m.constant == nil:
			f.named++
		case m.holdsConstant(e):
			f.constants++
		default:
			f.contradicted = true
		}
		if !m.optional && f.missing > 0 {
			f.missing--
		}
	}
	return f
}

// overflows reports whether e is a number, and the plan's type an integer that cannot hold it.
func (e entry) overflows(p *plan) bool {
	if e.kind != jx.Number || p.withoutOpt().op != opInt {
		return false
	}
	_, whole := parseInt(e.text)
	return !whole
}

// unlisted reports whether e is a string, and the plan's type an enum that does not list it.
func (e entry) unlisted(p *plan) bool {
	if p = p.withoutOpt(); e.kind != jx.String || !p.enum {
		return false
	}
	return !reflect.ValueOf(e.text).Convert(p.typ).Interface().(enum).Known()
}

func (m *member) holdsConstant(e entry) bool {
	if e.kind == jx.Number {
		return (e.text[0] == '-') == (m.constText[0] == '-') && parseDecimal(e.text) == parseDecimal(m.constText)
	}
	return e.text == m.constText
}

func (o outline) fitItems(p *plan, i int) (f fit) {
	n := 0
	for c := range o.children(i) {
		var suits bool
		if p.op == opTuple {
			suits = n < len(p.members) && p.members[n].admits(o[c].kind)
		} else {
			suits = o.suits(p.elem, c)
		}
		if !suits {
			f.strays++
		}
		n++
	}
	if p.op == opArray && (n != p.typ.Len() || f.strays > 0) || p.op == opTuple && n < len(p.members) {
		f.missing++
	}
	return f
}

// suits reports whether the item at i reads as the plan's type with nothing missing.
func (o outline) suits(p *plan, i int) bool {
	switch {
	case !p.admits(o[i].kind) || o[i].overflows(p) || o[i].unlisted(p):
		return false
	case p.op == opObject:
		f := o.fitObject(p, i)
		return !f.contradicted && f.missing == 0
	}
	return true
}
