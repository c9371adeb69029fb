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
	opOpen // a map of raw JSON, which has a path without reflection
	opUnion
	opObject // a struct with a field for each member
	opTuple  // a struct with a field for each position
	opBox    // a struct whose one field is the whole value
)

var opKinds = map[op]jx.Type{
	opString: jx.String, opInt: jx.Number, opFloat: jx.Number, opBool: jx.Bool,
	opList: jx.Array, opArray: jx.Array, opTuple: jx.Array, opMap: jx.Object, opOpen: jx.Object, opObject: jx.Object,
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
	drafts      sync.Pool // of a list

	members     []member
	byName      memberIndex
	additional  *member // the map of typed members that have no field of their own
	blankMarks  []mark  // of a struct that is decoded from {}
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

	optional, nullable, readOnly, writeOnly bool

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

var (
	plans    sync.Map // reflect.Type to *plan
	planning sync.Mutex
	begun    = map[reflect.Type]*plan{} // Plans hold each other, so these are whole only while planning is unlocked.
)

func planOf(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	planning.Lock()
	defer planning.Unlock()
	p := planType(t)
	plans.Store(t, p)
	return p
}

func planType(t reflect.Type) *plan {
	if p := begun[t]; p != nil {
		return p
	}
	p := &plan{typ: t, size: t.Size(), enum: t.Kind() != reflect.Pointer && t.Implements(reflect.TypeFor[enum]())}
	begun[t] = p
	switch p.op = opOf(t); p.op {
	case opPointer, opArray, opMap, opOpen:
		p.elem = planType(t.Elem())
	case opList:
		p.elem, p.drafts.New = planType(t.Elem()), p.newDraft
	case opOpt:
		p.elem, p.valueOffset = planType(t.Field(1).Type), t.Field(1).Offset
	case opUnion:
		p.union = planUnion(t)
	case opObject:
		p.planFields()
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
	case kind == reflect.Struct && hasField(t, isExtra):
		return opObject
	case t == reflect.TypeFor[json.Number](), hasOwnJSON(t) && !t.Implements(reflect.TypeFor[enum]()):
		return opForeign
	case kind == reflect.Int && bits.UintSize == 64:
		return opInt
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return opList
	case t.ConvertibleTo(reflect.TypeFor[map[string]json.RawMessage]()):
		return opOpen
	case kind == reflect.Map && t.Key() == reflect.TypeFor[string]():
		return opMap
	case kind == reflect.Interface && isUnion(t):
		return opUnion
	case kind == reflect.Struct && !hasField(t, needsEncodingJSON):
		return opObject
	}
	return plainOps[kind]
}

// plainOps has the kinds that need no closer look. The rest are foreign.
var plainOps = map[reflect.Kind]op{
	reflect.String: opString, reflect.Int64: opInt, reflect.Float64: opFloat, reflect.Bool: opBool,
	reflect.Pointer: opPointer, reflect.Array: opArray,
}

func hasField(t reflect.Type, test func(reflect.StructField) bool) bool {
	return slices.ContainsFunc(slices.Collect(t.Fields()), test)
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

func (p *plan) planFields() {
	p.hasExtra = hasField(p.typ, isExtra)
	for f := range p.typ.Fields() {
		roles := strings.Split(f.Tag.Get("wire"), ",")
		switch {
		case isExtra(f):
			p.extraOffset, p.closed = f.Offset, roles[0] == "closed"
			continue
		case roles[0] == "additional":
			p.additional = new(planMember(f, roles))
			continue
		case !f.IsExported() || f.Tag.Get("json") == "-":
			continue
		case roles[0] == "item" && p.hasExtra:
			p.op = opTuple
		case roles[0] == "value" && p.hasExtra:
			p.op = opBox
		}
		m := planMember(f, roles)
		m.index, m.bit = len(p.members), (1<<len(p.members))&^decodedBit
		blank := unmarked
		if !m.optional || m.constant != nil {
			blank = lacking
		}
		m.nullable = m.nullable || !p.hasExtra // As in encoding/json, any field of a plain struct takes null.
		p.members, p.blankMarks = append(p.members, m), append(p.blankMarks, blank)
	}
	p.byName = indexMembers(p.members)
}

func planMember(f reflect.StructField, roles []string) member {
	name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
	if spelled, ok := f.Tag.Lookup("member"); ok {
		name = spelled
	} else if name == "" {
		name = f.Name
	}
	m := member{
		plan: planType(f.Type), offset: f.Offset, name: name, key: append(quote(name), ':'), field: f.Name,
		optional: option != "", nullable: slices.Contains(roles, "nullable"),
		readOnly: slices.Contains(roles, "readonly"), writeOnly: slices.Contains(roles, "writeonly"),
		limits: limitsOf(f.Tag, ""),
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
