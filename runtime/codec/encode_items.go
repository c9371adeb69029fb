package codec

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// items writes a list, with each item that decoding left out back in its place.
func (e *encoder) items(elem *plan, data unsafe.Pointer, length int, owner *Extra, kept map[int]note) {
	e.open('[')
	for i, written := 0, 0; ; i++ {
		switch n := kept[i]; {
		case n.raw != nil && !n.rounded:
			e.write(n.raw)
		case written < length:
			e.noted(elem, unsafe.Add(data, uintptr(written)*elem.size), owner, n)
			written++
		default:
			e.close(']')
			return
		}
		e.comma()
	}
}

// tuple writes up to the last item that is there, and null for any absent before it.
func (e *encoder) tuple(p *plan, at unsafe.Pointer) {
	x := p.extraAt(at)
	e.open('[')
	end := len(e.out.Buf)
	for i := range p.members {
		m := &p.members[i]
		state := m.state(unsafe.Add(at, m.offset), x)
		e.member(m, at, x, state)
		e.comma()
		if state != Absent {
			end = len(e.out.Buf)
		}
	}
	for _, raw := range x.read().tail {
		e.write(raw)
		e.comma()
		end = len(e.out.Buf)
	}
	e.out.Buf = e.out.Buf[:end]
	e.close(']')
}

// entries writes a map's members by name. Those of a struct's map may not take a field's name.
func (e *encoder) entries(p *plan, at unsafe.Pointer, owner *Extra, fields memberIndex) {
	m := p.valueAt(at)
	kept := owner.read().maps[m.UnsafePointer()]
	if n := m.Len(); n > 0 {
		type entry struct {
			name  string
			value unsafe.Pointer
		}
		entries, values := make([]entry, n), reflect.MakeSlice(p.elem.sliceType(), n, n)
		var it reflect.MapIter
		it.Reset(m)
		for i := 0; it.Next(); i++ {
			reflect.ValueOf(&entries[i].name).Elem().SetIterKey(&it)
			values.Index(i).SetIterValue(&it)
			entries[i].value = unsafe.Add(values.UnsafePointer(), uintptr(i)*p.elem.size)
		}
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
		for _, entry := range entries {
			if fields != nil && fields.find(entry.name) != nil {
				e.failf("%q has a field of its own, so it cannot be an additional member", entry.name)
			}
			e.out.FieldStart(entry.name)
			e.noted(p.elem, entry.value, owner, kept[entry.name])
			e.comma()
		}
	}
	if kept != nil {
		e.leftOut(kept, func(name string) bool { return m.MapIndex(reflect.ValueOf(name)).IsValid() })
	}
}
