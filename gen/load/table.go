package load

import (
	"bytes"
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
func (c *Contract) readTable(file string, written json.RawMessage) (object, Faults) {
	var table object
	decode(written, &table)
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
		facts = object{"required": pickEach(table["required"], "pointer"), "enums": pickEach(table["enums"], "pointer", "values")}
		decode(compact(facts), &c.Strict)
	default:
		facts = object{"codes": c.readCodes(file, member[[]any](table, "codes"))}
	}
	facts["format_version"] = formatVersion
	return facts, nil
}

// readCodes fills in the rows of a code table, and returns their facts.
func (c *Contract) readCodes(file string, written []any) []any {
	rows := pickEach(written, append(rowMembers[file], "condition")...)
	slices.SortFunc(rows, func(a, b any) int {
		return cmp.Compare(member[string](a.(object), "code"), member[string](b.(object), "code"))
	})
	switch file {
	case ActionsFile:
		decode(compact(rows), &c.Actions)
		c.Unknown = unknownActions(written)
	case ClientCodesFile:
		decode(compact(rows), &c.ClientCodes)
		for i, row := range rows {
			if retryable, ok := row.(object)["retryable"].(bool); ok {
				c.ClientCodes[i].Retryable = &retryable
			}
		}
	case ProxyCodesFile:
		for _, row := range rows {
			row.(object)["status"], _ = member[json.Number](row.(object), "status").Float64() // 429.0 is an integer too
		}
		decode(compact(rows), &c.ProxyCodes)
	case WarningCodesFile:
		decode(compact(rows), &c.WarningCodes)
	}
	return pickEach(rows, rowMembers[file]...)
}

// pickEach is [pick] for each object of a list.
func pickEach(list any, names ...string) []any {
	picked := []any{}
	for _, item := range list.([]any) {
		picked = append(picked, pick(item.(object), names...))
	}
	return picked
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

// decode reads JSON that has been checked to fit into. Its numbers keep their text.
func decode(checked json.RawMessage, into any) {
	decoder := json.NewDecoder(bytes.NewReader(checked))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		panic(err)
	}
}

// member returns a JSON member, or the zero value when it is absent or of another type.
func member[T any](o object, name string) T {
	value, _ := o[name].(T)
	return value
}
