package drift

import (
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// pair is one thing as it was and as it is now.
type pair[T any] struct{ was, now T }

// match pairs the items that have an equal key, and returns the rest of each
// list. Each further key matches what the ones before it left over. An item
// whose key is empty matches none.
func match[T any](was, now []T, keys ...func(T) string) (kept []pair[T], removed, added []T) {
	for _, key := range keys {
		removed, added = nil, nil
		waiting, taken := map[string][]int{}, make([]bool, len(now))
		for i, item := range now {
			k := key(item)
			waiting[k] = append(waiting[k], i)
		}
		for _, item := range was {
			if k := key(item); k == "" || len(waiting[k]) == 0 {
				removed = append(removed, item)
			} else {
				i := waiting[k][0]
				kept, taken[i], waiting[k] = append(kept, pair[T]{item, now[i]}), true, waiting[k][1:]
			}
		}
		for i, item := range now {
			if !taken[i] {
				added = append(added, item)
			}
		}
		was, now = removed, added
	}
	return kept, removed, added
}

// align is [match] as one list: the pairs, then each removed item and each added item beside a zero value.
func align[T any](was, now []T, key func(T) string) []pair[T] {
	all, removed, added := match(was, now, key)
	for _, item := range removed {
		all = append(all, pair[T]{was: item})
	}
	for _, item := range added {
		all = append(all, pair[T]{now: item})
	}
	return all
}

func groupBy[T any](items []T, key func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}

// where returns the items that keep selects.
func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// without returns the items that are not among others.
func without[T comparable](items, others []T) []T {
	excluded := setOf(others)
	return where(items, func(item T) bool { return !excluded[item] })
}

// distinct returns the items sorted, and each once.
func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// itself is the key by which equal strings match, even empty ones.
func itself(s string) string { return "#" + s }

// keysOf returns the keys that any of the maps has, sorted.
func keysOf[V any](all ...map[string]V) []string {
	var keys []string
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// valuesOf returns a map's values in the order of their keys.
func valuesOf[V any](m map[string]V) (values []V) {
	if len(m) == 0 {
		return nil // Most maps of a schema are empty.
	}
	for _, key := range keysOf(m) {
		values = append(values, m[key])
	}
	return values
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// stringOrNumber matches the strings of a JSON text too, so that no digits inside one are taken for a number.
var stringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[-+.\deE]*`)

// canonical gives each number in the loader's JSON one spelling, so that 1e3 and 1000.0 are equal text.
func canonical(raw json.RawMessage) string {
	if len(raw) == 0 || raw[0] == '"' {
		return string(raw)
	}
	return stringOrNumber.ReplaceAllStringFunc(string(raw), func(token string) string {
		switch f, err := strconv.ParseFloat(token, 64); {
		case err != nil || !strings.ContainsAny(token, ".eE"):
			return token
		case f == math.Trunc(f) && math.Abs(f) < 1<<63:
			return strconv.FormatInt(int64(f), 10)
		default:
			return strconv.FormatFloat(f, 'g', -1, 64)
		}
	})
}

// content returns the text of a JSON string, and any other JSON as it is.
func content(value string) string {
	text := value
	_ = json.Unmarshal([]byte(value), &text) // It fails, and leaves text alone, unless value is a string.
	return text
}
