package engine

import (
	"encoding/json"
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
	reader
	room    int64      // the bytes that the document may still ask for
	chunk   []byte     // its spare capacity is where the next short strings go
	rounded string     // the number just read, if a float64 could not hold its digits
	entries []rawEntry // of the open object being read

	judged map[judgement]verdict // for the current outline
	scalar struct {              // lends a value an address for reflection, which saves an allocation
		text   string
		whole  int64
		number float64
	}

	scans    int  // the unions around this value that scanned it
	counts   int  // the lists around it that did
	guessed  bool // some scan took the first discriminator that it met
	repeated bool // some struct had two members of one name
}

// maxScans bounds how often a byte is scanned ahead by the unions around it, and by the lists.
const maxScans = 4

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode returns the value of type t that data holds. The value is not valid
// when data is well-formed JSON of another type.
func Decode(data []byte, t reflect.Type) (value reflect.Value, err error) {
	if !utf8.Valid(data) {
		return value, ErrInvalidUTF8
	}
	p, d := planOf(t), decoders.Get().(*decoder)
	defer d.release()
	defer catch(&err)
	d.data, d.room = slices.Clip(data), roomAtLeast+roomPerByte*int64(len(data))
	value = d.document(p)
	if d.repeated && d.guessed {
		// A union may have gone by the first of two discriminators, where the last counts.
		d.scans = maxScans
		value = d.document(p)
	}
	return value, nil
}

// release returns the decoder to its pool, unless the document made its buffers large.
func (d *decoder) release() {
	if max(cap(d.entries)*sizeOf[rawEntry](), cap(d.nodes)*sizeOf[node](), cap(d.texts)) <= pooledBytes {
		clear(d.entries)
		*d = decoder{chunk: d.chunk, entries: d.entries[:0], reader: reader{nodes: d.nodes[:0], texts: d.texts[:0]}}
		decoders.Put(d)
	}
}

// document decodes all the data. A list or a map at the root is in no struct, so its notes are dropped.
func (d *decoder) document(p *plan) reflect.Value {
	d.in.ResetBytes(d.data)
	target := reflect.New(p.typ)
	value := target.Elem()
	if !d.value(p, addrOf(target), d.in.Next(), &owner{extra: new(Extra)}) {
		d.raw()
		value = reflect.Value{}
	}
	if d.in.Next() != jx.Invalid || d.in.Skip() != io.EOF { //nolint:errorlint // only the bare error means the end
		d.fail()
	}
	return value
}

// owner is the struct that is being decoded. What the lists and maps inside it leave out is kept in its Extra.
type owner struct {
	plan   *plan
	at     addr
	extra  *Extra
	others notes // of the additional members
	last   place // of the last list or map begun
}

// nextPlace returns the place of a list or a map that begins.
func (o *owner) nextPlace() place {
	o.last.ordinal++
	return o.last
}

// value decodes the next value, which is of the given kind, into zeroed memory.
// When the value is not of the plan's type it reads nothing, writes nothing and reports false.
func (d *decoder) value(p *plan, at addr, kind jx.Type, in *owner) bool {
	if p.kind != kind && !p.admits(kind) {
		return false
	}
	switch p.op {
	case opString:
		*at.string() = text(d.keep(d.str()))
	case opBool:
		b, err := d.in.Bool()
		d.check(err)
		*at.bool() = b
	case opRaw:
		*at.raw() = d.keep(d.raw())
	case opOpt:
		return d.opt(p, at, kind, in)
	case opPointer:
		target := addrOf(d.allocate(p.elem))
		if !d.value(p.elem, target, kind, in) {
			return false
		}
		*at.word() = target
	case opList:
		d.list(p, at, in)
	case opMap:
		d.mapping(p, at, in)
	case opOpen:
		*at.open() = d.open()
	case opUnion:
		return d.union(p.union, at, kind, in)
	case opObject, opTuple, opBox:
		d.structure(p, at, kind)
	default:
		return d.attempt(p, at, in)
	}
	return true
}

func (d *decoder) opt(p *plan, at addr, kind jx.Type, in *owner) bool {
	switch {
	case kind == jx.Null:
		d.check(d.in.Null())
		*at.state() = IsNull
	case d.value(p.elem, at.plus(p.valueOffset), kind, in):
		*at.state() = Present
	default:
		return false
	}
	return true
}

