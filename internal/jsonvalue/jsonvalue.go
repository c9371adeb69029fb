// Package jsonvalue compares JSON as values, for tests. It stands on
// encoding/json alone, so that it shares no fault with package codec.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"math/big"

	"github.com/google/go-cmp/cmp"
)

// Parse returns the value of JSON text, with each number as a [json.Number].
func Parse(data []byte) (any, error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	var v any
	err := d.Decode(&v)
	return v, err
}

var sameNumber = cmp.Comparer(func(a, b json.Number) bool {
	x, okX := new(big.Rat).SetString(string(a))
	y, okY := new(big.Rat).SetString(string(b))
	if !okX || !okY { // an exponent too large for math/big
		return a == b
	}
	return x.Cmp(y) == 0
})

// Diff returns how two texts differ, or "". Numbers are compared exactly.
func Diff(want, got []byte) string {
	x, err := Parse(want)
	if err != nil {
		return "want: " + err.Error()
	}
	y, err := Parse(got)
	if err != nil {
		return "got: " + err.Error()
	}
	return cmp.Diff(x, y, sameNumber)
}
