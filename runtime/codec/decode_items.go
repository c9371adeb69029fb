package codec

import (
	"reflect"
	"unsafe"

	"github.com/go-faster/jx"
)

// noItems gives an empty list an address, so that it is not nil.
var noItems uint64

// list decodes into a pooled draft, since the length is known only at the end,
// and then copies the items to memory of the right size.
func (d *decoder) list(p *plan, at unsafe.Pointer, owner *Extra) {
	var (
		items *draft
		kept  map[int]note
	)
	i, n, next := 0, 0, d.first()
	d.check(d.in.Arr(func(*jx.Decoder) error {
		next = d.step(next)
		if items == nil {
			items = takeDraft(p)
		}
		fits := d.value(p.elem, items.at(n), d.in.Next(), owner)
		if fits {
			n++
		}
		if !fits || d.rounded != nil {
			put(&kept, i, d.note(fits))
		}
		i++
		return nil
	}))
	if items == nil {
		*(*slice)(at) = slice{data: unsafe.Pointer(&noItems)}
		return
	}
	// Even with every item left out, the list needs an address of its own.
	data := d.alloc(p.elem, max(n, 1))
	*(*slice)(at) = slice{data, n, n}
	items.moveTo(data, n)
	if kept != nil {
		put(&owner.write().lists, data, listNotes{length: n, items: kept})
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
			d.member(&p.members[i], at, d.in.Next(), x)
			continue
		}
		d.in.Next()
		x.write().tail = append(x.write().tail, d.keep(d.raw()))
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
	next := d.first()
	d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		next = d.step(next)
		d.entry(e, name, owner)
		return nil
	}))
}

func (d *decoder) entry(e *entries, key []byte, owner *Extra) {
	name := text(d.keep(key))
	if e.key.IsValid() {
		e.value.SetZero()
	} else {
		e.key, e.value = reflect.ValueOf(new(string)).Elem(), reflect.New(e.plan.elem.typ).Elem()
	}
	e.key.SetString(name)
	value := e.value
	fits := d.value(e.plan.elem, value.Addr().UnsafePointer(), d.kindAfter(key), owner)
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
