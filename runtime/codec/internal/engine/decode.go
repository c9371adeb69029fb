package engine

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// decoder reads one document.
type decoder struct {
	in   jx.Decoder // a plain value: assigning an earlier copy rewinds it
	data []byte

	room    int64  // the bytes that the document may still ask for
	chunk   []byte // its spare capacity is where the next short strings go
	rounded string // the number just read, if a float64 could not hold its digits

	inside     int   // the index of the member being read
	containers int   // the lists and maps begun in it so far
	root       Extra // takes the notes of a list or a map that is in no struct
	entries    []rawEntry

	lookahead
}

type rawEntry struct {
	name  string
	value []byte
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Unmarshal implements codec.Unmarshal.
func Unmarshal(data []byte, v any) (err error) {
	target := reflect.ValueOf(v)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("codec: Unmarshal needs a pointer to write through, not %T", v)
	}
	if !utf8.Valid(data) {
		return ErrInvalidUTF8
	}
	p, d := planOf(target.Type().Elem()), decoders.Get().(*decoder)
	defer d.release()
	defer catch(&err)
	d.data, d.room = slices.Clip(data), roomAtLeast+roomPerByte*int64(len(data))
	value := d.document(p)
	if d.repeated && d.guessed {
		// A union may have gone by the first of two discriminators, where the last counts.
		d.scans = maxScans
		value = d.document(p)
	}
	target.Elem().Set(value)
	return nil
}

// release returns the decoder to its pool, with those of its buffers that are small.
func (d *decoder) release() {
	clear(d.entries)
	*d = decoder{chunk: d.chunk, entries: small(d.entries), lookahead: lookahead{outline: small(d.outline), texts: small(d.texts)}}
	decoders.Put(d)
}

func small[T any](buffer []T) []T {
	if cap(buffer)*sizeOf[T]() > pooledBytes {
		return nil
	}
	return buffer[:0]
}

