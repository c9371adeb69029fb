// Package shape checks stored JSON against a format. It does the little of JSON
// Schema that the formats need, so that the client links no schema library.
package shape

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

// MaxBytes is the size of the largest JSON text that is read.
const MaxBytes = 16 << 20

// Fault is the first point at which a value breaks its format.
type Fault struct {
	Pointer string
	Problem string
	Rule    string // The error code of the rule that is broken, if it has one of its own.
}

func (f *Fault) Error() string {
	if f.Pointer == "" {
		return "it " + f.Problem
	}
	return f.Pointer + " " + f.Problem
}

// Under moves the fault from a value to the object or list that holds the value as token.
func (f *Fault) Under(token string) *Fault {
	f.Pointer = "/" + jsonpointer.Escape(token) + f.Pointer
	return f
}

// A Shape checks a decoded JSON value. The fault's pointer starts at that value.
type Shape func(value any) *Fault

// Check returns nil if data is JSON text of this shape.
func (s Shape) Check(data []byte) *Fault {
	if len(data) > MaxBytes {
		return &Fault{Problem: fmt.Sprintf("is larger than %d MiB", MaxBytes>>20)}
	}
	if !utf8.Valid(data) {
		return &Fault{Problem: "is not UTF-8"}
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return &Fault{Problem: "is not JSON: " + err.Error()}
	}
	if repeatsAName(jx.DecodeBytes(data)) {
		return &Fault{Problem: "has an object that names a property twice"}
	}
	return s(value)
}

// repeatsAName looks in well-formed JSON for what readers disagree on: two properties of one name.
func repeatsAName(d *jx.Decoder) (found bool) {
	switch d.Next() {
	case jx.Object:
		seen := map[string]bool{}
		_ = d.Obj(func(d *jx.Decoder, name string) error {
			found = repeatsAName(d) || seen[name] || found
			seen[name] = true
			return nil
		})
	case jx.Array:
		_ = d.Arr(func(d *jx.Decoder) error {
			found = repeatsAName(d) || found
			return nil
		})
	default:
		_ = d.Skip()
	}
	return found
}

// Is builds a shape from a Go type and, unless it is nil, a test. want completes the words "must be".
func Is[T any](want string, ok func(T) bool) Shape {
	return func(value any) *Fault {
		if v, isT := value.(T); !isT || ok != nil && !ok(v) {
			return &Fault{Problem: "must be " + want}
		}
		return nil
	}
}

// The shapes that take no argument.
var (
	Any        Shape = func(any) *Fault { return nil }
	AnyObject        = Is[map[string]any]("an object", nil)
	Boolean          = Is[bool]("true or false", nil)
	String           = Is[string]("a string", nil)
	Text             = Is("a string that is not empty", func(s string) bool { return s != "" })
	FilledList       = Is("a list that is not empty", func(l []any) bool { return len(l) > 0 })
)

// OneOf admits the given strings.
func OneOf(values ...string) Shape {
	return Is(`"`+strings.Join(values, `" or "`)+`"`, func(s string) bool { return slices.Contains(values, s) })
}

// Matching admits a string that matches pattern from end to end.
func Matching(pattern string) Shape {
	return Is("a string of the form "+pattern, regexp.MustCompile("^"+pattern+"$").MatchString)
}

// Integer admits the integers from low to high. As in JSON Schema, 1.0 is one.
func Integer(want string, low, high float64) Shape {
	return Is(want, func(n float64) bool { return n == math.Trunc(n) && low <= n && n <= high })
}

// OrNull admits null too.
func OrNull(s Shape) Shape {
	return func(value any) *Fault {
		if value == nil {
			return nil
		}
		return s(value)
	}
}

// All applies shapes in turn, so that a later one may rely on an earlier one.
func All(shapes ...Shape) Shape {
	return func(value any) *Fault {
		for _, check := range shapes {
			if fault := check(value); fault != nil {
				return fault
			}
		}
		return nil
	}
}

// Properties are the shapes of an object's properties. A name that ends in "?" is optional.
type Properties map[string]Shape

// With returns a copy that has more properties.
func (p Properties) With(more Properties) Properties {
	merged := maps.Clone(p)
	maps.Copy(merged, more)
	return merged
}

// Open admits an object with the given properties, and ignores any other.
func Open(want Properties) Shape {
	keys := slices.Sorted(maps.Keys(want))
	return All(AnyObject, func(value any) *Fault {
		for _, key := range keys {
			name, optional := strings.CutSuffix(key, "?")
			if property, ok := value.(map[string]any)[name]; ok {
				if fault := want[key](property); fault != nil {
					return fault.Under(name)
				}
			} else if !optional {
				return (&Fault{Problem: "is missing"}).Under(name)
			}
		}
		return nil
	})
}

// Closed admits an object with the given properties and no other.
func Closed(want Properties) Shape {
	return All(Open(want), func(value any) *Fault {
		for _, name := range slices.Sorted(maps.Keys(value.(map[string]any))) {
			if strings.HasSuffix(name, "?") || want[name] == nil && want[name+"?"] == nil {
				return (&Fault{Problem: "is not a property of the format"}).Under(name)
			}
		}
		return nil
	})
}

// MapOf admits an object whose properties, of any name, have one shape.
func MapOf(property Shape) Shape {
	return All(AnyObject, func(value any) *Fault {
		got := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(got)) {
			if fault := property(got[name]); fault != nil {
				return fault.Under(name)
			}
		}
		return nil
	})
}

// ListOf admits a list whose items have one shape.
func ListOf(item Shape) Shape {
	return All(Is[[]any]("a list", nil), func(value any) *Fault {
		for i, v := range value.([]any) {
			if fault := item(v); fault != nil {
				return fault.Under(strconv.Itoa(i))
			}
		}
		return nil
	})
}

// SetOf is [ListOf] for a list without equal items.
func SetOf(item Shape) Shape {
	return All(ListOf(item), func(value any) *Fault {
		seen := map[string]int{}
		for i, item := range value.([]any) {
			canonical, _ := json.Marshal(item) // What was decoded always encodes.
			if first, ok := seen[string(canonical)]; ok {
				return (&Fault{Problem: fmt.Sprintf("repeats item %d", first)}).Under(strconv.Itoa(i))
			}
			seen[string(canonical)] = i
		}
		return nil
	})
}
