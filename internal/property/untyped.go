// Package property tests generated models on random values of their schemas,
// and on the bodies of recorded scenarios.
package property

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec"
)

// Untyped names something in a decoded value that no field holds: a member in
// an Extra, or an unknown variant. It returns "" if there is none.
func Untyped(v reflect.Value) (found string) {
	switch x := v.Interface().(type) {
	case codec.Extra:
		for name := range x.All() {
			return "member " + name + ". "
		}
		return ""
	case json.RawMessage:
		return ""
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return Untyped(v.Elem())
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			found += Untyped(item)
		}
	case reflect.Struct:
		switch name := v.Type().Name(); {
		case name == "Unknown":
			return "variant " + codec.Sprint(v.Interface()) + ". "
		case strings.HasPrefix(name, "Opt["):
			return Untyped(v.MethodByName("Value").Call(nil)[0])
		}
		for field, value := range v.Fields() {
			if field.IsExported() {
				found += Untyped(value)
			}
		}
	}
	return found
}
