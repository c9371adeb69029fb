package shape

import (
	"encoding/json"
	"reflect"
	"strings"
)

// Decode fills *v from JSON that has passed its check. A value of another type is left out.
//
// It differs from [json.Unmarshal] where JSON Schema does: a property's name must
// match a field's tag in case too, and an integer may be written as 1.0.
func Decode(data []byte, v any) {
	target := reflect.ValueOf(v).Elem()
	_, custom := v.(json.Unmarshaler)
	switch kind := target.Kind(); {
	case kind == reflect.Struct && !custom:
		var properties map[string]json.RawMessage
		_ = json.Unmarshal(data, &properties)
		for i := range target.NumField() {
			name, _, _ := strings.Cut(target.Type().Field(i).Tag.Get("json"), ",")
			if property, ok := properties[name]; ok {
				Decode(property, target.Field(i).Addr().Interface())
			}
		}
	case kind == reflect.Slice && !custom:
		var items []json.RawMessage
		_ = json.Unmarshal(data, &items)
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			Decode(item, target.Index(i).Addr().Interface())
		}
	case kind == reflect.Int64:
		var n float64
		_ = json.Unmarshal(data, &n)
		target.SetInt(int64(n))
	default:
		_ = json.Unmarshal(data, v)
	}
}
