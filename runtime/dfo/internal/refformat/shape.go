package refformat

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A shape checks a decoded JSON value. The fault's pointer starts at that value.
type shape func(value any) *Fault

// is builds a shape from a test of one Go type; want completes "must be".
func is[T any](want string, ok func(T) bool) shape {
	return func(value any) *Fault {
		if v, isT := value.(T); !isT || ok != nil && !ok(v) {
			return &Fault{Problem: "must be " + want}
		}
		return nil
	}
}

var (
	anyObject = is[map[string]any]("an object", nil)
	anyList   = is[[]any]("a list", nil)
	boolean   = is[bool]("true or false", nil)
	text      = is("a string that is not empty", func(s string) bool { return s != "" })
)

func oneOf(values ...string) shape {
	return is(`"`+strings.Join(values, `" or "`)+`"`, func(s string) bool { return slices.Contains(values, s) })
}

func matching(pattern string) shape {
	return is("a string of the form "+pattern, regexp.MustCompile("^"+pattern+"$").MatchString)
}

// integer admits 1.0, as JSON Schema does.
func integer(want string, low, high float64) shape {
	return is(want, func(n float64) bool { return n == math.Trunc(n) && low <= n && n <= high })
}

// all applies shapes in turn, so that a later one may rely on an earlier one.
func all(shapes ...shape) shape {
	return func(value any) *Fault {
		for _, check := range shapes {
			if fault := check(value); fault != nil {
				return fault
			}
		}
		return nil
	}
}

// members are the shapes of an object's members. A name that ends in "?" is optional.
type members map[string]shape

func (m members) with(more members) members {
	merged := maps.Clone(m)
	maps.Copy(merged, more)
	return merged
}

// object admits the given members and no other.
func object(want members) shape {
	keys := slices.Sorted(maps.Keys(want))
	return all(anyObject, func(value any) *Fault {
		got := value.(map[string]any)
		for _, key := range keys {
			name, optional := strings.CutSuffix(key, "?")
			if member, ok := got[name]; ok {
				if fault := want[key](member); fault != nil {
					return fault.under(name)
				}
			} else if !optional {
				return (&Fault{Problem: "is missing"}).under(name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(got)) {
			if strings.HasSuffix(name, "?") || want[name] == nil && want[name+"?"] == nil {
				return (&Fault{Problem: "is not a member of the format"}).under(name)
			}
		}
		return nil
	})
}

// mapOf admits an object with at least one member.
func mapOf(member shape) shape {
	filled := is("an object that is not empty", func(m map[string]any) bool { return len(m) > 0 })
	return all(filled, func(value any) *Fault {
		got := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(got)) {
			if fault := member(got[name]); fault != nil {
				return fault.under(name)
			}
		}
		return nil
	})
}

func listOf(item shape) shape {
	return all(anyList, func(value any) *Fault {
		for i, v := range value.([]any) {
			if fault := item(v); fault != nil {
				return fault.under(strconv.Itoa(i))
			}
		}
		return nil
	})
}

var (
	emptyList  = is("an empty list", func(l []any) bool { return len(l) == 0 })
	filledList = is("a list that is not empty", func(l []any) bool { return len(l) > 0 })
)

// distinct admits a list without equal items.
func distinct(value any) *Fault {
	seen := map[string]int{}
	for i, item := range value.([]any) {
		canonical, _ := json.Marshal(item) // decoded JSON always encodes
		if first, ok := seen[string(canonical)]; ok {
			return (&Fault{Problem: fmt.Sprintf("repeats item %d", first)}).under(strconv.Itoa(i))
		}
		seen[string(canonical)] = i
	}
	return nil
}
