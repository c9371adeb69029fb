package engine

import (
	"encoding"
	"encoding/json"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-faster/jx"
)

// op is the JSON form of a Go type.
type op uint8

const (
	opForeign op = iota // a type that encoding/json reads and writes
	opString
	opInt
	opFloat
	opBool
	opRaw
	opNothing
	opOpt
	opPointer
	opList
	opArray // a tuple of one scalar type
	opMap
	opUnion
	opObject // a struct with a field for each member
	opTuple  // a struct with a field for each position
	opBox    // a struct whose one field is the whole value
)

var opKinds = map[op]jx.Type{
	opString: jx.String, opInt: jx.Number, opFloat: jx.Number, opBool: jx.Bool,
	opList: jx.Array, opArray: jx.Array, opTuple: jx.Array, opMap: jx.Object, opObject: jx.Object,
}

// plan is what reflection finds out about a type, once.
type plan struct {
	op   op
	kind jx.Type // the JSON type that it admits, or Invalid when that is not exactly one
	typ  reflect.Type
	size uintptr
	enum bool

	elem        *plan     // of an Opt, a pointer, a list, an array or a map
	valueOffset uintptr   // of an Opt's value
	open        bool      // the type is map[string]json.RawMessage, which has a path without reflection
	drafts      sync.Pool // of a list

	members     []member
	byName      memberIndex
	additional  *member // the map of typed members that have no field of their own
	expected    uint64  // the bits of the members whose absence decoding records
	extraOffset uintptr
	hasExtra    bool // false for a caller's plain struct, which keeps nothing
	closed      bool // the schema admits no unknown member

	union *union
}

// member is one field of a struct. Its tags say how it stands in JSON:
//
//	json:"name"           a required member
//	json:"name,omitzero"  an optional one
//	member:"a,b"          the name, when a json tag cannot spell it
//	const:"text"          the value to write for a struct built in Go
//	wire:"nullable"       null is a value
//	wire:"readonly"       only responses have it
//	wire:"writeonly"      only requests have it
//	wire:"item"           the next position of a tuple
//	wire:"value"          the whole value
//	wire:"additional"     a map of the members that no other field names
//	wire:"closed"         on Extra: the schema admits no other member
//
// The tags of [limits] may follow.
type member struct {
	name   string
	offset uintptr
	bit    uint64 // in an Extra; zero past the first members
	// These describe the value inside an Opt, or else the field itself.
	held       *plan
	heldOffset uintptr

	isOpt, optional, nullable, readOnly, writeOnly bool

	plan  *plan
	key   []byte // the name as JSON, with its colon
	field string // the name in Go
	index int

	constant  []byte // as JSON, or nil
	constText string // as an outline holds it
	limits    *limits
}

// enum is a generated enum type.
type enum interface{ Known() bool }

// Nothing is the underlying type of codec.Nothing. It has a size, so that each list of it has its own address.
type Nothing struct{ _ byte }

// admits reports whether a JSON value of this kind can be of the plan's type.
func (p *plan) admits(kind jx.Type) bool {
	switch p.op {
	case opRaw, opForeign:
		return true
	case opOpt:
		return kind == jx.Null || p.elem.admits(kind)
	case opPointer:
		return p.elem.admits(kind)
	case opBox:
		return kind == jx.Null && p.members[0].nullable || p.members[0].plan.admits(kind)
	case opUnion:
		return slices.ContainsFunc(p.union.variants, func(v Variant) bool { return v.plan.admits(kind) })
	}
	return p.kind == kind && kind != jx.Invalid
}

// expected reports whether a struct built in Go writes the member even when its field is zero.
func (m *member) expected() bool { return !m.optional || m.constant != nil }

var plans sync.Map // reflect.Type to *plan

func planOf(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	// Plans hold each other, so none is shared until all are whole. Two
	// goroutines may plan one type, and either result serves.
	fresh := planner{}
	p := fresh.plan(t)
	for t, p := range fresh {
		plans.LoadOrStore(t, p)
	}
	return p
}

type planner map[reflect.Type]*plan

func (pl planner) plan(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	if p := pl[t]; p != nil {
		return p
	}
	p := &plan{typ: t, size: t.Size(), enum: t.Kind() != reflect.Pointer && t.Implements(reflect.TypeFor[enum]())}
	pl[t] = p
	switch p.op = opOf(t); p.op {
	case opPointer, opList, opArray, opMap:
		p.elem = pl.plan(t.Elem())
		p.open = p.op == opMap && p.elem.op == opRaw
	case opOpt:
		p.elem, p.valueOffset = pl.plan(t.Field(1).Type), t.Field(1).Offset
	case opUnion:
		p.union = pl.union(t)
	case opObject:
		pl.fields(p)
	}
	p.kind = opKinds[p.op]
	return p
}