// attempt decodes the types for which only reading a value tells whether it fits. It rewinds if not.
func (d *decoder) attempt(p *plan, at addr, in *owner) (fits bool) {
	start := d.in
	switch p.op {
	case opInt:
		*at.int64(), fits = parseInt(text(d.raw()))
	case opFloat:
		token := d.raw()
		f, err := strconv.ParseFloat(text(token), 64)
		*at.float64(), fits = f, err == nil
		if fits && rounds(text(token), f) {
			d.rounded = text(d.keep(token))
		}
	case opArray:
		fits = d.array(p, at, in)
	case opForeign:
		fits = json.Unmarshal(d.raw(), at.value(p).Addr().Interface()) == nil
	}
	if !fits {
		d.in = start
		at.value(p).SetZero()
	}
	return fits
}

// array reads a tuple of scalars, and reports whether it has the right items. It keeps no rounded digits.
func (d *decoder) array(p *plan, at addr, in *owner) bool {
	n := 0
	for i := range d.items() {
		if i == p.typ.Len() || !d.value(p.elem, at.item(i, p.elem), d.in.Next(), in) {
			return false
		}
		n, d.rounded = n+1, ""
	}
	return n == p.typ.Len()
}

// structure decodes a struct, and records in its Extra what the fields cannot say.
func (d *decoder) structure(p *plan, at addr, kind jx.Type) {
	var few [bitMembers]mark
	marks := append(reserve(d, few[:0], len(p.members)), p.blankMarks...)
	var x *Extra
	if p.hasExtra {
		x = at.extra(p)
	} else {
		d.spend(sizeOf[Extra]())
		x = new(Extra) // It takes the notes that a plain struct drops.
	}
	x.null = decodedBit
	in := &owner{plan: p, at: at, extra: x}
	switch p.op {
	case opObject:
		d.object(in, marks)
	case opBox:
		d.member(&p.members[0], kind, in, &marks[0])
	case opTuple:
		for i := range d.items() {
			if kind := d.in.Next(); i < len(p.members) {
				d.member(&p.members[i], kind, in, &marks[i])
			} else {
				d.note(&d.keptOf(x).tail, "", i, false)
			}
		}
	}
	if len(marks) > bitMembers || slices.Contains(marks, lacking) {
		d.keptOf(x).marks = d.keep(marks)
	}
	if x.kept != nil {
		taken := len(x.kept.members)
		x.kept.members = x.kept.members.settled()
		d.repeated = d.repeated || len(x.kept.members) < taken
	}
}

func (d *decoder) object(in *owner, marks []mark) {
	next := d.at + 1
	d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		next = d.step(next)
		switch m, others := in.plan.byName.find(text(name)), in.plan.additional; {
		case m != nil:
			d.member(m, kindAfter(name), in, &marks[m.index])
		case others != nil:
			d.entry(others.plan, in.at.plus(others.offset), name, &in.others, in)
		case in.plan.hasExtra:
			d.noteMember(in.extra, text(d.keep(name)), false)
		default:
			d.raw()
		}
		return nil
	}))
	if in.others != nil {
		d.keepNotes(in.extra, *in.at.plus(in.plan.additional.offset).word(), containerNotes{notes: in.others.settled()})
	}
}

// member decodes the next value into its field, and sets its mark.
// A kind of Invalid means that the caller does not know it.
func (d *decoder) member(m *member, kind jx.Type, in *owner, mark *mark) {
	if kind == jx.Invalid {
		kind = d.in.Next()
	}
	field := in.at.plus(m.offset)
	if *mark >= given { // This replaces an earlier member of the same name, and its note.
		field.value(m.plan).SetZero()
		in.extra.null &^= m.bit
		d.noteMember(in.extra, m.name, true)
	}
	*mark = given
	if kind == jx.Null && m.nullable {
		d.check(d.in.Null())
		if *mark = m.setNull(field); *mark == nulled {
			in.extra.null |= m.bit
		}
		return
	}
	p, target, fits := m.plan, field, true
	if p.op == opOpt { // The Opt is opened here, because only a nullable member's may take null.
		p, target = p.elem, field.plus(p.valueOffset)
	}
	switch {
	case kind == jx.String && p.op == opString: // The commonest cases go the shortest way.
		*target.string() = text(d.keep(d.str()))
	case kind == jx.Number && p.op == opInt:
		fits = d.attempt(p, target, in)
	default:
		in.last = place{member: m.index}
		fits = d.value(p, target, kind, in)
	}
	if fits && m.plan.op == opOpt {
		*field.state() = Present
	}
	if !fits || d.rounded != "" {
		d.noteMember(in.extra, m.name, fits)
	}
}

