// Package model decides every Go name and type for a contract, before any code
// is emitted. A [Model] is plain values, and does not depend on the order of
// the keys in the contract's files.
package model

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/dfogen/dfogen/gen/load"
)

// Model is a contract in Go's terms. The emitters write it as source, and drift compares two of them.
type Model struct {
	Contract *load.Contract

	Decls      []*Decl          // the types of package wire, by name
	Components map[string]*Decl // by the schema's name in the contract
	Unknown    *Decl            // the unknown variant of every union; nil when there is no union
	Groups     []*Group         // the operations, by tag
	Codes      Codes
	Rules      []Constant

	Warnings load.Faults // constructs that became raw JSON
	Faults   load.Faults // why no SDK can be generated: strict entries that do not hold, and [load.Contract.Unknown]
	Refusal  error       // set when the contract is too large to model; it is then the one fault too

	symbols  func() Symbols
	byOrigin func() map[string][]*Symbol
}

// builder holds the state of one [Build].
type builder struct {
	*Model
	Reader
	scope nameScope // of package wire

	componentNames map[*load.Schema]string // the Go name of each component
	shapes         map[*load.Schema]shape
	open           map[*load.Schema]int // schemas being resolved, with the nesting at which each began
	nesting        int                  // the lists and maps around the schema being resolved
	inVariant      bool                 // the schema being resolved is in a list or a map that is a union's variant
	boxes          map[*load.Schema]*Decl
	demands        map[*load.Schema]demands
	defined        map[string]*Decl // the types that are named after their structure, by that structure
	pending        []func()         // fills declarations, which may hold each other
}

// Build models a contract, and does not change it. If the contract is past a
// limit, the model is empty and its Refusal says why.
func Build(c *load.Contract) (m *Model) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case overBudget:
			m = &Model{Contract: c, Faults: cause.Faults, Refusal: cause.Err(), symbols: func() Symbols { return nil }}
			m.byOrigin = m.groupSymbols
		default:
			panic(cause)
		}
	}()
	m = &Model{Contract: c, Components: map[string]*Decl{}, Codes: buildCodes(c), Rules: buildRules(c)}
	b := &builder{
		Model:          m,
		Reader:         m.Reader(),
		scope:          newScope(),
		componentNames: map[*load.Schema]string{},
		shapes:         map[*load.Schema]shape{},
		open:           map[*load.Schema]int{},
		boxes:          map[*load.Schema]*Decl{},
		defined:        map[string]*Decl{},
		demands:        map[*load.Schema]demands{},
	}
	b.budget = &budget{contract: c}
	b.components()
	b.drain()
	b.operations()
	b.drain()
	slices.SortFunc(b.Decls, func(x, y *Decl) int { return cmp.Compare(x.Name, y.Name) })
	b.nameEnumValues()
	b.breakCycles()
	b.getters()
	b.pagers()
	b.findUses()
	b.directions()
	b.strict()
	b.limitRivals()
	b.Warnings, b.Faults = b.Warnings.Sorted(), append(b.Faults, c.Unknown...).Sorted()
	b.symbols, b.byOrigin = sync.OnceValue(b.listSymbols), sync.OnceValue(b.groupSymbols)
	return m
}

// components declares a type for every component. Components get their names
// first, so that no inline type can take one.
func (b *builder) components() {
	names := sortedKeys(b.Contract.Schemas)
	ids := b.scope.claimAll(names, func(name string) []string {
		return []string{schemaName(name), exportedName(name)}
	})
	for name, s := range b.Contract.Schemas {
		b.componentNames[s] = ids[name]
	}
	for _, name := range names {
		s := b.Contract.Schemas[name]
		d := b.resolve(s, ids[name]).Decl
		if d == nil || d.Name != ids[name] {
			d = b.box(s, ids[name])
		}
		d.Component, d.Schema = name, s
		b.Components[name] = d
	}
}

// drain fills the declarations that are still empty.
func (b *builder) drain() {
	for i := 0; i < len(b.pending); i++ { // filling one may add more
		b.pending[i]()
	}
	b.pending = nil
}

// Operations returns every operation, group by group.
func (m *Model) Operations() (all []*Operation) {
	for _, g := range m.Groups {
		all = append(all, g.Operations...)
	}
	return all
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// distinct returns the texts sorted, each once.
func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
