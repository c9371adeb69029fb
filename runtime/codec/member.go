package codec

import (
	"math/bits"
	"reflect"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// member is one field of a struct. Its tags say how it stands in JSON:
//
//	json:"name"           a required member
//	json:"name,omitzero"  an optional one
//	member:"a,b"          the name, when a json tag cannot spell it
//	const:"text"          the value to write for a struct built in Go
//	wire:"nullable"       null is a value
//	wire:"item"           the next position of a tuple
//	wire:"value"          the whole value
//	wire:"additional"     a map of the members that no other field names
type member struct {
	plan               *plan
	name               string
	key                []byte // the name as JSON, with its colon
	index              int
	bit                uint64 // in an Extra; zero past the members that have one
	offset             uintptr
	optional, nullable bool

	constant  []byte // as JSON; nil for none
	constText string // as an outline holds it
}

func (m *member) admits(kind jx.Type) bool {
	if kind == jx.Null && m.plan.op != opRaw && m.plan.op != opBox {
		return m.nullable
	}
	return m.plan.admits(kind)
}

func (pl planner) fields(p *plan) {
	p.op = opObject
	hasExtra := false
	for f := range p.typ.Fields() {
		if f.Type == extraType {
			p.extraOffset, hasExtra = f.Offset, true
			continue
		}
		if !f.IsExported() {
			unsupported(p.typ, "field "+f.Name+" is not exported")
		}
		m := pl.member(f)
		roles := strings.Split(f.Tag.Get("wire"), ",")
		m.index, m.nullable = len(p.members), slices.Contains(roles, "nullable")
		switch roles[0] {
		case "additional":
			p.additional = &m
			continue
		case "item":
			p.op = opTuple
		case "value":
			p.op = opBox
		}
		if m.index < bitMembers {
			m.bit = 1 << m.index
		}
		if !m.optional {
			p.required++
		}
		p.members = append(p.members, m)
	}
	if !hasExtra {
		unsupported(p.typ, "it has no field of type codec.Extra")
	}
	p.byName = indexMembers(p.members)
}

func (pl planner) member(f reflect.StructField) member {
	name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
	if spelled, ok := f.Tag.Lookup("member"); ok {
		name = spelled
	} else if name == "" {
		name = f.Name
	}
	m := member{plan: pl.plan(f.Type), name: name, key: append(quote(name), ':'), offset: f.Offset, optional: option != ""}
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
