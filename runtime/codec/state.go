package codec

import "github.com/dfogen/dfogen/runtime/codec/internal/engine"

// State says how a member stands in the JSON of its struct.
type State uint8

// The states of a member.
const (
	Absent    = State(engine.Absent)    // left out
	IsNull    = State(engine.IsNull)    // an explicit null
	Present   = State(engine.Present)   // a value, which its field holds
	WrongType = State(engine.WrongType) // a value of a JSON type that the schema does not admit; the field is zero
)

func (s State) String() string {
	return [...]string{"absent", "null", "present", "of the wrong type"}[s]
}

// StateOf tells absent, null, zero and wrong-typed apart for any field of a
// model, as in StateOf(&spec, &spec.Resolved). It panics unless the model itself
// declares the field. For a nested field, pass the nested model.
func StateOf[M, F any](model *M, field *F) State {
	_, state := engine.StateOf(model, field)
	return State(state)
}

// SetNull clears a field and has it written as null, as in
// SetNull(&scope, &scope.Window). It is for pointers, lists, maps and unions,
// whose nil means absent; an [Opt] has [Null]. It panics unless the model itself
// declares the field.
func SetNull[M, F any](model *M, field *F) { engine.SetNull(model, field) }
