package rest

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/internal/engine"
)

// Style says how a parameter differs from OpenAPI's default for its location. Styles combine.
type Style uint16

// The styles, each with what it makes of the list [1, 2] or the object {"x": 1} named a.
const (
	Required   Style = 1 << iota // an empty value is refused
	Commas                       // a=1,2 in a query or a cookie
	Spaces                       // a=1%202 in a query
	Pipes                        // a=1|2 in a query
	DeepObject                   // a[x]=1 in a query
	Reserved                     // a query value keeps those reserved characters that cannot end it
	Label                        // .1,2 in a path
	Matrix                       // ;a=1,2 in a path
	Exploded                     // x=1 in place of x,1 in a path or a header
	AsJSON                       // a={"x":1}
)

func combine(styles []Style) (all Style) {
	for _, s := range styles {
		all |= s
	}
	return all
}

func (s Style) has(other Style) bool { return s&other != 0 }

// encode returns a value's JSON as a request has it, or nil for one that is absent or null.
func encode(value any) (json.RawMessage, error) {
	if v := reflect.ValueOf(value); (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() {
		return nil, nil
	}
	raw, err := engine.MarshalRequest(value)
	if string(raw) == "null" {
		return nil, nil
	}
	return raw, err
}

// A field is one scalar of a parameter, as text.
type field struct {
	name, text string
	property   bool // name is a property's, and not the parameter's
}

// flatten returns the scalars of a parameter. Each item of a list repeats the
// list's name, and null is left out. An object that lies deeper than the style
// can spell is one scalar, its JSON.
func flatten(f field, raw json.RawMessage, style Style) (all []field) {
	var (
		items      []json.RawMessage
		properties map[string]json.RawMessage
	)
	switch {
	case len(raw) == 0 || string(raw) == "null":
	case style.has(AsJSON):
		f.text = string(raw)
		all = append(all, f)
	case raw[0] == '[' && codec.Unmarshal(raw, &items) == nil:
		for _, item := range items {
			itemStyle := AsJSON
			if bytes.HasPrefix(item, []byte(`"`)) {
				itemStyle = style
			}
			all = append(all, flatten(f, item, itemStyle)...)
		}
	case raw[0] == '{' && (!f.property || style.has(DeepObject)) && codec.Unmarshal(raw, &properties) == nil:
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			inner := field{name: name, property: true}
			if style.has(DeepObject) {
				inner.name = f.name + "[" + name + "]"
			}
			all = append(all, flatten(inner, properties[name], style)...)
		}
	default:
		if codec.Unmarshal(raw, &f.text) != nil {
			f.text = string(raw)
		}
		all = append(all, f)
	}
	return all
}

func isObject(fields []field) bool { return len(fields) > 0 && fields[0].property }

// join writes escaped fields with a separator between them, and assign after the name of a property.
func join(fields []field, escape func(string) string, separator, assign string) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		if texts[i] = escape(f.text); f.property {
			texts[i] = escape(f.name) + assign + texts[i]
		}
	}
	return strings.Join(texts, separator)
}

// keepReserved undoes the escaping of the reserved characters that have no meaning of their own in a query.
var keepReserved = strings.NewReplacer(
	"%21", "!", "%24", "$", "%27", "'", "%28", "(", "%29", ")", "%2A", "*", "%2C", ",", "%2F", "/", "%3A", ":", "%3F", "?", "%40", "@")

// spellQuery returns the escaped name=value pairs of a query parameter.
func spellQuery(name string, fields []field, style Style) (pairs []string) {
	escape := url.QueryEscape
	if style.has(Reserved) {
		escape = func(text string) string { return keepReserved.Replace(url.QueryEscape(text)) }
	}
	if separator, ok := separators[style&(Commas|Spaces|Pipes)]; ok && fields != nil {
		return []string{url.QueryEscape(name) + "=" + join(fields, escape, separator, separator)}
	}
	for _, f := range fields {
		pairs = append(pairs, url.QueryEscape(f.name)+"="+escape(f.text))
	}
	return pairs
}

var separators = map[Style]string{Commas: ",", Spaces: "%20", Pipes: "|"}

// spellPath returns the escaped text of a path parameter.
func spellPath(name string, fields []field, style Style) string {
	prefix, separator, assign := "", ",", ","
	switch {
	case style.has(Label):
		prefix = "."
	case style.has(Matrix) && style.has(Exploded) && isObject(fields):
		prefix = ";"
	case style.has(Matrix):
		prefix = ";" + url.PathEscape(name) + "="
	}
	if style.has(Exploded) {
		if assign = "="; prefix != "" {
			separator = prefix
		}
	}
	escape := url.PathEscape
	if separator == "." && len(fields) > 1 {
		escape = func(text string) string { return strings.ReplaceAll(url.PathEscape(text), ".", "%2E") }
	}
	return prefix + join(fields, escape, separator, assign)
}
