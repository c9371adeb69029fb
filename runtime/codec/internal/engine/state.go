package engine

import (
	"fmt"
	"reflect"
)

// State says how a member stands in JSON. A struct of two fields whose first is a State is a codec.Opt.
type State uint8

// Package codec explains the states.
const (
	Absent State = iota
	IsNull
	Present
	WrongType
)

// StateOf returns the JSON name and the state of a field. Both arguments are
// pointers. It panics unless the field is one of the model's own.
func StateOf(model, field any) (name string, state State) {
	m, at, x := locate(model, field)
	return m.name, m.state(at, x)
}

// SetNull clears a field and has it written as null. Its arguments are those of [StateOf].
func SetNull(model, field any) {
	m, at, x := locate(model, field)
	at.value(m.plan).SetZero()
	x.Set(m.name, nil)
	x.kept.absent &^= m.bit
	if m.plan.op == opOpt {
		*at.state() = IsNull
		x.mark(m, Present)
		return
	}
	x.mark(m, IsNull)
}

// locate finds a field by its address and its type. The address alone would
// not do, since a struct shares it with its own first field.
func locate(model, field any) (*member, addr, *Extra) {
	outer, inner := reflect.ValueOf(model), reflect.ValueOf(field)
	p, base, at := planOf(outer.Type().Elem()), addrOf(outer), addrOf(inner)
	for i := 0; i < len(p.members) && p.hasExtra && !base.isNil(); i++ {
		if m := &p.members[i]; base.plus(m.offset) == at && m.plan.typ == inner.Type().Elem() {
			return m, at, base.extra(p)
		}
	}
	panic(fmt.Sprintf("codec: the %T is not a field of this %T: pass the model that declares the field", field, model))
}

// state decides what encoding writes for the member, whose field is at the given address.
func (m *member) state(field addr, x *Extra) State {
	if !m.plan.isZero(field) {
		if m.plan.op == opOpt {
			return *field.state()
		}
		return Present
	}
	switch mark := x.markOf(m); {
	case mark == IsNull:
		return IsNull
	case x.kept != nil && x.kept.members.find(m.name).leftOut():
		return WrongType
	case mark == Absent, m.constant == nil && (m.optional || m.readOnly && !x.decoded()):
		return Absent
	case m.nullable:
		return IsNull
	case m.plan.op == opUnion, m.plan.op == opPointer, m.plan.op == opOpt:
		return Absent // It is required, but has no zero value to write.
	}
	return Present
}

func (p *plan) isZero(at addr) bool {
	switch p.op {
	case opString:
		return *at.string() == ""
	case opInt, opFloat:
		return *at.int64() == 0
	case opBool:
		return !*at.bool()
	case opOpt:
		return *at.state() == Absent
	case opRaw:
		return len(*at.raw()) == 0
	case opPointer, opList, opMap, opUnion:
		return at.word().isNil()
	}
	return (!p.hasExtra || !at.extra(p).decoded()) && at.value(p).IsZero()
}