func (d *decoder) document(p *plan) reflect.Value {
	d.in.ResetBytes(d.data)
	value, kind := reflect.New(p.typ), d.in.Next()
	fits := d.value(p, addrOf(value), kind, &d.root)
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

// kinds has jx's answer for each first byte of a value.
var kinds = func() (kinds [256]jx.Type) {
	for c := range kinds {
		kinds[c] = jx.Raw{byte(c)}.Type()
	}
	return kinds
}()

// kindAfter returns the kind of the value after a member's name. The name is
// most often a part of the data, and in compact JSON the value follows at once,
// which saves asking jx. A name with an escape is a copy, with only zeros after it.
func (d *decoder) kindAfter(name []byte) jx.Type {
	if after := name[len(name):cap(name)]; len(after) > 2 && after[1] == ':' && kinds[after[2]] != jx.Invalid {
		return kinds[after[2]]
	}
	return d.in.Next()
}

// value decodes the next value, which is of the given kind, into zeroed memory.
// When the value is not of the plan's type it reads nothing, writes nothing and
// reports false. What a list or a map leaves out is kept in owner.
func (d *decoder) value(p *plan, at addr, kind jx.Type, owner *Extra) bool {
	if p.kind != kind && p.kind != jx.Invalid {
		return false
	}
	switch p.op {
	case opString:
		*at.string() = text(d.keep(d.str()))
	case opInt, opFloat:
		return d.number(p, at)
	case opBool:
		b, err := d.in.Bool()
		d.check(err)
		*at.bool() = b
	case opRaw:
		*at.raw() = d.keep(d.raw())
	case opNothing:
		return false
	case opOpt:
		return d.opt(p, at, kind, owner)
	case opPointer:
		return d.pointer(p, at, kind, owner)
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
		return d.box(p, at, kind)
	case opForeign:
		return d.foreign(p, at)
	}
	return true
}

func (d *decoder) opt(p *plan, at addr, kind jx.Type, owner *Extra) bool {
	switch {
	case kind == jx.Null:
		d.check(d.in.Null())
		*at.state() = IsNull
	case d.value(p.elem, at.plus(p.valueOffset), kind, owner):
		*at.state() = Present
	default:
		return false
	}
	return true
}

func (d *decoder) pointer(p *plan, at addr, kind jx.Type, owner *Extra) bool {
	if p.elem.kind != kind && !p.elem.admits(kind) {
		return false
	}
	target := addrOf(d.allocate(p.elem))
	if !d.value(p.elem, target, kind, owner) {
		return false
	}
	*at.word() = target
	return true
}

func (d *decoder) number(p *plan, at addr) bool {
	start := d.in
	raw := d.raw()
	if p.op == opInt {
		if n, ok := parseInt(text(raw)); ok {
			*at.int64() = n
			return true
		}
	} else if f, err := strconv.ParseFloat(text(raw), 64); err == nil {
		*at.float64() = f
		if rounds(text(raw), f) {
			d.rounded = text(d.keep(raw))
		}
		return true
	}
	d.in = start
	return false
}

func (d *decoder) foreign(p *plan, at addr) bool {
	start, target := d.in, at.value(p)
	if json.Unmarshal(d.raw(), target.Addr().Interface()) != nil {
		d.in = start
		target.SetZero()
		return false
	}
	return true
}

// note adds what must be kept of the value that was just tried: all of one that
// did not fit, the digits of one that was rounded, and otherwise an empty note.
func (d *decoder) note(to *notes, name string, index int, fits bool) {
	n := note{name: name, index: int32(index), raw: d.rounded, rounded: fits}
	if d.rounded = ""; !fits {
		n.raw = text(d.keep(d.raw()))
	}
	*to = append(reserve(d, *to, 1), n)
}

func (d *decoder) noteMember(x *Extra, name string, fits bool) {
	k := d.keptOf(x)
	d.note(&k.members, name, len(k.members), fits)
}

func (d *decoder) keptOf(x *Extra) *kept {
	if x.kept == nil {
		d.spend(sizeOf[kept]())
		x.kept = new(kept)
	}
	return x.kept
}

// begin starts a struct. Its members without a bit are absent until they are read.
func (d *decoder) begin(p *plan, at addr) (x *Extra) {
	if p.hasExtra {
		x = at.extra(p)
	} else {
		d.spend(sizeOf[Extra]())
		x = new(Extra)
	}
	x.null = decodedBit
	for i := bitMembers; i < len(p.members); i++ {
		d.keptOf(x)
		d.spend(mapEntryBytes(sizeOf[State]()))
		x.mark(&p.members[i], Absent)
	}
	return x
}

// end finishes a struct, of whose members those in seen were in the JSON.
func (d *decoder) end(p *plan, x *Extra, seen uint64) {
	if absent := p.expected &^ seen; absent != 0 {
		d.keptOf(x).absent = absent
	}
	if x.kept != nil {
		taken := len(x.kept.members)
		x.kept.members = x.kept.members.settled()
		d.repeated = d.repeated || len(x.kept.members) < taken
	}
}

func (d *decoder) object(p *plan, at addr) {
	var (
		seen   uint64
		others *mapBuilder
	)
	x, next := d.begin(p, at), d.first()
	inside, containers := d.inside, d.containers
	d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		next = d.step(next)
		switch m := p.byName.find(text(name)); {
		case m != nil:
			if seen&m.bit == m.bit {
				d.forget(m, at, x)
			}
			seen |= m.bit
			d.member(m, at.plus(m.offset), d.kindAfter(name), x)
		case p.additional != nil:
			if others == nil {
				others = d.newMap(p.additional.plan, at.plus(p.additional.offset))
			}
			d.entry(others, name, x)
		case p.hasExtra:
			d.noteMember(x, text(d.keep(name)), false)
		default:
			d.raw()
		}
		return nil
	}))
	if others != nil {
		d.inside = len(p.members)
		d.keepNotes(x, addrOf(others.m), containerNotes{notes: others.notes.settled()})
	}
	d.inside, d.containers = inside, containers
	d.end(p, x, seen)
}

