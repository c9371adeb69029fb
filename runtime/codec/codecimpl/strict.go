package codecimpl

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/internal/engine"
	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

// Check is a strict check of a T. Package strict builds its checks from the
// functions below. They read what decoding recorded, so a check makes no second
// pass over the JSON.
type Check[T any] = func(*T) error

// Lacking returns the violation of a value in the given state.
func Lacking(state codec.State) error { return &codec.Violation{Problem: "is " + state.String()} }

// under moves a violation below one more member or index.
func under(token string, err error) error {
	if v, ok := errors.AsType[*codec.Violation](err); ok {
		v.Pointer = "/" + jsonpointer.Escape(token) + v.Pointer
	}
	return err
}

// Require checks that a field of the model is present and passes each check.
func Require[M, F any](model *M, field *F, checks ...Check[F]) error {
	name, state := engine.StateOf(model, field)
	if state != engine.Present {
		return under(name, Lacking(codec.State(state)))
	}
	for _, check := range checks {
		if err := check(field); err != nil {
			return under(name, err)
		}
	}
	return nil
}

// Items checks a list of the model that has this Extra: no item was left out for its
// JSON type, and each passes the checks. A violation has the item's index in the JSON.
func Items[T any](extra *codec.Extra, checks ...Check[T]) Check[[]T] {
	return func(list *[]T) error {
		leftOut, _ := (*engine.Extra)(extra).LeftOut(list)
		// Up to the first item left out, the indexes of the list are those of the JSON.
		for i := 0; ; i++ {
			if leftOut != nil && i == leftOut[0] {
				return under(strconv.Itoa(i), Lacking(codec.WrongType))
			}
			if i == len(*list) {
				return nil
			}
			for _, check := range checks {
				if err := check(&(*list)[i]); err != nil {
					return under(strconv.Itoa(i), err)
				}
			}
		}
	}
}

// Entries checks each value of a map, by name, as [Items] does a list.
func Entries[T any](extra *codec.Extra, check Check[T]) Check[map[string]T] {
	return func(m *map[string]T) error {
		_, names := (*engine.Extra)(extra).LeftOut(m)
		names = slices.AppendSeq(names, maps.Keys(*m))
		slices.Sort(names)
		for _, name := range names {
			value, ok := (*m)[name]
			if !ok {
				return under(name, Lacking(codec.WrongType))
			}
			if err := check(&value); err != nil {
				return under(name, err)
			}
		}
		return nil
	}
}

// NotEmpty checks that a list has an item.
func NotEmpty[T any](list *[]T) error {
	if len(*list) == 0 {
		return &codec.Violation{Problem: "is empty"}
	}
	return nil
}

// Held applies a check to the union or the pointer that a field or an item holds.
func Held[T any](check func(T) error) Check[T] {
	return func(v *T) error { return check(*v) }
}

// IfSome applies a check to an Opt that holds a value.
func IfSome[T any](check Check[T]) Check[codec.Opt[T]] {
	return func(o *codec.Opt[T]) error {
		if value, ok := o.Get(); ok {
			return check(&value)
		}
		return nil
	}
}

// Tagged checks that an unknown variant names itself: its discriminator is a string.
func Tagged(variant json.RawMessage, discriminator string) error {
	var members map[string]json.RawMessage
	if codec.Unmarshal(variant, &members) != nil {
		return Lacking(codec.WrongType)
	}
	switch tag := members[discriminator]; {
	case tag == nil:
		return under(discriminator, Lacking(codec.Absent))
	case tag[0] != '"':
		return under(discriminator, Lacking(codec.WrongType))
	}
	return nil
}
