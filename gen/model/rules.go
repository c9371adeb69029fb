package model

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/naming"
)

// Constant is one constant of a rule file.
type Constant struct {
	Name      string
	Rule, Key string
	Value     Value
}

// Value is JSON as a Go literal. What has no one Go type is Raw, with its JSON as Text.
type Value struct {
	Type  Type
	Text  string   // of a scalar, as in a [Literal]
	Keys  []string // of a Map, sorted
	Items []Value  // of a List or a Map
}

func buildRules(c *load.Contract) []Constant {
	scope := naming.NewScope()
	var all []Constant
	for _, rule := range c.Rules {
		for _, key := range sortedKeys(rule.Constants) {
			// reading-order and reading_columns give ReadingOrderColumns.
			news := slices.DeleteFunc(naming.Words(key), func(w string) bool { return slices.Contains(naming.Words(rule.Name), w) })
			name := scope.Claim(naming.Exported(rule.Name+" "+strings.Join(news, " ")), naming.Exported(rule.Name+" "+key))
			all = append(all, Constant{Name: name, Rule: rule.Name, Key: key, Value: valueOf(rule.Constants[key])})
		}
	}
	return all
}

func valueOf(raw json.RawMessage) Value {
	open := Value{Text: string(raw)}
	var (
		items   []json.RawMessage
		members map[string]json.RawMessage
		v       Value
	)
	switch kind, isScalar := scalarKinds[jsonType(raw)]; {
	case isScalar:
		if l, ok := literal(raw, kind); ok {
			return Value{Type: Type{Kind: kind}, Text: l.Text}
		}
		return open
	case json.Unmarshal(raw, &items) == nil:
		v.Type.Kind = List
	case json.Unmarshal(raw, &members) == nil:
		v.Type.Kind, v.Keys = Map, sortedKeys(members)
		for _, key := range v.Keys {
			items = append(items, members[key])
		}
	}
	for _, item := range items {
		v.Items = append(v.Items, valueOf(item))
	}
	if slices.ContainsFunc(v.Items, func(item Value) bool { return item.Type.Kind == Float }) {
		for i, item := range v.Items {
			if item.Type.Kind == Int { // as in [0.5, 1]
				v.Items[i].Type.Kind = Float
			}
		}
	}
	switch {
	case string(raw) == "null":
		return open
	case len(v.Items) == 0:
		v.Type.Elem = &Type{Kind: String} // as every list that the rules have today
	case slices.ContainsFunc(v.Items, func(item Value) bool { return item.Type.String() != v.Items[0].Type.String() }):
		return open
	default:
		v.Type.Elem = &v.Items[0].Type
	}
	return v
}
