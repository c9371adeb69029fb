package dfo

import (
	"encoding/json"

	"github.com/dfogen/dfogen/runtime/codec"
)

// present reports whether a field of a decoded model held a value of its JSON type.
func present[M, F any](model *M, field *F) bool { return codec.StateOf(model, field) == codec.Present }

// recode reads one model's JSON as another model.
func recode(from, to any) error {
	data, err := codec.Marshal(from)
	if err != nil {
		return err
	}
	return codec.Unmarshal(data, to)
}

// textOf reads a JSON string. Any other value reads as absent.
func textOf(raw json.RawMessage) (text string) {
	if len(raw) > 0 {
		_ = json.Unmarshal(raw, &text)
	}
	return text
}

// whenTrue is a flag that is posted only when it is set.
func whenTrue(flag bool) codec.Opt[bool] {
	if flag {
		return codec.Some(true)
	}
	return codec.Opt[bool]{}
}

// setText sets an optional enum member to a value, unless that is empty.
func setText[T ~string](member *codec.Opt[T], value string) {
	if value != "" {
		*member = codec.Some(T(value))
	}
}
