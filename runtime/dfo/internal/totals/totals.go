// Package totals holds the rule for one entry of party_totals_left_out, which
// manifests and saved files share.
package totals

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec"
)

// object is a JSON object whose values have not been read.
type object = map[string]json.RawMessage

// read decodes one level of JSON, within the codec's limit on memory. It returns zero for JSON of another type.
func read[T object | []json.RawMessage](data json.RawMessage) (value T) {
	_ = codec.Unmarshal(data, &value)
	return value
}

// Valid reports whether a client may read the entry. It ignores properties that the rule does not name.
func Valid(entry json.RawMessage) bool {
	e := read[object](entry)
	var role, provenance string
	_, named := names(e["entities"])
	return json.Unmarshal(e["role"], &role) == nil && role != "" && named &&
		(e["provenance"] == nil || json.Unmarshal(e["provenance"], &provenance) == nil) &&
		(e["kept_in"] == nil || validKeptIn(e["kept_in"]))
}

// names reads a list of strings, none of them empty.
func names(data json.RawMessage) (list []string, ok bool) {
	err := json.Unmarshal(data, &list)
	return list, err == nil && list != nil && !slices.Contains(list, "")
}

// validKeptIn wants one or more series in ascending order, each with its periods in ascending order.
func validKeptIn(data json.RawMessage) bool {
	var order [][]string
	for _, item := range read[[]json.RawMessage](data) {
		kept := read[object](item)
		series, isSeries := sortKey(read[object](kept["series"]))
		periods, named := names(kept["time_periods"])
		if len(kept) != 2 || !isSeries || !named || !ascending(periods, strings.Compare) {
			return false
		}
		order = append(order, series)
	}
	return ascending(order, slices.Compare)
}

// ascending reports whether there are items, and each is greater than the one before.
func ascending[T any](items []T, compare func(a, b T) int) bool {
	for i := 1; i < len(items); i++ {
		if compare(items[i-1], items[i]) >= 0 {
			return false
		}
	}
	return len(items) > 0
}

// maxCellBytes is far above the size of a unit, the largest cell. Reading one can take sixty times its size in memory.
const maxCellBytes = 64 << 10

// sortKey returns what a series is sorted by: each column's name and its cell, in the order of
// the names. A cell begins with its rank, as null sorts first, then strings, then objects.
func sortKey(series object) (key []string, ok bool) {
	for _, column := range slices.Sorted(maps.Keys(series)) {
		var value any
		if len(series[column]) > maxCellBytes || json.Unmarshal(series[column], &value) != nil {
			return nil, false
		}
		switch v := value.(type) {
		case nil:
			key = append(key, column, "0")
		case string:
			key = append(key, column, "1"+v)
		case map[string]any:
			// Sorted keys, shortest numbers and no needless escapes are the canonical form of RFC 8785.
			var canonical strings.Builder
			encoder := json.NewEncoder(&canonical)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(v) // What was decoded always encodes.
			key = append(key, column, "2"+canonical.String())
		default:
			return nil, false
		}
	}
	return key, series != nil
}