// forget undoes an earlier member of the same name. For a member without a bit there may have been none.
func (d *decoder) forget(m *member, at addr, x *Extra) {
	field := at.plus(m.offset)
	d.repeated = d.repeated || m.bit != 0 || !m.plan.isZero(field)
	field.value(m.plan).SetZero()
	x.mark(m, Absent)
	if len(x.read().members) > 0 {
		d.noteMember(x, m.name, true)
	}
}

func (d *decoder) member(m *member, field addr, kind jx.Type, x *Extra) {
	p, target := m.held, field.plus(m.heldOffset)
	fits := true
	switch {
	case kind == jx.String && p.op == opString: // The commonest cases go the shortest way.
		*target.string() = text(d.keep(d.str()))
	case kind == jx.Number && p.op == opInt:
		fits = d.number(p, target)
	case kind == jx.Null && m.nullable:
		d.check(d.in.Null())
		if m.isOpt {
			*field.state() = IsNull
			x.mark(m, Present)
		} else {
			x.mark(m, IsNull)
		}
		return
	default:
		d.inside, d.containers = m.index, 0
		fits = d.value(p, target, kind, x)
	}
	if !fits {
		d.noteMember(x, m.name, false)
		return
	}
	if m.isOpt {
		*field.state() = Present
	}
	if m.bit == 0 {
		x.mark(m, Present)
	}
	if d.rounded != "" {
		d.noteMember(x, m.name, true)
	}
}

func (d *decoder) box(p *plan, at addr, kind jx.Type) bool {
	if !p.admits(kind) {
		return false
	}
	m, x := &p.members[0], d.begin(p, at)
	d.member(m, at.plus(m.offset), kind, x)
	d.end(p, x, m.bit)
	return true
}

func (d *decoder) tuple(p *plan, at addr) {
	x, seen := d.begin(p, at), uint64(0)
	items, err := d.in.ArrIter()
	d.check(err)
	for i, next := 0, d.first(); items.Next(); i++ {
		next = d.step(next)
		if kind := d.in.Next(); i < len(p.members) {
			seen |= p.members[i].bit
			d.member(&p.members[i], at.plus(p.members[i].offset), kind, x)
		} else {
			d.note(&d.keptOf(x).tail, "", i, false)
		}
	}
	d.check(items.Err())
	d.end(p, x, seen)
}

// array reads a tuple of scalars whole or not at all.
func (d *decoder) array(p *plan, at addr, owner *Extra) bool {
	start := d.in
	items, err := d.in.ArrIter()
	d.check(err)
	n, fits := 0, true
	for next := d.first(); fits && items.Next(); n++ {
		next = d.step(next)
		fits = n < p.typ.Len() && d.value(p.elem, at.item(n, p.elem), d.in.Next(), owner)
		d.rounded = ""
	}
	d.check(items.Err())
	if !fits || n != p.typ.Len() {
		d.in = start
		at.value(p).SetZero()
		return false
	}
	return true
}

// list decodes into a pooled draft, and then copies the items to memory of the
// right size. When a list turns out to be long, it counts the rest ahead, so
// that it allocates once, or is refused before it takes the memory.
func (d *decoder) list(p *plan, at addr, owner *Extra) {
	var (
		items *draft
		kept  notes
	)
	d.containers++
	i, n, next, size, ordinal, counts := 0, 0, d.first(), int(p.elem.size), d.containers, d.counts
	d.check(d.in.Arr(func(*jx.Decoder) error {
		next = d.step(next)
		if items == nil {
			items = takeDraft(p)
		}
		if n == items.items.cap {
			more := max(n+1, min(4, pooledBytes/max(size, 1)))
			if (n+more)*size > pooledBytes && d.counts < maxScans {
				more, d.counts = d.itemsLeft(p.elem), d.counts+1
			}
			d.spend((n + more) * size)
			items.grow(n, more)
		}
		fits := d.value(p.elem, items.items.data.item(n, p.elem), d.in.Next(), owner)
		if fits {
			n++
		}
		if !fits || d.rounded != "" {
			d.note(&kept, "", i, fits)
		}
		i++
		return nil
	}))
	switch d.counts = counts; {
	case items == nil:
		*at.slice() = slice{data: noItems}
		return
	case items.items.cap*size > pooledBytes:
		*at.slice() = items.handOver(n)
	default:
		d.spend(max(n, 1) * size)
		*at.slice() = items.copyOut(n)
	}
	d.keepNotes(owner, at.slice().data, containerNotes{notes: kept, length: n, ordinal: ordinal})
}

