package model

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

var scalarKinds = map[string]Kind{"string": String, "integer": Int, "number": Float, "boolean": Bool}

func jsonType(value json.RawMessage) string {
	switch value[0] {
	case '"':
		return "string"
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if _, whole := literal(value, Int); whole {
		return "integer"
	}
	return "number"
}

// literal reads a JSON value as a Go constant of the given kind.
func literal(value json.RawMessage, kind Kind) (Literal, bool) {
	text := string(value)
	if kind == String {
		err := json.Unmarshal(value, &text)
		return Literal{String, text}, err == nil && value[0] == '"'
	}
	if kind == Bool {
		return Literal{Bool, text}, text == "true" || text == "false"
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && kind == Int {
		return Literal{Int, strconv.FormatInt(n, 10)}, true
	}
	f, err := strconv.ParseFloat(text, 64)
	if f == 0 {
		f = 0 // Go has no constant for minus zero
	}
	if kind == Int {
		return Literal{Int, strconv.FormatFloat(f, 'f', 0, 64)}, err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53
	}
	return Literal{Float, strconv.FormatFloat(f, 'g', -1, 64)}, err == nil && kind == Float
}

// literals returns the listed values of one kind, each once.
func literals(s *load.Schema, kind Kind) (all []Literal) {
	seen := map[Literal]bool{}
	for _, value := range listed(s) {
		if l, ok := literal(value, kind); ok && !seen[l] {
			seen[l] = true
			all = append(all, l)
		}
	}
	return all
}

// scalar returns an enum for a schema that lists its values, and else the plain type.
func (b *builder) scalar(s *load.Schema, at site) Type {
	kind := scalarKinds[typeOf(s)]
	if values := literals(s, kind); len(values) > 0 && kind != Bool {
		d := b.declare(s, Enum, at)
		d.Underlying = Type{Kind: kind}
		for _, l := range values {
			d.Values = append(d.Values, EnumValue{Literal: l})
		}
		return named(d)
	}
	switch {
	case kind == String && s.Format == "date":
		kind = Date
	case kind == String && s.Format == "date-time":
		kind = DateTime
	}
	return Type{Kind: kind}
}

// nameEnumValues names the constants. It runs once every type has its name, so that no constant takes a type's.
func (b *builder) nameEnumValues() {
	for _, d := range b.Decls {
		if d.Form != Enum {
			continue
		}
		d.ValuesFunc = b.scope.claim(d.Name+"Values", d.Name+"AllValues")
		var texts []string
		signed := map[string]bool{} // what stands before a plus sign, such as "UTC" in "UTC+1"
		for _, v := range d.Values {
			texts = append(texts, v.Text)
			if before, _, found := strings.Cut(v.Text, "+"); found {
				signed[before] = true
			}
		}
		ids := b.scope.claimAll(texts, func(text string) []string {
			if d.Underlying.Kind == Float {
				text = strings.NewReplacer(".", " point ", "-", " minus ").Replace(text)
			}
			name := d.Name + nameSuffix(spellSigns(text, signed))
			return []string{name, name + "Value"}
		})
		for i, v := range d.Values {
			d.Values[i].Name = ids[v.Text]
		}
	}
}

// spellSigns turns a value's first hyphen into a word if it is a minus sign: at
// the start, as in "-depth", after the name of a time standard, or where
// another value has a plus. Any other, as in "utf-8", only separates two words.
func spellSigns(value string, signed map[string]bool) string {
	before, after, found := strings.Cut(value, "-")
	isOffset := after != "" && '0' <= after[0] && after[0] <= '9' && (strings.HasSuffix(before, "UTC") || strings.HasSuffix(before, "GMT"))
	if !found || strings.HasPrefix(after, "-") || before != "" && !signed[before] && !isOffset {
		return value
	}
	if strings.ToUpper(value) == value {
		return before + " MINUS " + after // so that the value still reads as one in capitals
	}
	return before + " minus " + after
}
