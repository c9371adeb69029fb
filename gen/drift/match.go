package drift

import (
	"maps"
	"slices"
)

// pair is one thing as it was and as it is now.
type pair[T any] struct{ was, now T }

// match pairs the items of equal key, in order, and returns the rest of each
// list. An item whose key is empty matches none.
func match[T any](was, now []T, key func(T) string) (kept []pair[T], removed, added []T) {
	waiting, taken := map[string][]int{}, make([]bool, len(now))
	for i, item := range now {
		if k := key(item); k != "" {
			waiting[k] = append(waiting[k], i)
		}
	}
	for _, item := range was {
		k := key(item)
		if len(waiting[k]) == 0 {
			removed = append(removed, item)
			continue
		}
		i := waiting[k][0]
		kept, taken[i], waiting[k] = append(kept, pair[T]{item, now[i]}), true, waiting[k][1:]
	}
	for i, item := range now {
		if !taken[i] {
			added = append(added, item)
		}
	}
	return kept, removed, added
}

// matchInTurn matches by each key what the keys before it left over.
func matchInTurn[T any](was, now []T, keys ...func(T) string) (kept []pair[T], removed, added []T) {
	for _, key := range keys {
		var more []pair[T]
		more, was, now = match(was, now, key)
		kept = append(kept, more...)
	}
	return kept, was, now
}

// keysOf returns the keys that any of the maps has, sorted.
func keysOf[V any](all ...map[string]V) []string {
	var keys []string
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
