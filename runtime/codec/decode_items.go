package codec

import (
	"reflect"
	"unsafe"
)

// slice is the layout of any Go slice.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

// noItems gives an empty list an address, so that it is not nil.
var noItems uint64

// firstListBytes is what a list starts with: room for several small items, or one large one.
const firstListBytes = 256

func (d *decoder) list(p *plan, at unsafe.Pointer, owner *Extra) {
	s := (*slice)(at)
	var kept map[int]note
	items, err := d.in.ArrIter()
	d.check(err)
	for i, next := 0, d.first(); items.Next(); i++ {
		next = d.step(next)
		if s.len == s.cap {
			p.valueAt(at).Grow(max(s.len, 1, min(4, firstListBytes/int(p.elem.size))))
		}
		fits := d.value(p.elem, unsafe.Add(s.data, uintptr(s.len)*p.elem.size), d.in.Next(), owner)
		if fits {
			s.len++
		}
		if !fits || d.rounded != nil {
			put(&kept, i, d.note(fits))
		}
	}
	d.check(items.Err())
	if s.data == nil {
		s.data = unsafe.Pointer(&noItems)
	}
	s.cap = s.len // so that appending to one copy never writes into another
	if kept != nil {
		put(&owner.write().lists, s.data, listNotes{length: s.len, items: kept})
	}
}

// array reads a tuple whole or not at all.
func (d *decoder) array(p *plan, at unsafe.Pointer, owner *Extra) bool {
	start := d.in
	items, err := d.in.ArrIter()
	d.check(err)
	n, fits := 0, true
	for ; fits && items.Next(); n++ {
		fits = n < p.typ.Len() && d.value(p.elem, unsafe.Add(at, uintptr(n)*p.elem.size), d.in.Next(), owner)
	}
	d.check(items.Err())
	if !fits || n != p.typ.Len() {
		d.in = start
		p.valueAt(at).SetZero()
		return false
	}
	return true
}

func (d *decoder) tuple(p *plan, at unsafe.Pointer) {
	x := p.extraAt(at)
	x.present = decodedBit
	items, err := d.in.ArrIter()
	d.check(err)
	for i, next := 0, d.first(); items.Next(); i++ {
		next = d.step(next)
		if i < len(p.members) {
			d.member(&p.members[i], at, x)
			continue
		}
		d.in.Next()
		x.write().tail = append(x.write().tail, d.raw())
	}
	d.check(items.Err())
}

// entries is a map being filled, with one key and one value to decode into.
type entries struct {
	plan          *plan
	m, key, value reflect.Value
}

func newEntries(p *plan, at unsafe.Pointer) *entries {
	e := &entries{plan: p, m: p.valueAt(at)}
	e.m.Set(reflect.MakeMap(p.typ))
	return e
}

func (d *decoder) mapping(p *plan, at unsafe.Pointer, owner *Extra) {
	e := newEntries(p, at)
	members, err := d.in.ObjIter()
	d.check(err)
	for next := d.first(); members.Next(); {
		next = d.step(next)
		d.entry(e, text(members.Key()), owner)
	}
	d.check(members.Err())
}

func (d *decoder) entry(e *entries, name string, owner *Extra) {
	if e.key.IsValid() {
		e.value.SetZero()
	} else {
		e.key, e.value = reflect.ValueOf(new(string)).Elem(), reflect.New(e.plan.elem.typ).Elem()
	}
	e.key.SetString(name)
	value := e.value
	fits := d.value(e.plan.elem, value.Addr().UnsafePointer(), d.in.Next(), owner)
	if !fits {
		value = reflect.Value{} // deletes an earlier member of this name
	}
	e.m.SetMapIndex(e.key, value)
	if fits && d.rounded == nil && owner.kept == nil {
		return
	}
	kept := owner.read().maps[e.m.UnsafePointer()]
	if n := d.note(fits); n.raw == nil {
		delete(kept, name)
	} else {
		put(&kept, name, n)
		put(&owner.write().maps, e.m.UnsafePointer(), kept)
	}
}
