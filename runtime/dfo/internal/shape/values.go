package shape

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec"
)

// Is admits JSON of the variable's own type that passes ok, unless that is nil. want completes the words "must be".
func Is[T any](p *T, want string, ok func(T) bool) Value {
	return Value{Written: p, Read: func(data json.RawMessage) *Fault {
		return must(want, codec.Unmarshal(data, p) == nil && (ok == nil || ok(*p)))
	}}
}

// Any admits all JSON, and keeps it as text.
func Any(p *json.RawMessage) Value { return Is(p, "JSON", nil) }

// Bool admits true and false.
func Bool(p *bool) Value { return Is(p, "true or false", nil) }

// String admits every string.
func String(p *string) Value { return Is(p, "a string", nil) }

// Text admits every string but the empty one.
func Text(p *string) Value {
	return Is(p, "a string that is not empty", func(s string) bool { return s != "" })
}

// OneOf admits the given strings.
func OneOf[S ~string](p *S, values ...string) Value {
	return Is(p, `"`+strings.Join(values, `" or "`)+`"`, func(s S) bool { return slices.Contains(values, string(s)) })
}

// Integer admits the integers from low to high. As in JSON Schema, 1.0 is one.
func Integer[N int | int64](p *N, want string, low, high float64) Value {
	var number float64
	inRange := func(n float64) bool { return n == math.Trunc(n) && low <= n && n <= high }
	return Is(&number, want, inRange).Writing(p).Then(func() { *p = N(number) })
}

// Raw admits what v does, and keeps the JSON as text.
func Raw[T ~[]byte | ~string](p *T, v Value) Value {
	return v.Writing(json.RawMessage(*p)).Check(func(data json.RawMessage) *Fault {
		*p = T(data)
		return nil
	})
}

// OrNull admits null too, which leaves the variable zero. It writes null if isZero is set.
func (v Value) OrNull(isZero bool) Value {
	if isZero {
		v.Written = nil
	}
	return Value{Written: v.Written, Read: func(data json.RawMessage) *Fault {
		if string(data) == "null" {
			return nil
		}
		return v.Read(data)
	}}
}

// StringOrNull admits a string or null. The empty string is written as null, and one that is not UTF-8 cannot be written.
func StringOrNull(p *string) Value { return String(p).Writing(codec.Some(*p)).OrNull(*p == "") }

// Opt admits what shape does, or null, which stands for an Opt without a value.
func Opt[T any](p *codec.Opt[T], shape func(*T) Value) Value {
	value, ok := p.Get()
	return shape(&value).Then(func() { *p = codec.Some(value) }).OrNull(!ok)
}

// List admits a list whose items have one shape. A nil slice is written as an empty list.
func List[T any](p *[]T, shape func(*T) Value) Value {
	written := make([]any, len(*p))
	for i := range written {
		written[i] = shape(&(*p)[i]).Written
	}
	var items []json.RawMessage
	return Is(&items, "a list", nil).Writing(written).Check(func(json.RawMessage) *Fault {
		*p = []T{}
		for i, item := range items {
			*p = append(*p, *new(T))
			if fault := shape(&(*p)[i]).Read(item); fault != nil {
				return fault.Under(strconv.Itoa(i))
			}
		}
		return nil
	})
}

// ListOrNil is [List], except that an empty list is read as nil.
func ListOrNil[T any](p *[]T, shape func(*T) Value) Value {
	return List(p, shape).Then(func() { *p = append([]T(nil), *p...) })
}

// Filled refuses an empty list.
func (v Value) Filled() Value {
	return v.Where("a list that is not empty", func(data json.RawMessage) bool { return string(data) != "[]" })
}

// Distinct refuses a list with two equal items.
func (v Value) Distinct() Value {
	return v.Check(func(data json.RawMessage) *Fault {
		var items []any
		_ = json.Unmarshal(data, &items) // It has been read as a list.
		seen := map[string]int{}
		for i, item := range items {
			canonical, _ := json.Marshal(item) // What was decoded always encodes.
			if first, ok := seen[string(canonical)]; ok {
				return Faultf("", "repeats item %d", first).Under(strconv.Itoa(i))
			}
			seen[string(canonical)] = i
		}
		return nil
	})
}

// Map admits an object whose properties, of any name, have one shape. A nil map is written as an empty object.
func Map[T any](p *map[string]T, shape func(*T) Value) Value {
	written := map[string]T{}
	maps.Copy(written, *p)
	return object(written, func(properties map[string]json.RawMessage) *Fault {
		*p = map[string]T{}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			var value T
			if fault := shape(&value).Read(properties[name]); fault != nil {
				return fault.Under(name)
			}
			(*p)[name] = value
		}
		return nil
	})
}

// object admits a JSON object whose properties read accepts.
func object(written any, read func(properties map[string]json.RawMessage) *Fault) Value {
	var properties map[string]json.RawMessage
	return Is(&properties, "an object", nil).Writing(written).Check(func(json.RawMessage) *Fault { return read(properties) })
}

// AnyObject admits every object, and keeps it as text.
func AnyObject(p *json.RawMessage) Value { return Raw(p, Open.Object(func(*Object) {})) }

// Kind says what becomes of a property that the description of an object does not name.
type Kind int

// The kinds of object.
const (
	Open   Kind = iota // The property is ignored.
	Closed             // The property is a fault.
)

// Object is the description of a JSON object. Its properties are read and written in the order in which they were added.
type Object struct {
	Kind       Kind
	properties []property
}

type property struct {
	name              string
	value             Value
	required, written bool
}

// Object admits an object with the properties that describe adds.
func (k Kind) Object(describe func(*Object)) Value {
	o := &Object{Kind: k}
	describe(o)
	return object(o, o.read)
}

// Objects admits a list of objects, each with the properties that describe adds. An empty list is read as nil.
func Objects[T any](p *[]T, k Kind, describe func(*T, *Object)) Value {
	return ListOrNil(p, func(item *T) Value { return k.Object(func(o *Object) { describe(item, o) }) })
}

// Required adds a property that must be there.
func (o *Object) Required(name string, v Value) {
	o.properties = append(o.properties, property{name, v, true, true})
}

// Optional adds a property that may be missing when it is read. It is always written.
func (o *Object) Optional(name string, v Value) { o.When(true, name, v) }

// When adds a property that may be missing when it is read, and that is written only when written is true.
func (o *Object) When(written bool, name string, v Value) {
	o.properties = append(o.properties, property{name, v, false, written})
}

func (o *Object) read(unread map[string]json.RawMessage) *Fault {
	for _, p := range o.properties {
		if data, ok := unread[p.name]; ok {
			if fault := p.value.Read(data); fault != nil {
				return fault.Under(p.name)
			}
		} else if p.required {
			return Faultf("", "is missing").Under(p.name)
		}
		delete(unread, p.name)
	}
	if o.Kind == Closed && len(unread) > 0 {
		return Faultf("", "is not a property of the format").Under(slices.Min(slices.Collect(maps.Keys(unread))))
	}
	return nil
}

// MarshalJSON writes the properties.
func (o *Object) MarshalJSON() ([]byte, error) {
	var properties []string
	for _, p := range o.properties {
		if p.written {
			data, fault := p.value.Marshal()
			if fault != nil {
				return nil, fault
			}
			properties = append(properties, strconv.Quote(p.name)+":"+string(data))
		}
	}
	return []byte("{" + strings.Join(properties, ",") + "}"), nil
}
