package codec

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/go-faster/jx"
)

type encoder struct {
	out     jx.Writer
	depth   int
	inside  *member // the last one begun, for errors
	rounded []byte  // the digits that the next number was decoded from
}

func (e *encoder) failf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	if e.inside != nil {
		err = fmt.Errorf("at or after member %q: %w", e.inside.name, err)
	}
	panic(failure{fmt.Errorf("codec: %w", err)})
}

// write and comma are what jx.Writer has too, without its test for a stream.
func (e *encoder) write(raw []byte) { e.out.Buf = append(e.out.Buf, raw...) }

func (e *encoder) comma() { e.out.Buf = append(e.out.Buf, ',') }

func (e *encoder) open(bracket byte) {
	if e.depth++; e.depth > MaxDepth {
		e.failf("nested deeper than %d levels: does the value hold itself?", MaxDepth)
	}
	e.out.Buf = append(e.out.Buf, bracket)
}

// close ends a list of members or items, each of which was followed by a comma.
func (e *encoder) close(bracket byte) {
	e.depth--
	if last := len(e.out.Buf) - 1; e.out.Buf[last] == ',' {
		e.out.Buf = e.out.Buf[:last]
	}
	e.out.Buf = append(e.out.Buf, bracket)
}

func (e *encoder) value(p *plan, at unsafe.Pointer, owner *Extra) {
	switch p.op {
	case opString:
		e.out.Str(*(*string)(at))
	case opInt:
		e.out.Int64(*(*int64)(at))
	case opFloat:
		e.float(*(*float64)(at))
	case opBool:
		e.out.Bool(*(*bool)(at))
	case opRaw:
		e.raw(*(*[]byte)(at))
	case opOpt:
		if *(*State)(at) == Present {
			e.value(p.elem, unsafe.Add(at, p.valueOffset), owner)
		} else {
			e.out.Null()
		}
	case opObject:
		e.object(p, at)
	case opTuple:
		e.tuple(p, at)
	case opBox:
		m, x := &p.members[0], p.extraAt(at)
		e.member(m, at, x, m.state(unsafe.Add(at, m.offset), x))
	case opList:
		s := (*slice)(at)
		e.items(p.elem, s.data, s.len, owner, owner.listNotes(s.data, s.len))
	case opArray:
		e.items(p.elem, at, p.typ.Len(), owner, nil)
	case opMap:
		e.open('{')
		e.entries(p, at, owner, nil)
		e.close('}')
	default:
		e.indirect(p, at, owner)
	}
}

// indirect writes what a pointer or a union holds, or null.
func (e *encoder) indirect(p *plan, at unsafe.Pointer, owner *Extra) {
	switch {
	case p.op == opPointer && !p.isZero(at):
		e.value(p.elem, *(*unsafe.Pointer)(at), owner)
	case p.op == opUnion && !p.isZero(at):
		e.variant(p, p.valueAt(at).Elem(), owner)
	default:
		e.out.Null()
	}
}

func (e *encoder) variant(p *plan, held reflect.Value, owner *Extra) {
	v, _ := p.union.only(func(v *Variant) bool { return v.typ == held.Type() })
	switch {
	case v != nil:
	case held.Type() == p.union.unknown.typ:
		v = &p.union.unknown
	case held.Kind() == reflect.Pointer && !held.IsNil():
		e.variant(p, held.Elem(), owner)
		return
	default:
		e.failf("%s is not a variant of %s", held.Type(), p.typ)
	}
	switch {
	case held.Kind() != reflect.Pointer:
		e.value(v.plan, addressOf(held), owner)
	case held.IsNil():
		e.out.Null()
	default:
		e.value(v.plan, held.UnsafePointer(), owner)
	}
}

func (e *encoder) float(f float64) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		e.failf("JSON has no %v", f)
	}
	if e.rounded != nil {
		if was, _ := strconv.ParseFloat(text(e.rounded), 64); was == f {
			e.write(e.rounded)
			return
		}
	}
	e.out.Float64(f)
}

// raw checks the JSON that it writes, since a caller may have set it.
func (e *encoder) raw(raw []byte) {
	switch {
	case len(raw) == 0:
		e.out.Null()
	case jx.Valid(raw):
		e.write(raw)
	default:
		e.failf("%w", malformed(raw))
	}
}

// noted writes a value with the digits that it was decoded from, if any were kept.
func (e *encoder) noted(p *plan, at unsafe.Pointer, owner *Extra, n note) {
	if !n.rounded {
		e.value(p, at, owner)
		return
	}
	e.rounded = n.raw
	e.value(p, at, owner)
	e.rounded = nil
}

func (e *encoder) object(p *plan, at unsafe.Pointer) {
	x := p.extraAt(at)
	e.open('{')
	for i := range p.members {
		m := &p.members[i]
		field := unsafe.Add(at, m.offset)
		if x.kept == nil && !m.plan.isZero(field) { // the usual case needs no more thought
			e.write(m.key)
			e.inside = m
			e.value(m.plan, field, x)
			e.comma()
		} else if state := m.state(field, x); state != Absent {
			e.write(m.key)
			e.member(m, at, x, state)
			e.comma()
		}
	}
	if p.additional != nil {
		e.entries(p.additional.plan, unsafe.Add(at, p.additional.offset), x, p.byName)
	}
	if x.kept != nil {
		e.leftOut(x.kept.members, func(name string) bool { return p.byName.find(name) != nil })
	}
	e.close('}')
}

func (e *encoder) member(m *member, at unsafe.Pointer, x *Extra, state State) {
	field := unsafe.Add(at, m.offset)
	e.inside = m
	switch {
	case state == IsNull || state == Absent:
		e.out.Null()
	case state == WrongType:
		e.raw(x.kept.members[m.name].raw)
	case m.constant != nil && !x.decoded() && m.plan.isZero(field):
		e.write(m.constant)
	default:
		e.noted(m.plan, field, x, x.read().members[m.name])
	}
}

// leftOut writes the members that decoding left out, but for those now written from a field or an entry.
func (e *encoder) leftOut(kept notes, written func(name string) bool) {
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		if n := kept[name]; !n.rounded && !written(name) {
			e.out.FieldStart(name)
			e.raw(n.raw)
			e.comma()
		}
	}
}
