// Package totals holds the rule for one entry of party_totals_left_out, which
// manifests and saved files share.
package totals

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Valid reports whether a client may read the entry. It ignores properties that the rule does not name.
func Valid(entry json.RawMessage) bool {
	var e map[string]any
	if json.Unmarshal(entry, &e) != nil {
		return false
	}
	role, _ := e["role"].(string)
	_, named := names(e["entities"])
	_, sourced := e["provenance"].(string)
	kept, keeps := e["kept_in"]
	return role != "" && named && (sourced || e["provenance"] == nil) && (!keeps || validKeptIn(kept))
}

// names reads a list of strings, none of them empty.
func names(value any) (list []string, ok bool) {
	items, ok := value.([]any)
	for _, item := range items {
		name, _ := item.(string)
		list = append(list, name)
	}
	return list, ok && !slices.Contains(list, "")
}

// validKeptIn wants one or more series in ascending order, each with its periods in ascending order.
func validKeptIn(value any) bool {
	items, _ := value.([]any)
	var order [][]cell
	for _, item := range items {
		kept, _ := item.(map[string]any)
		series, isSeries := cells(kept["series"])
		periods, named := names(kept["time_periods"])
		if len(kept) != 2 || !isSeries || !named || !ascending(periods, strings.Compare) {
			return false
		}
		order = append(order, series)
	}
	return ascending(order, func(a, b []cell) int { return slices.CompareFunc(a, b, cell.compare) })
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

// cell is a series' value in one column, in the form that it is sorted by.
type cell struct {
	column string
	rank   int // Null sorts first, then strings, then objects.
	text   string
}

func (a cell) compare(b cell) int {
	return cmp.Or(strings.Compare(a.column, b.column), cmp.Compare(a.rank, b.rank), strings.Compare(a.text, b.text))
}

// cells reads a series, in the order of its column names.
func cells(value any) (list []cell, ok bool) {
	series, ok := value.(map[string]any)
	for _, column := range slices.Sorted(maps.Keys(series)) {
		switch v := series[column].(type) {
		case nil:
			list = append(list, cell{column, 0, ""})
		case string:
			list = append(list, cell{column, 1, v})
		case map[string]any:
			// Sorted keys, shortest numbers and no needless escapes are the canonical form of RFC 8785.
			var canonical strings.Builder
			encoder := json.NewEncoder(&canonical)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(v) // What was decoded always encodes.
			list = append(list, cell{column, 2, canonical.String()})
		default:
			return nil, false
		}
	}
	return list, ok
}
