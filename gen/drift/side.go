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
	read model.Reader

	requests, responses map[string]*carrier // the components that travel each way, by name

	marks  map[string]marks       // by the pointer of a member
	duties map[*load.Schema]*duty // see [side.dutyOf]

	exclusive map[string]bool         // the components that the other side lacks
	renamed   map[string]string       // in OLD, the new names of those that are renamed
	shapes    map[*load.Schema]string // what [side.shape] has found
}

// marks are the facts about a member that can change while its own schema does not.
type marks struct {
	readOnly, writeOnly bool     // These may come from a schema that it refers to.
	strict              bool     // strict-fields.json requires it.
	values              []string // strict-fields.json lists these values of it. They are sorted.
}

func newSide(m *model.Model) *side {
	s := &side{
		Model: m, read: m.Reader(),
		marks: map[string]marks{}, duties: map[*load.Schema]*duty{}, renamed: map[string]string{}, shapes: map[*load.Schema]string{},
	}
	m.SymbolsAt("") // Symbols take long to list and to group, so that is done here, where both sides are at work at once.
	for _, d := range m.Decls {
		for _, f := range d.Fields {
			if f.ReadOnly || f.WriteOnly {
				s.marks[f.Schema.Pointer] = marks{readOnly: f.ReadOnly, writeOnly: f.WriteOnly}
			}
		}
	}
	s.requests = s.carriers((*load.Operation).RequestSchemas, func(member *load.Schema) bool { return s.marks[member.Pointer].readOnly })
	s.responses = s.carriers((*load.Operation).ResponseSchemas, func(member *load.Schema) bool { return s.marks[member.Pointer].writeOnly })
	return s
}

// nameNow returns the name that a component of this side has in NEW.
func (s *side) nameNow(component string) string { return cmp.Or(s.renamed[component], component) }

// symbolsAt returns the symbols of an origin. A field comes before the copies of it in the structs that inherit it.
func (s *side) symbolsAt(origin string) []*model.Symbol {
	rank := func(f *model.Symbol) string {
		return phrase(f.Parent == nil || !strings.HasPrefix(f.Origin, f.Parent.Origin+"/"), "~") + f.ID
	}
	return slices.SortedFunc(slices.Values(s.SymbolsAt(origin)), func(a, b *model.Symbol) int { return cmp.Compare(rank(a), rank(b)) })
}

// identifier returns the Go identifier of what stands at an origin or around it, or "".
func (s *side) identifier(origin string) string {
	for around := range ancestry(origin) {
		symbols := s.symbolsAt(around)
		for _, role := range []model.Role{model.RoleMember, model.RoleCall, model.RoleConstant, model.RoleBox, model.RoleModel} {
			if i := slices.IndexFunc(symbols, func(symbol *model.Symbol) bool { return symbol.Role == role }); i >= 0 {
				return symbols[i].ID
			}
		}
	}
	return ""
}

// carrier is an operation, or a component as it travels in one direction.
type carrier struct {
	operation *load.Operation // nil for a component
	holders   []*carrier      // what refers to the component
	visitor   *traffic        // the last whose operations were sought here
}

// carriers finds the components that the roots of the operations lead to, other than through the members that skip selects.
func (s *side) carriers(roots func(*load.Operation) []*load.Schema, skip func(*load.Schema) bool) map[string]*carrier {
	all := map[string]*carrier{}
	var hold func(holder *carrier, schemas ...*load.Schema)
	hold = func(holder *carrier, schemas ...*load.Schema) {
		for _, reference := range references(skip, schemas...) {
			name := reference.Ref
			if all[name] == nil {
				all[name] = &carrier{}
				hold(all[name], s.Contract.Schemas[name])
			}
			all[name].holders = append(all[name].holders, holder)
		}
	}
	for _, op := range s.Operations() {
		hold(&carrier{operation: op.Source}, roots(op.Source)...)
	}
	return all
}

// traffic says which way something travels, and in what.
type traffic struct {
	sent, returned bool
	carriers       []*carrier // Some may be nil.
}

func (s *side) trafficOf(component string) traffic {
	request, response := s.requests[component], s.responses[component]
	return traffic{request != nil, response != nil, []*carrier{request, response}}
}

func (t *traffic) add(other traffic) {
	t.sent, t.returned = t.sent || other.sent, t.returned || other.returned
	t.carriers = append(t.carriers, other.carriers...)
}

func (t *traffic) directions() []string {
	return without([]string{phrase(t.sent, "request"), phrase(t.returned, "response")}, []string{""})
}

// operations returns the operations at the top of the carriers, by path and method. Only
// a change needs them, and listing them for every component would take quadratic time. Call it once.
func (t *traffic) operations() (all []*load.Operation) {
	var visit func(carriers []*carrier)
	visit = func(carriers []*carrier) {
		for _, c := range carriers {
			if c == nil || c.visitor == t {
				continue
			} else if c.visitor = t; c.operation != nil {
				all = append(all, c.operation)
			}
			visit(c.holders)
		}
	}
	visit(t.carriers)
	slices.SortFunc(all, func(a, b *load.Operation) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method))
	})
	return slices.Compact(all)
}

// references returns the schemas that name a component, at any depth of the
// given ones. It does not look into the members that skip selects, if there is one.
func references(skip func(*load.Schema) bool, roots ...*load.Schema) (found []*load.Schema) {
	seen := map[*load.Schema]bool{}
	for stack := slices.Clone(roots); len(stack) > 0; {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if s == nil || seen[s] {
			continue
		} else if seen[s] = true; s.Ref != "" {
			found = append(found, s)
		}
		for _, member := range s.Properties {
			if skip == nil || !skip(member) {
				stack = append(stack, member)
			}
		}
		stack = append(stack, contents(s)...)
		stack = append(stack, slices.Concat(s.AllOf, s.AnyOf, s.OneOf)...)
	}
	slices.SortFunc(found, func(a, b *load.Schema) int { return cmp.Compare(a.Pointer, b.Pointer) })
	return found
}

// contents returns the schemas of a list's items and of a map's values. Some may be nil.
func contents(s *load.Schema) []*load.Schema {
	return append([]*load.Schema{s.Items, s.Additional}, slices.Concat(s.PrefixItems, valuesOf(s.PatternProperties))...)
}
