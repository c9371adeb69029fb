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
	p, m, at := locate(model, field)
	return m.name, m.state(at.plus(m.offset), at.extra(p))
}

// SetNull clears a field and has it written as null. Its arguments are those of [StateOf].
func SetNull(model, field any) {
	p, m, at := locate(model, field)
	x, marks := at.extra(p), make([]mark, len(p.members))
	copy(marks, x.read().marks)
	at.plus(m.offset).value(m.plan).SetZero()
	marks[m.index] = m.setNull(at.plus(m.offset))
	x.Set(m.name, nil) // This also gives x a kept of its own.
	x.kept.marks = marks
}

// setNull makes the member's zero field null if the field can say so, and returns the mark to record.
func (m *member) setNull(field addr) mark {
	switch {
	case m.plan.op == opOpt:
		*field.state() = IsNull
	case !m.nullable || m.optional || m.readOnly:
		return nulled
	}
	return given
}

// locate returns the model's plan, the field's member and the model's address. It goes by the
// field's type as well as its address, since a struct shares its address with its own first field.
func locate(model, field any) (*plan, *member, addr) {
	outer, inner := reflect.ValueOf(model), reflect.ValueOf(field)
	p, base, at := planOf(outer.Type().Elem()), addrOf(outer), addrOf(inner)
	for i := 0; i < len(p.members) && p.hasExtra && !base.isNil(); i++ {
		if m := &p.members[i]; base.plus(m.offset) == at && m.plan.typ == inner.Type().Elem() {
			return p, m, base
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
	switch mark := x.markOf(m.index); {
	case mark == nulled:
		return IsNull
	case x.kept != nil && x.kept.members.find(m.name).leftOut():
		return WrongType
	case mark == lacking, m.constant == nil && (m.optional || m.readOnly && !x.decoded()):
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
	case opPointer, opList, opMap, opOpen, opUnion:
		return at.word().isNil()
	}
	return (!p.hasExtra || !at.extra(p).decoded()) && at.value(p).IsZero()
}