// list decodes into a draft, and then copies the items to memory of the right size.
func (d *decoder) list(p *plan, at addr, in *owner) {
	var items *draft
	kept, size, counts := containerNotes{place: in.nextPlace()}, int(p.elem.size), d.counts
	for i := range d.items() {
		if items == nil {
			items = p.drafts.Get().(*draft)
		}
		if items.len == items.cap {
			d.grow(items, p.elem)
		}
		fits := d.value(p.elem, items.data.item(items.len, p.elem), d.in.Next(), in)
		if fits {
			items.len++
		}
		if !fits || d.rounded != "" {
			d.note(&kept.notes, "", i, fits)
		}
	}
	list := at.slice()
	switch {
	case items == nil:
		list.data = noItems
	case items.cap*size > pooledBytes:
		*list = slice{items.data, items.len, items.len}
	default:
		d.spend(max(items.len, 1) * size)
		*list = items.copyOut()
		p.drafts.Put(items)
	}
	kept.length, d.counts = list.len, counts
	d.keepNotes(in.extra, list.data, kept)
}

// grow doubles a draft. When the list turns out to be long, it counts the rest
// ahead, so that it allocates once more, or is refused before it takes the memory.
func (d *decoder) grow(items *draft, elem *plan) {
	more := items.len + 1
	if (items.len+more)*int(elem.size) > pooledBytes && d.counts < maxScans {
		more, d.counts = d.itemsLeft(elem)+1, d.counts+1 // Even an item that is then left out needs a place to be tried in.
	}
	d.spend((items.len + more) * int(elem.size))
	items.value.Grow(more)
}

func (d *decoder) mapping(p *plan, at addr, in *owner) {
	m, kept, next := d.mapAt(p, at), containerNotes{place: in.nextPlace()}, d.at+1
	d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		next = d.step(next)
		d.entry(p, at, name, &kept.notes, in)
		return nil
	}))
	kept.notes = kept.notes.settled()
	d.keepNotes(in.extra, addrOf(m), kept)
}

// mapAt returns the map at the address, which it makes if there is none yet.
func (d *decoder) mapAt(p *plan, at addr) reflect.Value {
	m := at.value(p)
	if m.IsNil() {
		d.spend(mapBytes(0, 0))
		m.Set(reflect.MakeMap(p.typ))
	}
	return m
}

// entry decodes one member into the map at the address.
func (d *decoder) entry(p *plan, at addr, key []byte, kept *notes, in *owner) {
	m, name, value := d.mapAt(p, at), text(d.keep(key)), d.allocate(p.elem).Elem()
	fits := d.value(p.elem, addrOf(value.Addr()), d.in.Next(), in)
	if fits {
		d.spendOnEntry(m.Len(), int(p.elem.size))
	} else {
		value = reflect.Value{} // This deletes an earlier member of the same name.
	}
	d.scalar.text = name
	m.SetMapIndex(reflect.ValueOf(&d.scalar.text).Elem(), value)
	if !fits || d.rounded != "" || *kept != nil {
		d.note(kept, name, len(*kept), fits)
	}
}

type rawEntry struct{ name, value []byte }

// open reads an object of raw values. It lists the members first, so that
// the map never grows, and one allocation holds all their names and values.
func (d *decoder) open() map[string]json.RawMessage {
	size := 0
	d.check(d.in.ObjBytes(func(_ *jx.Decoder, name []byte) error {
		value := d.raw()
		d.entries, size = append(reserve(d, d.entries, 1), rawEntry{name, value}), size+len(name)+len(value)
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

func (d *decoder) keepNotes(x *Extra, container addr, c containerNotes) {
	if len(c.notes) > 0 {
		store(d, &d.keptOf(x).containers, container, c)
	}
}

func (d *decoder) keptOf(x *Extra) *kept {
	if x.kept == nil {
		d.spend(sizeOf[kept]())
		x.kept = new(kept)
	}
	return x.kept
}