func opOf(t reflect.Type) op {
	kind := t.Kind()
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
		return opRaw
	case t.ConvertibleTo(reflect.TypeFor[Nothing]()):
		return opNothing
	case kind == reflect.Struct && t.NumField() == 2 && t.Field(0).Type == reflect.TypeFor[State]():
		return opOpt
	case kind == reflect.Struct && slices.ContainsFunc(slices.Collect(t.Fields()), isExtra):
		return opObject
	case t == reflect.TypeFor[json.Number](), hasOwnJSON(t) && !t.Implements(reflect.TypeFor[enum]()):
		return opForeign
	case kind == reflect.String:
		return opString
	case kind == reflect.Int64, kind == reflect.Int && bits.UintSize == 64:
		return opInt
	case kind == reflect.Float64:
		return opFloat
	case kind == reflect.Bool:
		return opBool
	case kind == reflect.Pointer:
		return opPointer
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return opList
	case kind == reflect.Array:
		return opArray
	case kind == reflect.Map && t.Key() == reflect.TypeFor[string]():
		return opMap
	case kind == reflect.Interface && isUnion(t):
		return opUnion
	case kind == reflect.Struct && !slices.ContainsFunc(slices.Collect(t.Fields()), needsEncodingJSON):
		return opObject
	}
	return opForeign
}

func isExtra(f reflect.StructField) bool { return f.Type.ConvertibleTo(reflect.TypeFor[Extra]()) }

func hasOwnJSON(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.Unmarshaler](),
		reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](),
	}, reflect.PointerTo(t).Implements)
}

// needsEncodingJSON reports whether a field of a plain struct uses a rule that only encoding/json has.
func needsEncodingJSON(f reflect.StructField) bool {
	return f.Anonymous || strings.Contains(f.Tag.Get("json"), ",string")
}

func (pl planner) fields(p *plan) {
	for f := range p.typ.Fields() {
		roles := strings.Split(f.Tag.Get("wire"), ",")
		switch {
		case isExtra(f):
			p.extraOffset, p.hasExtra, p.closed = f.Offset, true, roles[0] == "closed"
			continue
		case roles[0] == "additional":
			p.additional = new(pl.member(f, roles))
			continue
		case !f.IsExported() || f.Tag.Get("json") == "-":
			continue
		case roles[0] == "item":
			p.op = opTuple
		case roles[0] == "value":
			p.op = opBox
		}
		m := pl.member(f, roles)
		if m.index = len(p.members); m.index < bitMembers {
			m.bit = 1 << m.index
		}
		if m.expected() {
			p.expected |= m.bit
		}
		p.members = append(p.members, m)
	}
	if !p.hasExtra {
		p.op = opObject
		for i := range p.members {
			p.members[i].nullable = true // As in encoding/json, any field of a plain struct takes null.
		}
	}
	p.byName = indexMembers(p.members)
}

func (pl planner) member(f reflect.StructField, roles []string) member {
	name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
	if spelled, ok := f.Tag.Lookup("member"); ok {
		name = spelled
	} else if name == "" {
		name = f.Name
	}
	m := member{
		plan: pl.plan(f.Type), offset: f.Offset, name: name, key: append(quote(name), ':'), field: f.Name,
		optional: option != "", nullable: slices.Contains(roles, "nullable"),
		readOnly: slices.Contains(roles, "readonly"), writeOnly: slices.Contains(roles, "writeonly"),
		limits: limitsOf(f.Tag, ""),
	}
	if m.held = m.plan; m.plan.op == opOpt {
		m.isOpt, m.held, m.heldOffset = true, pl.plan(f.Type.Field(1).Type), f.Type.Field(1).Offset
	}
	if text, ok := f.Tag.Lookup("const"); ok {
		m.constant, m.constText = []byte(text), text
		if f.Type.Kind() == reflect.String {
			m.constant = quote(text)
		}
	}
	return m
}

func quote(s string) []byte {
	var w jx.Writer
	w.Str(s)
	return w.Buf
}

// memberIndex finds a member by name. It is an open-addressed table that
// hashes three bytes and the length, which takes a third of a Go map's time.
type memberIndex []*member

func indexMembers(members []member) memberIndex {
	index := make(memberIndex, 4<<bits.Len(uint(len(members))))
	for i := range members {
		*index.slot(members[i].name) = &members[i]
	}
	return index
}

func (x memberIndex) find(name string) *member { return *x.slot(name) }

func (x memberIndex) slot(name string) **member {
	h := len(name)
	if h > 0 {
		h = h*61 + int(name[0])*31 + int(name[h/2])*7 + int(name[h-1])
	}
	for ; ; h++ {
		if slot := &x[h&(len(x)-1)]; *slot == nil || (*slot).name == name {
			return slot
		}
	}
}
