package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// purpose is what a value is encoded for.
type purpose uint8

const (
	forJSON purpose = iota
	forRequest
	forPrinting
)

type encoder struct {
	out     jx.Writer
	purpose purpose
	depth   int
	inside  *member  // the last one begun, for errors
	rounded string   // the digits that the next number was decoded from
	root    Extra    // stands in for the struct around a value that is in none
	names   []string // of an open object
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Marshal implements codec.Marshal.
func Marshal(v any) ([]byte, error) { return marshal(v, forJSON) }

// MarshalRequest is [Marshal] for a value that is sent to a server. It leaves out
// readOnly members, and refuses a nil where the schema requires a value. A decoded
// struct may lack what it came without.
func MarshalRequest(v any) ([]byte, error) { return marshal(v, forRequest) }

// Sprint implements codec.Sprint.
func Sprint(v any) string {
	data, err := marshal(v, forPrinting)
	if err != nil {
		return fmt.Sprintf("%T(%v)", v, err)
	}
	return text(data)
}

func marshal(v any, purpose purpose) (data []byte, err error) {
	value := reflect.ValueOf(v)
	if !value.IsValid() {
		return []byte("null"), nil
	}
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	defer catch(&err)
	*e = encoder{out: jx.Writer{Buf: e.out.Buf[:0]}, purpose: purpose, names: e.names}
	e.value(planOf(value.Type()), addrOfCopy(value), &e.root)
	switch {
	case utf8.Valid(e.out.Buf):
		return bytes.Clone(e.out.Buf), nil
	case purpose == forPrinting:
		return bytes.ToValidUTF8(e.out.Buf, []byte(string(utf8.RuneError))), nil
	}
	return nil, ErrInvalidUTF8
}

func addrOfCopy(v reflect.Value) addr {
	held := reflect.New(v.Type())
	held.Elem().Set(v)
	return addrOf(held)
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

func (e *encoder) value(p *plan, at addr, owner *Extra) {
	switch p.op {
	case opString:
		e.out.Str(*at.string())
	case opInt:
		e.out.Int64(*at.int64())
	case opFloat:
		e.float(*at.float64())
	case opBool:
		e.out.Bool(*at.bool())
	case opRaw:
		e.raw(*at.raw())
	case opNothing:
		e.out.Null()
	case opOpt:
		if *at.state() == Present {
			e.value(p.elem, at.plus(p.valueOffset), owner)
		} else {
			e.out.Null()
		}
	case opPointer:
		if target := *at.word(); target.isNil() {
			e.nilValue(p)
		} else {
			e.value(p.elem, target, owner)
		}
	case opUnion:
		e.variant(p, reflect.ValueOf(p.union.get(at)), owner)
	case opList:
		s := at.slice()
		e.items(p.elem, s.data, s.len, owner, owner.notesOf(s.data, s.len))
	case opArray:
		e.items(p.elem, at, p.typ.Len(), owner, nil)
	case opMap:
		e.open('{')
		e.mapping(p, at, owner, nil)
		e.close('}')
	case opOpen:
		e.openObject(*at.open())
	case opObject:
		e.object(p, at)
	case opTuple:
		e.tuple(p, at)
	case opBox:
		m, x := &p.members[0], at.extra(p)
		e.member(m, at, x, e.stateOf(p, m, at))
	case opForeign:
		e.foreign(p, at)
	}
}

func (e *encoder) foreign(p *plan, at addr) {
	data, err := json.Marshal(at.value(p).Addr().Interface())
	if err != nil {
		e.failf("%w", err)
	}
	e.write(data)
}

// nilValue writes a nil pointer or union that is not a member's own field.
func (e *encoder) nilValue(p *plan) {
	if e.purpose == forRequest && e.depth > 0 {
		e.failf("a %s is nil, and the request needs a value there", p.typ)
	}
	e.out.Null()
}

func (e *encoder) variant(p *plan, held reflect.Value, owner *Extra) {
	target := reflect.Indirect(held)
	if !target.IsValid() {
		e.nilValue(p)
		return
	}
	t, v := target.Type(), &p.union.unknown
	for i := 0; i < len(p.union.variants) && v.plan.typ != t; i++ {
		v = &p.union.variants[i]
	}
	switch {
	case v.plan.typ != t:
		e.failf("%s is not a variant of %s", t, p.typ)
	case held.Kind() == reflect.Pointer:
		e.value(v.plan, addrOf(held), owner)
	default:
		e.value(v.plan, addrOfCopy(held), owner)
	}
}

func (e *encoder) float(f float64) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		if e.purpose != forPrinting {
			e.failf("JSON has no %v", f)
		}
		e.out.RawStr(fmt.Sprint(f))
		return
	}
	if e.rounded != "" {
		if was, _ := strconv.ParseFloat(e.rounded, 64); was == f {
			e.out.RawStr(e.rounded)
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
	case e.purpose == forPrinting:
		e.out.ByteStr(raw)
	default:
		e.failf("%w", malformed(raw))
	}
}

// noted writes a value with the digits that it was decoded from, if the note has them.
func (e *encoder) noted(p *plan, at addr, owner *Extra, n note) {
	if n.rounded {
		e.rounded = n.raw
	}
	e.value(p, at, owner)
	e.rounded = ""
}

func (e *encoder) object(p *plan, at addr) {
	if !p.hasExtra {
		e.foreign(p, at)
		return
	}
	x := at.extra(p)
	e.open('{')
	for i := range p.members {
		m := &p.members[i]
		if m.readOnly && e.purpose == forRequest {
			continue
		}
		if field := at.plus(m.offset); x.kept == nil && !m.plan.isZero(field) { // This is the usual case.
			e.write(m.key)
			e.inside = m
			e.value(m.plan, field, x)
			e.comma()
		} else if state := e.stateOf(p, m, at); state != Absent {
			e.write(m.key)
			e.member(m, at, x, state)
			e.comma()
		}
	}
	if p.additional != nil {
		e.mapping(p.additional.plan, at.plus(p.additional.offset), x, p.byName)
	}
	if x.kept != nil {
		e.leftOut(x.kept.members, func(name string) bool { return p.byName.find(name) != nil })
	}
	e.close('}')
}

// stateOf returns the state of a member of the struct at the address, and refuses a request in which it is required and nil.
func (e *encoder) stateOf(p *plan, m *member, at addr) State {
	x, field := at.extra(p), at.plus(m.offset)
	state := m.state(field, x)
	if e.purpose != forRequest || m.optional {
		return state
	}
	nilable := m.plan.op == opList || m.plan.op == opMap || m.plan.op == opOpen || m.plan.op == opRaw
	if state == Absent && x.markOf(m.index) != lacking || state == Present && nilable && m.plan.isZero(field) {
		panic(failure{fmt.Errorf("%s.%s is required, and is nil", p.typ, m.field)})
	}
	return state
}

func (e *encoder) member(m *member, at addr, x *Extra, state State) {
	field := at.plus(m.offset)
	e.inside = m
	switch {
	case state == IsNull || state == Absent:
		e.out.Null()
	case state == WrongType:
		e.raw(x.Get(m.name))
	case m.constant != nil && !x.decoded() && m.plan.isZero(field):
		e.write(m.constant)
	default:
		e.noted(m.plan, field, x, x.read().members.find(m.name))
	}
}

// leftOut writes the members that decoding left out, but for those now written from a field or an entry.
func (e *encoder) leftOut(kept notes, written func(name string) bool) {
	for _, n := range kept {
		if n.leftOut() && !written(n.name) {
			e.out.FieldStart(n.name)
			e.raw([]byte(n.raw))
			e.comma()
		}
	}
}

// items writes a list, with each item that decoding left out back where it was.
func (e *encoder) items(elem *plan, data addr, length int, owner *Extra, kept notes) {
	e.open('[')
	for i, written := 0, 0; written < length || len(kept) > 0; i++ {
		var n note
		if len(kept) > 0 && int(kept[0].index) == i {
			n, kept = kept[0], kept[1:]
		}
		if n.leftOut() {
			e.out.RawStr(n.raw)
		} else {
			e.noted(elem, data.item(written, elem), owner, n)
			written++
		}
		e.comma()
	}
	e.close(']')
}

// tuple writes up to the last item that is there, and null for any absent before it.
func (e *encoder) tuple(p *plan, at addr) {
	x := at.extra(p)
	e.open('[')
	end := len(e.out.Buf)
	for i := range p.members {
		state := e.stateOf(p, &p.members[i], at)
		e.member(&p.members[i], at, x, state)
		e.comma()
		if state != Absent {
			end = len(e.out.Buf)
		}
	}
	for _, n := range x.read().tail {
		e.out.RawStr(n.raw)
		e.comma()
		end = len(e.out.Buf)
	}
	e.out.Buf = e.out.Buf[:end]
	e.close(']')
}

// mapping writes a map's members by name. Those of a struct's map may not take the name of one of its fields.
func (e *encoder) mapping(p *plan, at addr, owner *Extra, fields memberIndex) {
	type entry struct {
		name  string
		value addr
	}
	m := at.value(p)
	kept := owner.notesOf(addrOf(m), 0)
	entries, values := make([]entry, m.Len()), reflect.MakeSlice(reflect.SliceOf(p.elem.typ), m.Len(), m.Len())
	for i, it := 0, m.MapRange(); it.Next(); i++ {
		reflect.ValueOf(&entries[i].name).Elem().SetIterKey(it)
		values.Index(i).SetIterValue(it)
		entries[i].value = addrOf(values).item(i, p.elem)
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	for _, entry := range entries {
		if fields != nil && fields.find(entry.name) != nil {
			e.failf("%q has a field of its own, so it cannot be an additional member", entry.name)
		}
		e.out.FieldStart(entry.name)
		e.noted(p.elem, entry.value, owner, kept.find(entry.name))
		e.comma()
	}
	e.leftOut(kept, func(name string) bool { return m.MapIndex(reflect.ValueOf(name)).IsValid() })
}

func (e *encoder) openObject(m map[string]json.RawMessage) {
	e.names = slices.AppendSeq(e.names[:0], maps.Keys(m))
	slices.Sort(e.names)
	e.open('{')
	for _, name := range e.names {
		e.out.FieldStart(name)
		e.raw(m[name])
		e.comma()
	}
	e.close('}')
	clear(e.names) // The pool must not keep them alive.
}
