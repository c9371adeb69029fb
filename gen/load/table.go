package load

import (
	"bytes"
	_ "embed" // for the tables' schema
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// formatVersion is the newest format_version of a table that Load reads.
const formatVersion = 1

// ActionClasses gives every action that this dfogen knows, with the class
// of the error that a refusal with that action raises.
var ActionClasses = map[string]string{
	"ask_data_question":   "IncompleteAnswerError",
	"check_id":            "NotFoundError",
	"choose":              "IncompleteAnswerError",
	"fix_request":         "InvalidRequestError",
	"log_in":              "AuthenticationError",
	"report":              "ServerError",
	"request_scope":       "PermissionDeniedError",
	"stop":                "PermissionDeniedError",
	"take_newest_version": "VersionUnavailableError",
	"upgrade":             "ContractError",
	"wait":                "RateLimitError",
	"wait_for_reset":      "QuotaExceededError",
}

// GapKinds lists every gap kind that this dfogen knows.
var GapKinds = []string{"choice", "no_data", "not_understood", "timed_out", "unsupported"}

// codeColumns gives the members of each code table's rows that are facts.
var codeColumns = map[string][]string{
	ActionsFile:      {"code", "action", "gap_kind"},
	ClientCodesFile:  {"code", "class", "retryable"},
	ProxyCodesFile:   {"code", "status"},
	WarningCodesFile: {"code", "class"},
}

// readTable checks a file other than the document, and prunes it to its facts.
func (f *file) readTable(table *node) {
	if version := get(table, "format_version"); numberOf(version) > formatVersion {
		// What else looks wrong may be right in that format.
		f.faultf("/format_version", "format_version %s is newer than %d, the newest that this dfogen reads: upgrade dfogen", version.Value, formatVersion)
		return
	}
	if codeColumns[f.name] != nil {
		f.rows = slices.Clone(items(get(table, "codes")))
	}
	vectors := items(take(table, "vectors")) // They are most of a rule file, and the schema says nothing of them.
	if f.validate(table); f.faults != nil {
		return
	}
	switch {
	case isRule(f.name):
		f.rule = readRule(stem(f.name), table, vectors)
	case f.name == SourceFile:
		keep(table, "repository", "commit")
	case f.name == StrictFieldsFile:
		keep(table, "required", "enums")
		for _, entry := range items(get(table, "required")) {
			keep(entry, "pointer")
		}
		for _, entry := range items(get(table, "enums")) {
			keep(entry, "pointer", "values")
		}
	default:
		keep(table, "codes")
		f.readCodes(items(get(table, "codes")))
	}
	put(table, "format_version", scalarNode(numberTag, strconv.Itoa(formatVersion)))
	f.facts = raw(table)
}

// readCodes sorts the rows of a code table, reads them, and prunes them to their facts.
func (f *file) readCodes(rows []*node) {
	slices.SortFunc(rows, func(a, b *node) int { return strings.Compare(get(a, "code").Value, get(b, "code").Value) })
	for _, row := range rows {
		read := CodeRow{Code: get(row, "code").Value, Condition: textOf(get(row, "condition"))}
		keep(row, codeColumns[f.name]...)
		read.Action, read.GapKind, read.Class = textOf(get(row, "action")), textOf(get(row, "gap_kind")), textOf(get(row, "class"))
		if status := get(row, "status"); status != nil {
			read.Status = int(numberOf(status))
			status.Value = strconv.Itoa(read.Status) // 429.0 is an integer too
		}
		if retryable := get(row, "retryable"); has(retryable, booleanTag) {
			read.Retryable = new(isTrue(retryable))
		}
		f.codes = append(f.codes, read)
	}
}

// keep removes all but the named members of an object.
func keep(object *node, names ...string) {
	remove(object, func(name string) bool { return !slices.Contains(names, name) })
}

// numberOf returns the value of a number, and 0 for any other node and for nil.
func numberOf(n *node) (value float64) {
	if has(n, numberTag) {
		value, _ = strconv.ParseFloat(n.Value, 64) // out of range, it is infinite
	}
	return value
}

// stem returns the name of a file without its folder and its extension.
func stem(file string) string { return strings.TrimSuffix(path.Base(file), ".json") }

//go:embed tables.schema.json
var tablesSchema []byte

// tableSchemas holds the definitions of tables.schema.json by name.
var tableSchemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	const location = "contract:///tables.schema.json"
	compiler := jsonschema.NewCompiler()
	root, err := jsonschema.UnmarshalJSON(bytes.NewReader(tablesSchema))
	if err := errors.Join(err, compiler.AddResource(location, root)); err != nil {
		panic(err)
	}
	schemas := map[string]*jsonschema.Schema{}
	for name := range root.(map[string]any)["$defs"].(map[string]any) {
		schemas[name] = compiler.MustCompile(location + "#/$defs/" + name)
	}
	return schemas
})

// validate checks a table against its definition in tables.schema.json.
func (f *file) validate(table *node) {
	definition := stem(f.name)
	if isRule(f.name) {
		definition = "rule"
	}
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(raw(table))) // the loader wrote it
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](tableSchemas()[definition].Validate(value)); ok {
		f.addCauses(*invalid.DetailedOutput())
	}
}

// addCauses records the leaves of a validation error.
func (f *file) addCauses(unit jsonschema.OutputUnit) {
	if len(unit.Errors) == 0 {
		f.faultf(unit.InstanceLocation, "%s", unit.Error)
	}
	for _, cause := range unit.Errors {
		f.addCauses(cause)
	}
}

// repeatedCodes reports each code that two rows have, in one table or in two: it would have two meanings.
func repeatedCodes(files []*file) (faults Faults) {
	type place struct{ file, pointer string }
	places := map[string]place{}
	for _, f := range files {
		for i, row := range f.rows {
			code, here := textOf(get(row, "code")), place{f.name, "/codes/" + strconv.Itoa(i)}
			first, repeated := places[code]
			switch {
			case code == "": // validation reports it
			case first.file == f.name:
				faults.Addf(f.name, here.pointer+"/code", "duplicate code %q: the first is at %s", code, first.pointer)
			case repeated:
				faults.Addf(f.name, "/codes", "duplicate code %q: %s lists it too", code, first.file)
				fallthrough
			default:
				places[code] = here
			}
		}
	}
	return faults
}

// unknownActions locates the actions and gap kinds in the rows of actions.json that this dfogen does not know.
func unknownActions(rows []*node) (faults Faults) {
	for name, known := range map[string][]string{"action": slices.Sorted(maps.Keys(ActionClasses)), "gap_kind": GapKinds} {
		for i, row := range rows {
			if value := get(row, name); value != nil && !slices.Contains(known, value.Value) {
				faults.Addf(ActionsFile, "/codes/"+strconv.Itoa(i)+"/"+name, "unknown %s %q: this dfogen knows %s. Upgrade dfogen",
					strings.ReplaceAll(name, "_", " "), value.Value, strings.Join(known, ", "))
			}
		}
	}
	return faults.Sorted()
}
