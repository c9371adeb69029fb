package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// side is one of the two contracts, with how each of its schemas is used.
type side struct {
	*model.Model
	read    model.Reader
	symbols model.Symbols
	at      map[string][]*model.Symbol // by origin

	traffic map[string]*traffic   // of each component
	listed  map[string]listing    // by the pointer of a member
	duties  map[*load.Schema]duty // of members, replies and components
	oneWay  map[string]way        // by the pointer of a member
	tags    map[*load.Schema]bool // the members that tell a union's variants apart

	exclusive map[string]bool   // the components that the other side lacks
	renamed   map[string]string // in OLD, the new names of those that are renamed
	shapes    map[*load.Schema]string
}

// way says that a member is only in responses, or only in requests.
type way struct{ readOnly, writeOnly bool }

// traffic says which way a component, or a part of an operation, travels.
type traffic struct {
	sent, returned bool
	operation      *load.Operation // set for a part of an operation
	holders        [2][]*traffic   // what refers to a component, in requests and in responses
	visitor        *[]Operation    // the last search that came by
}

// operations returns the operations that carry something, some perhaps twice. Only
// a change needs them, so they are not listed for every component beforehand.
func (t *traffic) operations() (all []Operation) {
	for direction := range t.holders {
		found := new([]Operation)
		var visit func(t *traffic)
		visit = func(t *traffic) {
			if t.visitor == found {
				return
			} else if t.visitor = found; t.operation != nil {
				*found = append(*found, OperationOf(t.operation))
			}
			for _, holder := range t.holders[direction] {
				visit(holder)
			}
		}
		visit(t)
		all = append(all, *found...)
	}
	return all
}

func newSide(m *model.Model) *side {
	s := &side{
		Model: m, read: m.Reader(), symbols: m.Symbols(), at: make(map[string][]*model.Symbol, len(m.Symbols())/3),
		traffic: map[string]*traffic{}, listed: map[string]listing{}, duties: map[*load.Schema]duty{},
		oneWay: map[string]way{}, tags: map[*load.Schema]bool{}, renamed: map[string]string{}, shapes: map[*load.Schema]string{},
	}
	for _, symbol := range s.symbols {
		if symbol.Role != model.RoleIncidental {
			s.at[symbol.Origin] = append(s.at[symbol.Origin], symbol)
		}
	}
	for _, d := range m.Decls {
		for _, f := range d.Fields {
			if f.ReadOnly || f.WriteOnly {
				s.oneWay[f.Schema.Pointer] = way{f.ReadOnly, f.WriteOnly}
			}
		}
	}
	for name := range m.Contract.Schemas {
		s.traffic[name] = &traffic{}
	}
	s.carry(0, requestSchemas, func(member *load.Schema) bool { return s.oneWay[member.Pointer].readOnly })
	s.carry(1, responseSchemas, func(member *load.Schema) bool { return s.oneWay[member.Pointer].writeOnly })
	return s
}

// symbolsAt returns the symbols of an origin. A field comes before the copies of it in the structs that inherit it.
func (s *side) symbolsAt(origin string) []*model.Symbol {
	rank := func(f *model.Symbol) string {
		return phrase(f.Parent == nil || !strings.HasPrefix(f.Origin, f.Parent.Origin+"/"), "~") + f.ID
	}
	return slices.SortedFunc(slices.Values(s.at[origin]), func(a, b *model.Symbol) int { return cmp.Compare(rank(a), rank(b)) })
}

// identifier returns the Go identifier of what stands at an origin or around it, or "".
func (s *side) identifier(origin string) string {
	for around := range ancestry(origin) {
		for _, role := range []model.Role{model.RoleMember, model.RoleCall, model.RoleConstant, model.RoleBox, model.RoleModel} {
			for _, symbol := range s.symbolsAt(around) {
				if symbol.Role == role {
					return symbol.ID
				}
			}
		}
	}
	return ""
}

// carry finds the components that travel in one direction, which is an index of
// [traffic.holders]. It skips the members that never travel that way.
func (s *side) carry(direction int, roots func(*load.Operation) []*load.Schema, skip func(*load.Schema) bool) {
	var hold func(holder *traffic, schemas ...*load.Schema)
	hold = func(holder *traffic, schemas ...*load.Schema) {
		for _, reference := range references(skip, schemas...) {
			t := s.traffic[reference.Ref]
			t.sent, t.returned = t.sent || direction == 0, t.returned || direction == 1
			if t.holders[direction] = append(t.holders[direction], holder); len(t.holders[direction]) == 1 {
				hold(t, s.Contract.Schemas[reference.Ref])
			}
		}
	}
	for _, op := range s.Operations() {
		hold(&traffic{operation: op.Source}, roots(op.Source)...)
	}
}

func requestSchemas(op *load.Operation) (all []*load.Schema) {
	for _, p := range op.Parameters {
		all = append(all, p.Schema)
	}
	if op.Body != nil {
		all = append(all, valuesOf(op.Body.Content)...)
	}
	return all
}

func responseSchemas(op *load.Operation) (all []*load.Schema) {
	for _, r := range op.Responses {
		all = append(all, valuesOf(r.Content)...)
	}
	return all
}

// references returns the schemas that name a component, at any depth of the
// given ones. It does not look into the members that skip selects, if there is one.
func references(skip func(*load.Schema) bool, roots ...*load.Schema) (found []*load.Schema) {
	seen := map[*load.Schema]bool{nil: true}
	var visit func(schemas ...*load.Schema)
	visit = func(schemas ...*load.Schema) {
		for _, s := range schemas {
			if seen[s] {
				continue
			} else if seen[s] = true; s.Ref != "" {
				found = append(found, s)
			}
			for _, member := range s.Properties {
				if skip == nil || !skip(member) {
					visit(member)
				}
			}
			for _, within := range [][]*load.Schema{contents(s), s.AllOf, s.AnyOf, s.OneOf} {
				visit(within...)
			}
		}
	}
	visit(roots...)
	slices.SortFunc(found, func(a, b *load.Schema) int { return cmp.Compare(a.Pointer, b.Pointer) })
	return found
}

// contents returns the schemas of a list's items and of a map's values. Some may be nil.
func contents(s *load.Schema) []*load.Schema {
	return slices.Concat([]*load.Schema{s.Items, s.Additional}, s.PrefixItems, valuesOf(s.PatternProperties))
}

// nameNow returns the name that a component of this side has in NEW.
func (s *side) nameNow(component string) string { return cmp.Or(s.renamed[component], component) }
