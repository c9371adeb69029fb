package codec

import (
	"io"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/go-faster/jx"
)

// decoder reads one document.
type decoder struct {
	in   jx.Decoder // a plain value: assigning an earlier copy rewinds it
	data []byte

	room    int64  // the bytes of structs that the document may still ask for
	rounded []byte // the number just read, if a float64 could not hold its digits

	lookahead
	arena
}

// The two bytes {} can ask for a struct of a kilobyte, so a document has a budget.
const (
	roomAtLeast = 64 << 20
	roomPerByte = 32
)

func decodeRoot(p *plan, data []byte) (value reflect.Value, err error) {
	defer catch(&err)
	d := decoder{data: data}
	value = d.root(p)
	if d.repeated && d.guessed {
		// A union went by the first of two discriminators, perhaps.
		d = decoder{data: data, lookahead: lookahead{scans: maxScans}}
		value = d.root(p)
	}
	return value, nil
}

func (d *decoder) root(p *plan) reflect.Value {
	d.in.ResetBytes(d.data)
	d.room = roomAtLeast + roomPerByte*int64(len(d.data))
	value := reflect.New(p.typ)
	kind := d.in.Next()
	fits := d.value(p, value.UnsafePointer(), kind, new(Extra))
	if !fits {
		d.raw()
	}
	if d.in.Next() != jx.Invalid || d.in.Skip() != io.EOF { //nolint:errorlint // only the bare error means the end
		d.fail()
	}
	if !fits {
		panic(failure{&KindError{Got: kind.String(), Type: p.typ}})
	}
	return value.Elem()
}

func (d *decoder) fail() { panic(failure{malformed(d.data)}) }

func (d *decoder) check(err error) {
	if err != nil {
		d.fail()
	}
}

// raw reads the next value whole, as a part of the caller's data. Callers have
// peeked at it, which passes white space.
func (d *decoder) raw() []byte {
	raw, err := d.in.Raw()
	d.check(err)
	return raw
}

// str reads a string, which may be a part of the caller's data.
func (d *decoder) str() []byte {
	b, err := d.in.StrBytes()
	d.check(err)
	return b
}

// text is a string without a copy: of bytes that are kept and never written
// again, or of the caller's data while the call lasts.
func text(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// value decodes the next value, which is of the given kind, into zeroed memory.
// When the value is not of the plan's type it reads nothing, writes nothing and
// reports false. What a list or a map leaves out is kept in owner.
func (d *decoder) value(p *plan, at unsafe.Pointer, kind jx.Type, owner *Extra) bool {
	if p.kind != kind && p.kind != jx.Invalid {
		return false
	}
	switch p.op {
	case opString:
		*(*string)(at) = text(d.keep(d.str()))
	case opInt, opFloat:
		return d.number(p, at)
	case opBool:
		b, err := d.in.Bool()
		d.check(err)
		*(*bool)(at) = b
	case opRaw:
		*(*[]byte)(at) = d.keep(d.raw())
	case opNothing:
		return false
	case opOpt:
		return d.opt(p, at, kind, owner)
	case opPointer:
		target := d.alloc(p.elem, 1)
		if !d.value(p.elem, target, kind, owner) {
			return false
		}
		*(*unsafe.Pointer)(at) = target
	case opList:
		d.list(p, at, owner)
	case opArray:
		return d.array(p, at, owner)
	case opMap:
		d.mapping(p, at, owner)
	case opUnion:
		return d.union(p.union, at, kind, owner)
	case opObject:
		d.object(p, at)
	case opTuple:
		d.tuple(p, at)
	case opBox:
		if !p.admits(kind) {
			return false
		}
		x := p.extraAt(at)
		x.present = decodedBit
		d.member(&p.members[0], at, kind, x)
	}
	return true
}

func (d *decoder) opt(p *plan, at unsafe.Pointer, kind jx.Type, owner *Extra) bool {
	switch {
	case kind == jx.Null:
		d.check(d.in.Null())
		*(*State)(at) = IsNull
	case d.value(p.elem, unsafe.Add(at, p.valueOffset), kind, owner):
		*(*State)(at) = Present
	default:
		return false
	}
	return true
}

func (d *decoder) number(p *plan, at unsafe.Pointer) bool {
	start := d.in
	raw := d.raw()
	if p.op == opInt {
		if n, ok := parseInt(text(raw)); ok {
			*(*int64)(at) = n
			return true
		}
	} else if f, err := strconv.ParseFloat(text(raw), 64); err == nil {
		*(*float64)(at) = f
		if rounds(text(raw), f) {
			d.rounded = d.keep(raw)
		}
		return true
	}
	d.in = start
	return false
}

// note returns what must be kept of the value that was just tried: all of one
// that did not fit, the digits of one that was rounded, and else nothing.
func (d *decoder) note(fits bool) note {
	if !fits {
		return note{raw: d.keep(d.raw())}
	}
	n := note{raw: d.rounded, rounded: true}
	d.rounded = nil
	return n
}

func (d *decoder) object(p *plan, at unsafe.Pointer) {
	if d.room -= int64(p.size); d.room < 0 {
		panic(failure{ErrTooLarge})
	}
	x := p.extraAt(at)
	x.present = decodedBit
	var others *entries
	next := d.first()
	d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		next = d.step(next)
		switch m := p.byName.find(text(name)); {
		case m != nil:
			d.member(m, at, d.kindAfter(name), x)
		case p.additional != nil:
			if others == nil {
				others = newEntries(p.additional.plan, unsafe.Add(at, p.additional.offset))
			}
			d.entry(others, name, x)
		default:
			_, again := x.read().members[text(name)]
			d.repeated = d.repeated || again
			put(&x.write().members, text(d.keep(name)), d.note(false))
		}
		return nil
	}))
}

