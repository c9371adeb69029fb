package codec

import (
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec/internal/engine"
)

// Extra holds what decoding found that the fields of its struct do not: unknown
// members, members and items of the wrong JSON type, the digits of numbers
// that a float64 rounds, and which members were absent or null.
//
// A field that the caller sets replaces what was kept for it, as does a new
// list or map. Assigning the zero Extra forgets it all, and the struct then
// encodes as one built in Go. Copies of a struct do not affect each other.
type Extra engine.Extra

// Get returns the JSON of a member that no field holds, or nil.
func (x Extra) Get(name string) json.RawMessage { return (*engine.Extra)(&x).Get(name) }

// All yields the members that no field holds, in the order of their names.
func (x Extra) All() iter.Seq2[string, json.RawMessage] { return (*engine.Extra)(&x).All() }

// Set adds a member that no field holds. A nil value removes it.
func (x *Extra) Set(name string, value json.RawMessage) { (*engine.Extra)(x).Set(name, value) }

// Equal reports whether both kept the same members, items and nulls. It lets
// go-cmp compare models. A required member that was absent differs from one that
// was zero only when both models were decoded, since a literal cannot say which it is.
func (x Extra) Equal(other Extra) bool { return (*engine.Extra)(&x).Equal((*engine.Extra)(&other)) }

// String prints the members that no field holds, as a JSON object.
func (x Extra) String() string {
	var members []string
	for name, raw := range x.All() {
		members = append(members, strconv.Quote(name)+":"+string(raw))
	}
	return "{" + strings.Join(members, ",") + "}"
}
