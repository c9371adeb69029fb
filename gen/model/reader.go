package model

import (
	"encoding/json"

	"github.com/dfogen/dfogen/gen/load"
)

// Reader reads a contract's schemas as [Build] does, for callers that need more
// of a schema than its Go type tells. It is not safe for concurrent use.
type Reader struct{ b *builder }

// Reader returns a new reader of the model's schemas.
func (m *Model) Reader() Reader {
	return Reader{&builder{Model: m, branches: map[*load.Schema][]*load.Schema{}, merged: map[*load.Schema]*load.Schema{}, targets: map[*load.Schema]*load.Schema{}}}
}

// Merge returns s with its allOf merged, or nil when it adds members to a union.
func (r Reader) Merge(s *load.Schema) *load.Schema { return r.b.merge(s) }

// Branches returns the schemas of which a value may match any, or nil when a merged schema offers no choice.
func (r Reader) Branches(s *load.Schema) []*load.Schema { return r.b.branchesOf(s) }

// Type returns the JSON type of a merged schema without branches, or "" when it admits all.
func (Reader) Type(s *load.Schema) string { return typeOf(s) }

// Listed returns the values of a schema's const or enum.
func (Reader) Listed(s *load.Schema) []json.RawMessage { return listed(s) }
