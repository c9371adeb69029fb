package load

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// rowMembers gives the members of each code table's rows that are facts.
var rowMembers = map[string][]string{
	ActionsFile:      {"code", "action", "gap_kind"},
	ClientCodesFile:  {"code", "class", "retryable"},
	ProxyCodesFile:   {"code", "status"},
	WarningCodesFile: {"code", "class"},
}

// readTable fills in what one file other than the document holds, and returns its facts.
func (c *Contract) readTable(file string, table object) (object, Faults) {
	name := strings.TrimSuffix(path.Base(file), ".json")
	definition, isRule := name, path.Dir(file) == RulesDir
	if isRule {
		definition = "rule"
	}
	if faults := validateTable(file, definition, table); len(faults) > 0 {
		return nil, faults
	}
	var facts object
	switch {
	case isRule:
		facts = c.readRule(name, table)
	case file == SourceFile:
		facts = pick(table, "repository", "commit")
	case file == StrictFieldsFile:
		facts = object{}
		c.Strict.Required, facts["required"] = strictEntries(table["required"], "pointer")
		c.Strict.Enums, facts["enums"] = strictEntries(table["enums"], "pointer", "values")
	default:
		facts = c.readCodes(file, member[[]any](table, "codes"))
	}
	facts["format_version"] = formatVersion
	return facts, nil
}

func strictEntries(list any, members ...string) (entries []StrictEntry, facts []any) {
	facts = []any{}
	for _, item := range list.([]any) {
		entry := pick(item.(object), members...)
		entries = append(entries, StrictEntry{Pointer: member[string](entry, "pointer"), Values: stringsOf(entry["values"])})
		facts = append(facts, entry)
	}
	return entries, facts
}

func (c *Contract) readCodes(file string, rows []any) object {
	if file == ActionsFile {
		c.Unknown = unknownActions(rows)
	}
	rows = slices.SortedFunc(slices.Values(rows), func(a, b any) int {
		return cmp.Compare(member[string](a.(object), "code"), member[string](b.(object), "code"))
	})
	facts := []any{}
	for _, item := range rows {
		row := pick(item.(object), rowMembers[file]...)
		code, class, condition := member[string](row, "code"), member[string](row, "class"), member[string](item.(object), "condition")
		switch file {
		case ActionsFile:
			c.Actions = append(c.Actions, ActionRow{Code: code, Action: member[string](row, "action"), GapKind: member[string](row, "gap_kind")})
		case ClientCodesFile:
			client := ClientRow{Code: code, Class: class, Condition: condition}
			if retryable, ok := row["retryable"].(bool); ok {
				client.Retryable = &retryable
			}
			c.ClientCodes = append(c.ClientCodes, client)
		case ProxyCodesFile:
			status, _ := member[json.Number](row, "status").Float64() // 429.0 is an integer too
			row["status"] = int(status)
			c.ProxyCodes = append(c.ProxyCodes, ProxyRow{Code: code, Status: int(status), Condition: condition})
		case WarningCodesFile:
			c.WarningCodes = append(c.WarningCodes, WarningRow{Code: code, Class: class, Condition: condition})
		}
		facts = append(facts, row)
	}
	return object{"codes": facts}
}

// pick returns those of the named members that an object has.
func pick(from object, names ...string) object {
	picked := object{}
	for _, name := range names {
		if value, ok := from[name]; ok {
			picked[name] = value
		}
	}
	return picked
}

// object is a JSON object of a table. Its values are objects, []any, strings, json.Numbers, bools and nil.
type object = map[string]any

// plain returns a node as such a value, which is what the JSON Schema validator reads.
func plain(n *node) any {
	switch n.Tag {
	case objectTag:
		all := object{}
		for name, value := range members(n) {
			all[name] = plain(value)
		}
		return all
	case arrayTag:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = plain(item)
		}
		return items
	case stringTag:
		return n.Value
	case numberTag:
		return json.Number(n.Value)
	case booleanTag:
		return isTrue(n)
	}
	return nil
}

// member returns a JSON member, or the zero value when it is absent or of another type.
func member[T any](o object, name string) T {
	value, _ := o[name].(T)
	return value
}

// stringsOf returns the strings of a list.
func stringsOf(list any) (texts []string) {
	items, _ := list.([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
