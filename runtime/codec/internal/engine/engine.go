// Package engine decodes and encodes models by reflection. Package codec states
// its rules and is its public face.
//
// Each Go type is turned into a plan on first use. Decoding and encoding then
// reach fields by offset, through the typed functions of memory.go, which is
// the only file that imports unsafe.
//
// The decoder reads the JSON once, straight into the fields, and notes in a
// struct's [Extra] whatever they cannot hold. Only a union that no discriminator
// settles reads its value twice: it outlines the value (reader.go), and judges
// each variant against that outline (judge.go).
package engine

import (
	"encoding/json"
	"errors"
	"fmt"
)

// MaxDepth is the deepest nesting of objects and arrays that jx and encoding/json read.
const MaxDepth = 10000

// Package codec exports and explains these errors.
var (
	ErrInvalidUTF8 = errors.New("codec: invalid UTF-8")
	ErrTooLarge    = errors.New("codec: the JSON would take too much memory for its size")
)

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
