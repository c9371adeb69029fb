package rest

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec"
)

// Style is how a list or an object is spelled in a parameter.
type Style string

// The styles of OpenAPI. A joined style is its separator.
const (
	Exploded   Style = ""     // a=1&a=2, and an object's members as parameters of their own
	Commas     Style = ","    // a=1,2
	Spaces     Style = " "    // a=1%202
	Pipes      Style = "|"    // a=1|2
	DeepObject Style = "deep" // a[x]=1
	AsJSON     Style = "json" // a={"x":1}
)

// encode returns a value's JSON, or nil for one that is absent or null.
func encode(value any) (json.RawMessage, error) {
	if v := reflect.ValueOf(value); (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() {
		return nil, nil
	}
	raw, err := codec.Marshal(value)
	if string(raw) == "null" {
		return nil, nil
	}
	return raw, err
}

type pair struct{ name, value string }

// spell returns a parameter as text: no pair when it is absent or null.
func spell(name string, value any, style Style) ([]pair, error) {
	raw, err := encode(value)
	if raw == nil {
		return nil, err
	}
	if style == AsJSON {
		return []pair{{name, string(raw)}}, nil
	}
	var (
		pairs   []pair
		joined  []string
		items   []json.RawMessage
		members map[string]json.RawMessage
	)
	switch {
	case raw[0] == '[' && codec.Unmarshal(raw, &items) == nil:
		for _, item := range items {
			pairs, joined = append(pairs, pair{name, scalar(item)}), append(joined, scalar(item))
		}
	case raw[0] == '{' && codec.Unmarshal(raw, &members) == nil:
		for _, key := range slices.Sorted(maps.Keys(members)) {
			p := pair{key, scalar(members[key])}
			joined = append(joined, p.name, p.value)
			if style == DeepObject {
				p.name = name + "[" + key + "]"
			}
			pairs = append(pairs, p)
		}
	default:
		return []pair{{name, scalar(raw)}}, nil
	}
	if style == Exploded || style == DeepObject {
		return pairs, nil
	}
	return []pair{{name, strings.Join(joined, string(style))}}, nil
}

// form spells an object as a URL-encoded form: a list once for each item, a
// nested object as JSON, and null not at all.
func form(object json.RawMessage) ([]byte, error) {
	var members map[string]json.RawMessage
	if err := codec.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	fields := url.Values{}
	for name, raw := range members {
		style := Exploded
		if raw[0] == '{' {
			style = AsJSON
		}
		pairs, _ := spell(name, raw, style) // what was decoded can be encoded
		for _, p := range pairs {
			fields.Add(p.name, p.value)
		}
	}
	return []byte(fields.Encode()), nil
}

// scalar returns a string's content, and any other value's JSON.
func scalar(raw json.RawMessage) string {
	var s string
	if codec.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}
