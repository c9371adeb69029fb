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

// traffic says which operations carry something, and which way.
type traffic struct {
	operations     []*load.Operation
	sent, returned bool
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
	s.carry(requestSchemas, func(member *load.Schema) bool { return s.oneWay[member.Pointer].readOnly }, func(t *traffic) { t.sent = true })
	s.carry(responseSchemas, func(member *load.Schema) bool { return s.oneWay[member.Pointer].writeOnly }, func(t *traffic) { t.returned = true })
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

// carry adds each operation to the traffic of the components that it carries
// in one direction. A member that never travels in that direction is skipped.
func (s *side) carry(roots func(*load.Operation) []*load.Schema, skip func(*load.Schema) bool, mark func(*traffic)) {
	within, carrier := map[string][]*load.Schema{}, map[string]*model.Operation{}
	for _, op := range s.Operations() {
		for queue := references(skip, roots(op.Source)...); len(queue) > 0; queue = queue[1:] {
			name := queue[0].Ref
			if carrier[name] == op {
				continue
			} else if carrier[name] == nil {
				within[name] = references(skip, s.Contract.Schemas[name])
			}
			t := s.traffic[name]
			mark(t)
			carrier[name], t.operations, queue = op, append(t.operations, op.Source), append(queue, within[name]...)
		}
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
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if seen[s] {
			continue
		}
		if seen[s] = true; s.Ref != "" {
			found = append(found, s)
		}
		for _, member := range valuesOf(s.Properties) {
			if skip == nil || !skip(member) {
				queue = append(queue, member)
			}
		}
		for _, within := range [][]*load.Schema{contents(s), s.AllOf, s.AnyOf, s.OneOf} {
			queue = append(queue, within...)
		}
	}
	return found
}

// contents returns the schemas of a list's items and of a map's values. Some may be nil.
func contents(s *load.Schema) []*load.Schema {
	return slices.Concat([]*load.Schema{s.Items, s.Additional}, s.PrefixItems, valuesOf(s.PatternProperties))
}

// nameNow returns the name that a component of this side has in NEW.
func (s *side) nameNow(component string) string { return cmp.Or(s.renamed[component], component) }
