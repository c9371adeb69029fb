package engine

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// limits is what a schema asks of a value beyond its Go type. They only help to
// tell a union's variants apart: a value outside them still decodes. The tags are:
//
//	min:"1" max:"9"      a number's value, a string's characters, a list's items or an object's members
//	above:"0" below:"1"  the same, without the bound itself
//	pattern:"^a"         a regular expression that a string must match
//	only:"[1,2]"         the values that a scalar may have, as JSON
//	items.min:"1"        any of these, for each item of a list or a map
type limits struct {
	min, max, above, below float64
	pattern                func() *regexp.Regexp
	only                   []any
	items                  *limits
}

// limitsOf reads the tags whose keys have the prefix. It returns nil if there are none.
func limitsOf(tag reflect.StructTag, prefix string) *limits {
	found := false
	lookup := func(key string) string {
		value := tag.Get(prefix + key)
		found = found || value != ""
		return value
	}
	bound := func(key string, side int) float64 {
		if n, err := strconv.ParseFloat(lookup(key), 64); err == nil {
			return n
		}
		return math.Inf(side)
	}
	l := &limits{min: bound("min", -1), max: bound("max", 1), above: bound("above", -1), below: bound("below", 1)}
	_ = json.Unmarshal([]byte(lookup("only")), &l.only) // Without the tag, it stays nil.
	if pattern := lookup("pattern"); pattern != "" {
		// The generator writes only patterns that compile.
		l.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	}
	if strings.Contains(string(tag), prefix+"items.") {
		l.items = limitsOf(tag, prefix+"items.")
	}
	if !found && l.items == nil {
		return nil
	}
	return l
}

func (l *limits) ofItems() *limits {
	if l == nil {
		return nil
	}
	return l.items
}

// within reports whether the node at i keeps to the limits, its items aside.
func (d *decoder) within(l *limits, i int) bool {
	var (
		size  float64
		value any
	)
	switch d.kindOf(i) {
	case jx.Bool:
		value = d.textOf(i) == "true"
	case jx.Number:
		size, _ = strconv.ParseFloat(d.textOf(i), 64)
		value = size
	case jx.String:
		if l.pattern != nil && !l.pattern().MatchString(d.textOf(i)) {
			return false
		}
		value, size = d.textOf(i), float64(utf8.RuneCountInString(d.textOf(i)))
	default:
		for range d.children(i) {
			size++
		}
	}
	return size >= l.min && size <= l.max && size > l.above && size < l.below && (l.only == nil || slices.Contains(l.only, value))
}
