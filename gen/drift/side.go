package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/surface"
)

// side is one of the two contracts, with how each of its schemas is used.
type side struct {
	*model.Model
	read    model.Reader
	surface surface.Surface
	symbols map[symbolKey]*surface.Symbol

	references map[string][]*load.Schema // those within each component
	traffic    map[string]*traffic       // of each component
	listed     map[*load.Schema]listing  // of members
	duties     map[*load.Schema]duty     // of members, replies and components

	aliases   map[string]string // in OLD, the new names of renamed components
	exclusive map[string]bool   // the components that the other side lacks
	shapes    map[*load.Schema]string
}

type symbolKey struct {
	origin string
	role   surface.Role
}

// traffic says which operations carry something, and which way.
type traffic struct {
	operations     []*load.Operation
	sent, returned bool
}

func newSide(m *model.Model) *side {
	s := &side{
		Model: m, read: m.Reader(), surface: surface.Of(m), symbols: map[symbolKey]*surface.Symbol{},
		references: map[string][]*load.Schema{}, traffic: map[string]*traffic{},
		listed: map[*load.Schema]listing{}, duties: map[*load.Schema]duty{},
		exclusive: map[string]bool{}, shapes: map[*load.Schema]string{},
	}
	for _, symbol := range s.surface {
		key := symbolKey{symbol.Origin, symbol.Role}
		if symbol.Role != surface.Incidental && (s.symbols[key] == nil || precedes(symbol, s.symbols[key])) {
			s.symbols[key] = symbol
		}
	}
	for name, schema := range m.Contract.Schemas {
		s.references[name], s.traffic[name] = references(schema), &traffic{}
	}
	for _, op := range m.Operations() {
		sent, returned := schemasOf(op.Source)
		s.carry(op.Source, sent, func(t *traffic) { t.sent = true })
		s.carry(op.Source, returned, func(t *traffic) { t.returned = true })
	}
	return s
}

// precedes orders the symbols of one origin: a field comes before the copies that inherit it.
func precedes(a, b *surface.Symbol) bool {
	own := func(s *surface.Symbol) bool {
		return s.Parent != nil && strings.HasPrefix(s.Origin, s.Parent.Origin+"/")
	}
	return own(a) && !own(b) || own(a) == own(b) && a.ID < b.ID
}

// identifier returns the Go identifier of what stands at an origin or around it, or "".
func (s *side) identifier(origin string) string {
	for around := range ancestry(origin) {
		for _, role := range []surface.Role{surface.Member, surface.Call, surface.Constant, surface.Box, surface.Model} {
			if symbol := s.symbols[symbolKey{around, role}]; symbol != nil {
				return symbol.ID
			}
		}
	}
	return ""
}

// carry adds an operation to the traffic of every component that some of its schemas reach.
func (s *side) carry(op *load.Operation, roots []*load.Schema, mark func(*traffic)) {
	seen := map[string]bool{}
	for queue := references(roots...); len(queue) > 0; queue = queue[1:] {
		if name := queue[0].Ref; !seen[name] {
			seen[name] = true
			t := s.traffic[name]
			mark(t)
			t.operations, queue = append(t.operations, op), append(queue, s.references[name]...)
		}
	}
}

// schemasOf returns the schemas of an operation's requests and those of its responses.
func schemasOf(op *load.Operation) (sent, returned []*load.Schema) {
	for _, p := range op.Parameters {
		sent = append(sent, p.Schema)
	}
	if op.Body != nil {
		sent = append(sent, valuesOf(op.Body.Content)...)
	}
	for _, r := range op.Responses {
		returned = append(returned, valuesOf(r.Content)...)
	}
	return sent, returned
}

func valuesOf(schemas map[string]*load.Schema) []*load.Schema {
	var all []*load.Schema
	for _, key := range keysOf(schemas) {
		all = append(all, schemas[key])
	}
	return all
}

// references returns the schemas that name a component, at any depth of the given ones.
func references(roots ...*load.Schema) (found []*load.Schema) {
	seen := map[*load.Schema]bool{nil: true}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if seen[s] {
			continue
		}
		seen[s] = true
		if s.Ref != "" {
			found = append(found, s)
		}
		queue = append(queue, slices.Concat(valuesOf(s.Properties), contents(s), s.AllOf, s.AnyOf, s.OneOf)...)
	}
	return found
}

// contents returns the schemas of a list's items and of a map's values. Some may be nil.
func contents(s *load.Schema) []*load.Schema {
	return slices.Concat([]*load.Schema{s.Items, s.Additional}, s.PrefixItems, valuesOf(s.PatternProperties))
}

// nameNow returns the name that a component of this side has in NEW.
func (s *side) nameNow(component string) string { return cmp.Or(s.aliases[component], component) }
