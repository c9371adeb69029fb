package load

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// formatVersion is the newest format_version of a table that Load reads.
const formatVersion = 1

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
	for name := range member[object](root.(object), "$defs") {
		schemas[name] = compiler.MustCompile(location + "#/$defs/" + name)
	}
	return schemas
})

// validateTable checks a table against its definition in tables.schema.json,
// and against the rules that a schema would report less clearly.
func validateTable(file, definition string, table object) (faults Faults) {
	written := member[json.Number](table, "format_version")
	if version, _ := written.Float64(); version > formatVersion {
		// What else looks wrong may be right in that format.
		faults.Addf(file, "/format_version", "format_version %s is newer than %d, the newest that this dfogen reads: upgrade dfogen", written, formatVersion)
		return faults
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](tableSchemas()[definition].Validate(table)); ok {
		addCauses(&faults, file, invalid.DetailedOutput())
	}
	if _, hasRows := rowMembers[file]; !hasRows {
		return faults
	}
	first := map[string]string{}
	for i, item := range member[[]any](table, "codes") {
		row, _ := item.(object)
		at := "/codes/" + strconv.Itoa(i)
		if code, ok := row["code"].(string); ok && first[code] != "" {
			faults.Addf(file, at+"/code", "duplicate code %q: the first is at %s", code, first[code])
		} else if ok {
			first[code] = at
		}
	}
	return faults
}

// addCauses records the leaves of a validation error.
func addCauses(faults *Faults, file string, unit *jsonschema.OutputUnit) {
	if len(unit.Errors) == 0 {
		faults.Addf(file, unit.InstanceLocation, "%s", unit.Error)
	}
	for i := range unit.Errors {
		addCauses(faults, file, &unit.Errors[i])
	}
}

// sharedCodes reports each code that two tables list: it would have two meanings.
func sharedCodes(facts map[string]map[string]any) (faults Faults) {
	tables := map[string]string{}
	for _, file := range slices.Sorted(maps.Keys(rowMembers)) {
		for _, item := range member[[]any](facts[file], "codes") {
			row, _ := item.(object)
			code := member[string](row, "code")
			if first := tables[code]; first != "" && first != file && code != "" {
				faults.Addf(file, "/codes", "duplicate code %q: %s lists it too", code, first)
			}
			tables[code] = file
		}
	}
	return faults
}
