package codec

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Violation is a member that a client acts on, and that a response lacks.
type Violation struct {
	Pointer string // a JSON pointer from the checked value
	Problem string // such as "is absent"
}

func (v *Violation) Error() string {
	if v.Pointer == "" {
		return "the value " + v.Problem
	}
	return strconv.Quote(v.Pointer) + " " + v.Problem
}

// Check is a strict check of a T. The functions below are the words that the
// generated strict package builds its checks from. They read what decoding
// recorded, so a check makes no second pass over the JSON.
type Check[T any] = func(*T) error

// Lacking returns the violation of a value in the given state.
func Lacking(state State) error { return &Violation{Problem: "is " + state.String()} }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// under moves a violation below one more member or index.
func under(token string, err error) error {
	if v, ok := errors.AsType[*Violation](err); ok {
		v.Pointer = "/" + pointerEscapes.Replace(token) + v.Pointer
	}
	return err
}

// Require checks that a field of the model is present and passes each check.
func Require[M, F any](model *M, field *F, checks ...Check[F]) error {
	m, state := locate(model, unsafe.Pointer(field))
	if state != Present {
		return under(m.name, Lacking(state))
	}
	for _, check := range checks {
		if err := check(field); err != nil {
			return under(m.name, err)
		}
	}
	return nil
}

// Items checks a list of the model: no item was left out for its JSON type,
// and each passes the checks. A violation has the item's index in the JSON.
func Items[T, M any](model *M, checks ...Check[T]) Check[[]T] {
	return func(list *[]T) error {
		kept := extraOf(model).listNotes(unsafe.Pointer(unsafe.SliceData(*list)), len(*list))
		// Up to the first item left out, the indexes of the list are those of the JSON.
		for i := 0; ; i++ {
			if n := kept[i]; n.raw != nil && !n.rounded {
				return under(strconv.Itoa(i), Lacking(WrongType))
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

// Entries checks each value of a map of the model, by name, as [Items] does a list.
func Entries[M, T any](model *M, check Check[T]) Check[map[string]T] {
	return func(m *map[string]T) error {
		kept := extraOf(model).read().maps[reflect.ValueOf(*m).UnsafePointer()]
		names := slices.AppendSeq(slices.Collect(maps.Keys(*m)), maps.Keys(kept))
		slices.Sort(names)
		for _, name := range names {
			value, ok := (*m)[name]
			if !ok {
				return under(name, Lacking(WrongType))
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
		return &Violation{Problem: "is empty"}
	}
	return nil
}

// Held applies a check to the union or the pointer that a field or an item holds.
func Held[T any](check func(T) error) Check[T] {
	return func(v *T) error { return check(*v) }
}

// IfSome applies a check to an Opt that holds a value.
func IfSome[T any](check Check[T]) Check[Opt[T]] {
	return func(o *Opt[T]) error {
		if o.state != Present {
			return nil
		}
		return check(&o.value)
	}
}

// Tagged checks that an unknown variant names itself: its discriminator is a string.
func Tagged(variant json.RawMessage, discriminator string) error {
	var members map[string]json.RawMessage
	if Unmarshal(variant, &members) != nil {
		return Lacking(WrongType)
	}
	switch tag := members[discriminator]; {
	case tag == nil:
		return under(discriminator, Lacking(Absent))
	case tag[0] != '"':
		return under(discriminator, Lacking(WrongType))
	}
	return nil
}
