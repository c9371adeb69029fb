package load_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
)

func TestEqualSeesEveryField(t *testing.T) {
	for field := range reflect.TypeFor[load.Schema]().Fields() {
		filled := func() *load.Schema {
			s := new(load.Schema)
			switch v := reflect.ValueOf(s).Elem().FieldByIndex(field.Index); v.Kind() {
			case reflect.Bool:
				v.SetBool(true)
			case reflect.String:
				v.SetString("x")
			case reflect.Slice:
				v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			case reflect.Map:
				v.Set(reflect.MakeMap(v.Type()))
				v.SetMapIndex(reflect.ValueOf("x"), reflect.Zero(v.Type().Elem()))
			default:
				v.Set(reflect.New(v.Type().Elem()))
			}
			return s
		}
		if filled().Same(new(load.Schema)) || !filled().Same(filled()) {
			t.Errorf("Same is wrong about %s", field.Name)
		}
	}
}

func TestEqualEndsOnASchemaThatContainsItself(t *testing.T) {
	circle := func(format string) *load.Schema {
		s := &load.Schema{Pointer: "/a"}
		s.Items = &load.Schema{Pointer: "/a/items", Items: s, AnyOf: []*load.Schema{{Format: format}}}
		return s
	}
	if !circle("date").Same(circle("date")) || circle("date").Same(circle("time")) {
		t.Error("the wrong result")
	}
}

// Each level doubles the ways to the innermost schema.
func TestEqualVisitsASharedSchemaOnce(t *testing.T) {
	chain := func() (s *load.Schema) {
		for depth := 60; depth > 0; depth-- {
			s = &load.Schema{Pointer: strings.Repeat("/items", depth), Items: s, Additional: s}
		}
		return s
	}
	if !chain().Same(chain()) {
		t.Error("the wrong result")
	}
}