func (d *decoder) member(m *member, at unsafe.Pointer, kind jx.Type, x *Extra) {
	field := unsafe.Add(at, m.offset)
	if (x.present|x.null)&m.bit != 0 || x.kept != nil {
		d.forget(m, field, x)
	}
	p, state := m.plan, Present
	switch isOpt := p.op == opOpt; {
	case kind == jx.Null && m.nullable:
		d.check(d.in.Null())
		if !isOpt {
			x.record(m.index, IsNull)
			return
		}
		state = IsNull
	case isOpt && d.value(p.elem, unsafe.Add(field, p.valueOffset), kind, x):
	case isOpt || !d.value(p, field, kind, x):
		put(&x.write().members, m.name, d.note(false))
		return
	}
	if p.op == opOpt {
		*(*State)(field) = state
	}
	if x.present |= m.bit; m.bit == 0 {
		x.record(m.index, Present)
	}
	if d.rounded != nil {
		put(&x.write().members, m.name, d.note(true))
	}
}

// kinds has jx's answer for each first byte of a value.
var kinds = func() (kinds [256]jx.Type) {
	for c := range kinds {
		kinds[c] = jx.Raw{byte(c)}.Type()
	}
	return kinds
}()

// kindAfter returns the kind of the value after a member's name. In compact
// JSON that is one byte away, which saves asking jx to look for it.
func (d *decoder) kindAfter(name []byte) jx.Type {
	// A name with an escape in it is a copy, and so lies outside the data.
	start := uintptr(unsafe.Pointer(unsafe.SliceData(name))) - uintptr(unsafe.Pointer(unsafe.SliceData(d.data)))
	if i := start + uintptr(len(name)+len(`":`)); start < i && i < uintptr(len(d.data)) && d.data[i-1] == ':' {
		if kind := kinds[d.data[i]]; kind != jx.Invalid {
			return kind
		}
	}
	return d.in.Next()
}

// forget undoes an earlier member of the same name, if there was one.
func (d *decoder) forget(m *member, field unsafe.Pointer, x *Extra) {
	if x.seen(m.index) != Absent {
		d.repeated = true
		m.plan.valueAt(field).SetZero()
		x.record(m.index, Absent)
	}
	delete(x.read().members, m.name)
}
