package model

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// Constant is one constant of a rule.
type Constant struct {
	Name      string
	Rule, Key string
	JSON      json.RawMessage // compact, with sorted keys
	Value     Value

	// Meaning completes the sentence "The value is ...". Only the
	// [load.RuleFacts], which come from a rule's vectors, have one.
	Meaning string
}

// Value is a JSON value as a Go literal. A value that fits no single Go type has the kind Raw, and its JSON as Text.
type Value struct {
	Type  Type
	Text  string   // of a scalar, as in a [Literal]
	Keys  []string // of a Map, sorted
	Items []Value  // of a List or a Map
}

// buildRules returns the constants by rule and key. A contract that has rules
// gets each of the [load.RuleFacts], with its default where the contract lacks it.
func buildRules(c *load.Contract) []Constant {
	if len(c.Rules) == 0 {
		return nil
	}
	byID := map[[2]string]Constant{}
	for _, fact := range load.RuleFacts {
		byID[[2]string{fact.Rule, fact.Key}] = Constant{JSON: json.RawMessage(fact.Default), Meaning: fact.Meaning}
	}
	for _, rule := range c.Rules {
		for key, value := range rule.Constants {
			id := [2]string{rule.Name, key}
			byID[id] = Constant{JSON: value, Meaning: byID[id].Meaning}
		}
	}
	scope := newScope()
	var all []Constant
	for _, id := range slices.SortedFunc(maps.Keys(byID), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		k := byID[id]
		k.Rule, k.Key, k.Value = id[0], id[1], valueOf(k.JSON)
		// The name does not repeat the rule's words: reading-order and reading_columns give ReadingOrderColumns.
		ownWords := slices.DeleteFunc(Words(k.Key), func(w string) bool { return slices.Contains(Words(k.Rule), w) })
		k.Name = scope.claim(exportedName(k.Rule+" "+strings.Join(ownWords, " ")), exportedName(k.Rule+" "+k.Key))
		all = append(all, k)
	}
	return all
}

// valueOf gives a JSON value the one Go type that fits all of it.
func valueOf(raw json.RawMessage) Value {
	kind := scalarKinds[jsonType(raw)]
	if l, ok := literal(raw, kind); ok {
		return Value{Type: Type{Kind: kind}, Text: l.Text}
	}
	var items []json.RawMessage
	var members map[string]json.RawMessage
	container, elem := List, Type{Kind: String} // of an empty one, since the rules list only text
	if json.Unmarshal(raw, &members) == nil && members != nil {
		container = Map
	} else if json.Unmarshal(raw, &items) != nil || items == nil {
		return Value{Text: string(raw)}
	}
	v := Value{Keys: sortedKeys(members)}
	for _, key := range v.Keys {
		items = append(items, members[key])
	}
	for i, text := range items {
		item := valueOf(text)
		switch {
		case i == 0, elem.Kind == Int && item.Type.Kind == Float:
			elem = item.Type
		case elem.Kind == Float && item.Type.Kind == Int: // as in [0.5, 1]
		case elem.String() != item.Type.String():
			return Value{Text: string(raw)}
		}
		v.Items = append(v.Items, item)
	}
	v.Type = elem.in(container)
	return v
}
