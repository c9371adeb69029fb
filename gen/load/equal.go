package load

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// Same reports whether two schemas, and all the schemas in them, have the same fields.
// Either may be nil. It is several times as fast as reflect.DeepEqual.
func (s *Schema) Same(other *Schema) bool { return equal(s, other, map[[2]*Schema]bool{}) }

func equal(a, b *Schema, seen map[[2]*Schema]bool) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	// The target of a reference can be reached by many ways, and round a circle.
	if seen[[2]*Schema{a, b}] {
		return true
	}
	seen[[2]*Schema{a, b}] = true
	same := func(x, y *Schema) bool { return equal(x, y, seen) }
	sameJSON := func(x, y json.RawMessage) bool { return bytes.Equal(x, y) }
	return a.Pointer == b.Pointer && a.Never == b.Never && a.Ref == b.Ref && a.Format == b.Format && a.Description == b.Description &&
		a.Conditions == b.Conditions && a.ContentEncoding == b.ContentEncoding &&
		a.Deprecated == b.Deprecated && a.ReadOnly == b.ReadOnly && a.WriteOnly == b.WriteOnly &&
		slices.Equal(a.Types, b.Types) && slices.Equal(a.Required, b.Required) && slices.Equal(a.Unsupported, b.Unsupported) &&
		sameJSON(a.Const, b.Const) && sameJSON(a.Default, b.Default) &&
		slices.EqualFunc(a.Enum, b.Enum, sameJSON) && maps.EqualFunc(a.Constraints, b.Constraints, sameJSON) &&
		(a.Discriminator == b.Discriminator || reflect.DeepEqual(a.Discriminator, b.Discriminator)) &&
		same(a.Additional, b.Additional) && same(a.PropertyNames, b.PropertyNames) && same(a.Items, b.Items) &&
		maps.EqualFunc(a.Properties, b.Properties, same) && maps.EqualFunc(a.PatternProperties, b.PatternProperties, same) &&
		slices.EqualFunc(a.PrefixItems, b.PrefixItems, same) &&
		slices.EqualFunc(a.AllOf, b.AllOf, same) && slices.EqualFunc(a.AnyOf, b.AnyOf, same) && slices.EqualFunc(a.OneOf, b.OneOf, same)
}
