// Package shape reads and writes stored JSON from one description of its format.
// A description ties each part of the JSON to a Go variable, and states the part's
// rules. It does the little of JSON Schema that the formats need, so that the
// client links no schema library.
package shape

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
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

// Faultf returns a fault at a JSON pointer, which starts at the value that is being checked.
func Faultf(pointer, format string, args ...any) *Fault {
	return &Fault{Pointer: pointer, Problem: fmt.Sprintf(format, args...)}
}

func (f *Fault) Error() string { return cmp.Or(f.Pointer, "it") + " " + f.Problem }

// Under moves the fault from a value to the object or list that holds the value as token.
func (f *Fault) Under(token string) *Fault {
	f.Pointer = "/" + jsonpointer.Escape(token) + f.Pointer
	return f
}

// A Value ties a Go variable to its JSON. It serves for one read or one write.
// Describing a variable never changes it, and a read expects it to be zero.
type Value struct {
	// Read checks JSON that [Value.Parse] found well-formed and made compact, and stores it in the variable.
	Read func(data json.RawMessage) *Fault
	// Written is what encoding/json is given to write the variable.
	Written any
}

// Parse checks that data is JSON text on whose meaning all readers agree, and reads it.
func (v Value) Parse(data []byte) *Fault {
	if len(data) > MaxBytes {
		return Faultf("", "is larger than %d MiB", MaxBytes>>20)
	}
	if !utf8.Valid(data) {
		return Faultf("", "is not UTF-8")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return Faultf("", "is not JSON: %v", err)
	}
	if problem := ambiguity(jx.DecodeBytes(compact.Bytes())); problem != "" {
		return &Fault{Problem: problem}
	}
	return v.Read(compact.Bytes())
}

// ambiguity looks in well-formed JSON for what readers disagree on. It returns "" if there is nothing.
func ambiguity(d *jx.Decoder) (problem string) {
	switch d.Next() {
	case jx.Object:
		seen := map[string]bool{}
		_ = d.Obj(func(d *jx.Decoder, name string) error {
			if problem = cmp.Or(problem, ambiguity(d)); seen[name] {
				problem = "has an object that names a property twice"
			}
			seen[name] = true
			return nil
		})
	case jx.Array:
		_ = d.Arr(func(d *jx.Decoder) error {
			problem = cmp.Or(problem, ambiguity(d))
			return nil
		})
	case jx.Number:
		number, _ := d.Raw()
		if _, err := strconv.ParseFloat(string(number), 64); err != nil {
			problem = "has a number that is too large for a float64"
		}
	default:
		_ = d.Skip()
	}
	return problem
}

// Marshal returns the variable's JSON. It checks no rule: to do so, parse the result.
func (v Value) Marshal() ([]byte, *Fault) {
	data, err := json.Marshal(v.Written)
	if inner, ok := errors.AsType[*Fault](err); ok {
		return nil, inner
	} else if err != nil {
		return nil, Faultf("", "is not JSON: %v", err)
	}
	return data, nil
}

// Writing returns a value that is read as v is, and written as encoding/json writes written.
func (v Value) Writing(written any) Value { return Value{v.Read, written} }

// Check adds a rule, which is applied once the variable has been read without a fault.
func (v Value) Check(rule func(data json.RawMessage) *Fault) Value {
	return Value{Written: v.Written, Read: func(data json.RawMessage) *Fault {
		if fault := v.Read(data); fault != nil {
			return fault
		}
		return rule(data)
	}}
}

// Where is [Value.Check] for a test of the JSON. want completes the words "must be".
func (v Value) Where(want string, ok func(data json.RawMessage) bool) Value {
	return v.Check(func(data json.RawMessage) *Fault { return must(want, ok(data)) })
}

// Then calls done once the variable has been read without a fault.
func (v Value) Then(done func()) Value {
	return v.Check(func(json.RawMessage) *Fault {
		done()
		return nil
	})
}

func must(want string, ok bool) *Fault {
	if ok {
		return nil
	}
	return &Fault{Problem: "must be " + want}
}
