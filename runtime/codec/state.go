package codec

import (
	"fmt"
	"reflect"
	"unsafe"
)

// State says how a member stands in the JSON of its struct.
type State uint8

// The states of a member.
const (
	Absent    State = iota // left out
	IsNull                 // an explicit null
	Present                // a value, which its field holds
	WrongType              // a value of a JSON type that the schema does not admit; the field is zero
)

func (s State) String() string {
	return [...]string{"absent", "null", "present", "of the wrong type"}[s]
}

// StateOf tells absent, null, zero and wrong-typed apart for any field of a
// model, as in StateOf(&spec, &spec.Resolved). It panics unless field is one
// of the model's own.
func StateOf[M, F any](model *M, field *F) State {
	_, state := locate(model, unsafe.Pointer(field))
	return state
}

// SetNull clears a field and has it written as null, as in
// SetNull(&scope, &scope.Window). It is for pointers, lists, maps and unions,
// whose nil means absent; an [Opt] has [Null]. It panics unless field is one of
// the model's own.
func SetNull[M, F any](model *M, field *F) {
	m, _ := locate(model, unsafe.Pointer(field))
	var zero F
	*field = zero
	x := extraOf(model)
	x.detach()
	x.record(m.index, IsNull)
}

func mustPlan(model any) (*plan, unsafe.Pointer) {
	v := reflect.ValueOf(model)
	p, err := planOf(v.Type().Elem())
	if err != nil {
		panic(err)
	}
	return p, v.UnsafePointer()
}

func extraOf(model any) *Extra {
	p, at := mustPlan(model)
	return p.extraAt(at)
}

func locate(model any, field unsafe.Pointer) (*member, State) {
	p, at := mustPlan(model)
	for i := range p.members {
		if m := &p.members[i]; unsafe.Add(at, m.offset) == field {
			return m, m.state(field, p.extraAt(at))
		}
	}
	panic(fmt.Sprintf("codec: not a field of this %T", model))
}

// state decides what encoding writes for the member, whose field is at the given address.
func (m *member) state(field unsafe.Pointer, x *Extra) State {
	if !m.plan.isZero(field) {
		if m.plan.op == opOpt {
			return *(*State)(field)
		}
		return Present
	}
	seen := x.seen(m.index)
	kept := x.read().members[m.name]
	switch {
	case seen == IsNull:
		return IsNull
	case seen == Absent && kept.raw != nil && !kept.rounded:
		return WrongType
	case seen == Absent && x.decoded():
		return Absent
	case m.optional && m.constant == nil:
		return Absent
	case m.nullable:
		return IsNull
	case m.plan.op == opUnion, m.plan.op == opPointer, m.plan.op == opOpt:
		return Absent // required, but with no zero value to write
	}
	return Present
}

func (p *plan) isZero(at unsafe.Pointer) bool {
	switch p.op {
	case opString:
		return *(*string)(at) == ""
	case opInt, opFloat:
		return *(*uint64)(at) == 0
	case opBool:
		return !*(*bool)(at)
	case opOpt:
		return *(*State)(at) == Absent
	case opRaw:
		return len(*(*[]byte)(at)) == 0
	case opPointer, opList, opMap, opUnion:
		return *(*unsafe.Pointer)(at) == nil
	case opObject, opBox, opTuple:
		if p.extraAt(at).decoded() {
			return false
		}
	}
	return p.valueAt(at).IsZero()
}
