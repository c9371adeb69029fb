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
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// MaxDepth is the deepest nesting of objects and arrays that is read or
// written. It is jx's limit, and that of encoding/json.
const MaxDepth = 10000

// ErrInvalidUTF8 reports text that is not UTF-8.
var ErrInvalidUTF8 = errors.New("codec: invalid UTF-8")

// ErrTooLarge reports JSON whose structs would take more than 64 MiB beyond 32
// times its own size, as a long list of empty objects can.
var ErrTooLarge = errors.New("codec: the JSON would take too much memory for its size")

// KindError reports well-formed JSON whose root is of the wrong JSON type.
// Below the root that is never an error.
type KindError struct {
	Got  string // "object", "array", "string", "number", "bool" or "null"
	Type reflect.Type
}

func (e *KindError) Error() string {
	return fmt.Sprintf("codec: this JSON %s is not a %s", e.Got, e.Type)
}

// Unmarshal replaces *v with the value in data, or leaves it as it was and
// returns an error. v points to a wire model, to a union, or to a list, map or
// [Opt] of those.
//
// The value shares no memory with data.
func Unmarshal(data []byte, v any) error {
	target := reflect.ValueOf(v)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("codec: Unmarshal needs a pointer to write through, not %T", v)
	}
	p, err := planOf(target.Type().Elem())
	if err != nil {
		return err
	}
	if !utf8.Valid(data) {
		return ErrInvalidUTF8
	}
	value, err := decodeRoot(p, data)
	if err == nil {
		target.Elem().Set(value)
	}
	return err
}

// UnmarshalJSON is [Unmarshal] with the convention of [json.Unmarshaler]: a
// null that the type does not admit changes nothing.
func UnmarshalJSON(data []byte, v any) error {
	err := Unmarshal(data, v)
	if kind, ok := errors.AsType[*KindError](err); ok && kind.Got == jx.Null.String() {
		return nil
	}
	return err
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Marshal returns the JSON of a value that [Unmarshal] could have written.
// Const members come first, then the other fields, then unknown members by name.
func Marshal(v any) (data []byte, err error) {
	value := reflect.ValueOf(v)
	if !value.IsValid() {
		return []byte("null"), nil
	}
	p, err := planOf(value.Type())
	if err != nil {
		return nil, err
	}
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	defer catch(&err)
	*e = encoder{out: jx.Writer{Buf: e.out.Buf[:0]}}
	e.value(p, addressOf(value), new(Extra))
	if !utf8.Valid(e.out.Buf) {
		return nil, ErrInvalidUTF8
	}
	return bytes.Clone(e.out.Buf), nil
}

// failure ends a recursive walk through panic, as encoding/json's encoder
// does. It never leaves this package.
type failure struct{ err error }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		panic(r)
	}
}

// malformed explains JSON that jx refused. jx wraps its error once for each
// level of nesting, so the short form comes from encoding/json.
func malformed(data []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return fmt.Errorf("codec: malformed JSON at byte %d: %w", syntax.Offset, syntax)
	}
	return errors.New("codec: malformed JSON")
}
