package codec

import (
	"fmt"

	"github.com/dfogen/dfogen/runtime/codec/internal/engine"
)

// Opt is a value that may be absent or null. The zero Opt is absent.
type Opt[T any] struct {
	state engine.State
	value T
}

// Some returns an Opt that holds v, even when v is a zero value.
func Some[T any](v T) Opt[T] { return Opt[T]{state: engine.Present, value: v} }

// Null returns an Opt that is written as null.
func Null[T any]() Opt[T] { return Opt[T]{state: engine.IsNull} }

// Get returns the value and whether there is one.
func (o Opt[T]) Get() (T, bool) { return o.value, o.state == engine.Present }

// Value returns the value, or the zero value when there is none.
func (o Opt[T]) Value() T { return o.value }

// Or returns the value, or fallback when there is none.
func (o Opt[T]) Or(fallback T) T {
	if o.state == engine.Present {
		return o.value
	}
	return fallback
}

// IsNull reports whether o is an explicit null.
func (o Opt[T]) IsNull() bool { return o.state == engine.IsNull }

// IsZero reports whether o is absent.
func (o Opt[T]) IsZero() bool { return o.state == engine.Absent }

// Equal reports whether both are absent, both null, or hold the same JSON.
func (o Opt[T]) Equal(other Opt[T]) bool { return o.state == other.state && sameJSON(o, other) }

// String prints the value, "absent" or "null".
func (o Opt[T]) String() string { return describe(State(o.state), o.value) }

// MarshalJSON writes the value, or null when there is none.
func (o Opt[T]) MarshalJSON() ([]byte, error) { return Marshal(o) }

// UnmarshalJSON reads a value or null.
func (o *Opt[T]) UnmarshalJSON(data []byte) error { return Unmarshal(data, o) }

func sameJSON(a, b any) bool {
	x, errX := Marshal(a)
	y, errY := Marshal(b)
	return errX == nil && errY == nil && string(x) == string(y)
}

func describe(state State, value any) string {
	if state != Present {
		return state.String()
	}
	return fmt.Sprint(value)
}

// Nothing has no JSON value. An Opt[Nothing] is a member that can only be null.
type Nothing engine.Nothing
