// Package codec reads and writes the wire models. Generated code declares the
// types, and this package holds the rules, once for all of them.
//
// Decoding is tolerant. An unknown member, enum value or union variant passes
// through. A member of the wrong JSON type reads as absent, and so does such
// an item of a list or a map. An integer is a number with no fractional part
// that fits an int64, so 1.0 and 1e2 are integers and 1.5 is not. Of two
// members with one name, the last counts.
//
// Nothing that was decoded is lost: what no field holds is kept in the [Extra]
// of the nearest struct, and encoding writes it back.
//
// Malformed JSON, invalid UTF-8 and nesting deeper than [MaxDepth] are errors,
// and so is encoding a NaN, an infinity or invalid UTF-8.
package codec

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/dfogen/dfogen/runtime/codec/internal/engine"
)

// MaxDepth is the deepest nesting of objects and arrays that is read or
// written. It is the same as in encoding/json.
const MaxDepth = engine.MaxDepth

// ErrInvalidUTF8 reports text that is not UTF-8.
var ErrInvalidUTF8 = engine.ErrInvalidUTF8

// ErrTooLarge reports JSON whose decoding would take more memory than 64 MiB
// plus 32 times its own size, as a long list of empty objects can. The count
// includes what [Extra] keeps, and the work of choosing a union's variant.
var ErrTooLarge = engine.ErrTooLarge

// KindError reports well-formed JSON whose root is of the wrong JSON type.
// Below the root that is never an error.
type KindError struct {
	Got  string // "object", "array", "string", "number", "bool" or "null"
	Type reflect.Type
}

func (e *KindError) Error() string {
	return fmt.Sprintf("codec: this JSON %s is not a %s", e.Got, e.Type)
}

// Violation is what a check of package strict returns: a member that a client
// acts on is missing from a response, or is unusable.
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

// Unmarshal replaces *v with the value in data, or leaves it as it was and
// returns an error. The value shares no memory with data.
//
// v may point to a model, a union or any field of a model. It may also point to
// a struct of your own with json tags. That is read as tolerantly as a model, by
// its exact member names, and keeps unknown members only if it has a field of
// type [Extra]. Any other type, such as time.Time, is read by encoding/json.
func Unmarshal(data []byte, v any) error {
	target := reflect.ValueOf(v)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("codec: Unmarshal needs a pointer to write through, not %T", v)
	}
	switch value, err := engine.Decode(data, target.Type().Elem()); {
	case err != nil:
		return err
	case !value.IsValid():
		return &KindError{Got: jx.Raw(data).Type().String(), Type: target.Type().Elem()}
	default:
		target.Elem().Set(value)
		return nil
	}
}

// UnmarshalJSON is [Unmarshal] with the convention of encoding/json's
// Unmarshaler: a null that the type does not admit changes nothing.
func UnmarshalJSON(data []byte, v any) error {
	err := Unmarshal(data, v)
	if kind, ok := errors.AsType[*KindError](err); ok && kind.Got == "null" {
		return nil
	}
	return err
}

// Marshal returns the JSON of a value. In a model, const members come first,
// then the other fields, then unknown members by name. A struct without an
// [Extra], and any type that no model could hold, is written by encoding/json.
func Marshal(v any) ([]byte, error) { return engine.Marshal(v) }

// Sprint returns the JSON of a value for a person to read, and is how models
// print. Unlike [Marshal], it also shows a NaN, invalid UTF-8 and malformed raw JSON.
func Sprint(v any) string { return engine.Sprint(v) }
