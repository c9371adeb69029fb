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
			e.out.Raw(n.raw)
		case written < length:
			e.noted(elem, unsafe.Add(data, uintptr(written)*elem.size), owner, n)
			written++
		default:
			e.close(']')
			return
		}
		e.out.Comma()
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
		e.out.Comma()
		if state != Absent {
			end = len(e.out.Buf)
		}
	}
	for _, raw := range x.read().tail {
		e.out.Raw(raw)
		e.out.Comma()
		end = len(e.out.Buf)
	}
	e.out.Buf = e.out.Buf[:end]
	e.close(']')
}

// entries writes a map's members by name. Those of a struct's map may not take a field's name.
func (e *encoder) entries(p *plan, at unsafe.Pointer, owner *Extra, fields memberIndex) {
	m := p.valueAt(at)
	kept := owner.read().maps[m.UnsafePointer()]
	if m.Len() > 0 {
		keys := m.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		value := reflect.New(p.elem.typ)
		for _, key := range keys {
			e.name = key.String()
			if fields != nil && fields.find(e.name) != nil {
				e.failf("it has a field of its own, so it cannot be an additional member")
			}
			e.out.FieldStart(e.name)
			value.Elem().Set(m.MapIndex(key))
			e.noted(p.elem, value.UnsafePointer(), owner, kept[e.name])
			e.out.Comma()
		}
	}
	if kept != nil {
		e.leftOut(kept, func(name string) bool { return m.MapIndex(reflect.ValueOf(name)).IsValid() })
	}
}