// itemsLeft returns room enough for the next item of a list and those after it. It leaves a syntax error for decoding to find.
func (d *decoder) itemsLeft(elem *plan) int {
	ahead, n := d.in, 1 // Even an item that is then left out needs a place to be tried in.
	for more := true; more; {
		if elem.admits(ahead.Next()) {
			n++
		}
		if more = ahead.Skip() == nil; more {
			more, _ = ahead.Elem()
		}
	}
	return n
}

func (d *decoder) keepNotes(owner *Extra, container addr, c containerNotes) {
	if len(c.notes) == 0 {
		return
	}
	c.member = d.inside
	k := d.keptOf(owner)
	d.spendOnEntry(len(k.containers), sizeOf[containerNotes]())
	put(&k.containers, container, c)
}

func (d *decoder) mapping(p *plan, at addr, owner *Extra) {
	if p.open {
		*at.rawMap() = d.rawMap()
		return
	}
	d.containers++
	b, next, ordinal := d.newMap(p, at), d.first(), d.containers
	d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		next = d.step(next)
		d.entry(b, name, owner)
		return nil
	}))
	d.keepNotes(owner, addrOf(b.m), containerNotes{notes: b.notes.settled(), ordinal: ordinal})
}

// rawMap reads an open object. It lists the members first, so that
// the map never grows, and one allocation holds all their names and values.
func (d *decoder) rawMap() map[string]json.RawMessage {
	size := 0
	d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		value := d.raw()
		d.entries, size = append(reserve(d, d.entries, 1), rawEntry{text(name), value}), size+len(name)+len(value)
		return nil
	}))
	d.spend(mapBytes(len(d.entries), sizeOf[json.RawMessage]()))
	m, free := make(map[string]json.RawMessage, len(d.entries)), d.take(size)
	for _, e := range d.entries {
		n := copy(free, e.name)
		end := n + copy(free[n:], e.value)
		m[text(free[:n])], free = free[n:end:end], free[end:]
	}
	clear(d.entries)
	d.entries = d.entries[:0]
	return m
}

// mapBuilder fills a map by reflection, with one key and one value to decode into.
type mapBuilder struct {
	elem          *plan
	m, key, value reflect.Value
	notes         notes
}

func (d *decoder) newMap(p *plan, at addr) *mapBuilder {
	d.spend(mapBytes(0, 0) + sizeOf[mapBuilder]())
	b := &mapBuilder{elem: p.elem, m: at.value(p)}
	b.m.Set(reflect.MakeMap(p.typ))
	return b
}

func (d *decoder) entry(b *mapBuilder, key []byte, owner *Extra) {
	if b.key.IsValid() {
		b.value.Elem().SetZero()
	} else {
		b.key, b.value = reflect.ValueOf(new(string)).Elem(), d.allocate(b.elem)
	}
	name := text(d.keep(key))
	b.key.SetString(name)
	fits := d.value(b.elem, addrOf(b.value), d.kindAfter(key), owner)
	if fits {
		d.spendOnEntry(b.m.Len(), int(b.elem.size))
		b.m.SetMapIndex(b.key, b.value.Elem())
	} else {
		b.m.SetMapIndex(b.key, reflect.Value{}) // This deletes an earlier member of the same name.
	}
	if !fits || d.rounded != "" || b.notes != nil {
		d.note(&b.notes, name, len(b.notes), fits)
	}
}
