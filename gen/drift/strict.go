package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// listing is what strict-fields.json says of one member.
type listing struct {
	required bool
	values   []string
}

// duty is what a deployed client counts on in a value.
type duty struct {
	strict bool     // The client cannot act without it: it is a strict member, a reply, or an item of either.
	values []string // The client branches on these values.
	tag    bool     // The client picks a union's variant by it.

	taken map[string]bool // The client picks one variant or another by these values, as canonical JSON.
}

// markDuties finds the schemas that a client must be able to read. An entry
// that still has a renamed component's old name counts for the new one.
func (s *side) markDuties(renamed map[string]string) {
	for i, e := range slices.Concat(s.Contract.Strict.Required, s.Contract.Strict.Enums) {
		if f := s.strictField(e.Pointer, renamed); f != nil {
			l := s.listed[f.Schema.Pointer]
			s.listed[f.Schema.Pointer] = listing{l.required || i < len(s.Contract.Strict.Required), append(l.values, e.Values...)}
			s.markDuty(f.Schema, e.Values)
		}
	}
	for _, op := range s.Operations() {
		for _, o := range op.Outcomes {
			s.markDuty(o.Schema, nil)
		}
	}
	compared := map[string]bool{}
	for _, union := range s.Decls {
		variants := slices.DeleteFunc(slices.Clone(union.Variants), func(v model.Variant) bool { return v.Type.Base().Form != model.Struct })
		if len(variants) < 2 && union.Discriminator == "" {
			continue
		}
		var rivals []*model.Decl
		for _, v := range variants {
			rivals = append(rivals, v.Type.Base())
			for _, f := range v.Type.Base().Fields {
				s.tags[f.Schema] = s.tags[f.Schema] || f.JSON == union.Discriminator || len(s.read.Listed(f.Schema)) == 1
			}
		}
		if union.Discriminator == "" {
			s.markDifferences(rivals, compared, 0)
		}
	}
}

// markDifferences finds the consts and enums, at any depth, by which a client tells some structs apart.
func (s *side) markDifferences(rivals []*model.Decl, compared map[string]bool, depth int) {
	const maxDepth = 8 // Structs that hold each other could otherwise be grouped in very many ways.
	byName := groupBy(rivals, func(d *model.Decl) string { return d.Name })
	key := strings.Join(keysOf(byName), " ")
	if len(byName) < 2 || compared[key] || depth > maxDepth {
		return
	}
	compared[key] = true
	members := map[string][]*model.Field{}
	for _, same := range byName {
		for _, f := range same[0].Fields {
			members[f.JSON] = append(members[f.JSON], f)
		}
	}
	settled := false // Each struct has a const of its own, so nothing deeper matters.
	for _, fields := range members {
		settled = s.markValues(fields) == len(byName) || settled
	}
	if settled {
		return
	}
	for _, name := range keysOf(members) {
		var inner []*model.Decl
		for _, f := range members[name] {
			if d := f.Type.Base(); d != nil && d.Form == model.Struct {
				inner = append(inner, d)
			}
		}
		s.markDifferences(inner, compared, depth+1)
	}
}

// markValues marks the same member of several structs, if no two of them share a
// value. It returns how many of them it has marked as having only one value.
func (s *side) markValues(fields []*model.Field) (consts int) {
	taken, counts := map[string]bool{}, map[*load.Schema]int{}
	for _, f := range fields {
		for _, b := range followed(s.choiceOf(f.Schema).branches) {
			for _, value := range b.values {
				if taken[value] {
					return 0
				}
				taken[value] = true
				counts[f.Schema]++
			}
		}
	}
	if len(counts) < 2 {
		return 0
	}
	for member, count := range counts {
		if count == 1 {
			s.tags[member] = true
			consts++
		}
		for _, schema := range []*load.Schema{member, s.Contract.Schemas[member.Ref]} {
			if d := s.duties[schema]; schema != nil {
				d.taken = taken
				s.duties[schema] = d
			}
		}
	}
	return consts
}

func (s *side) strictField(pointer string, renamed map[string]string) *model.Field {
	component, member, _ := load.StrictTarget(pointer)
	if d := s.Components[cmp.Or(renamed[component], component)]; d != nil && d.Form == model.Struct {
		return d.Field(member)
	}
	return nil
}

// markDuty goes down through references, choices and items, and stops at members.
func (s *side) markDuty(schema *load.Schema, values []string) {
	d := s.duties[schema]
	if _, _, further := match(d.values, values, itself); schema == nil || d.strict && further == nil {
		return
	}
	s.duties[schema] = duty{strict: true, values: slices.Concat(d.values, values)}
	for _, b := range s.choiceOf(schema).branches {
		s.markDuty(s.Contract.Schemas[b.Ref], values)
		for _, content := range contents(b.Schema) {
			s.markDuty(content, nil)
		}
	}
}

// strictMembers returns the members of an object that strict-fields.json lists.
func (s *side) strictMembers(object *load.Schema) []string {
	members := cmp.Or(s.read.Merge(object), anyValue).Properties
	return slices.DeleteFunc(keysOf(members), func(name string) bool {
		_, isListed := s.listed[members[name].Pointer]
		return !isListed
	})
}

// strictness compares what strict-fields.json says of a member. A value that
// comes or goes in both the list and the schema is one change, noted at the value.
func (w walker) strictness(was, now *load.Schema) {
	before, after := w.was.listed[was.Pointer], w.now.listed[now.Pointer]
	w.toggles("strict", before.required, after.required, harmless, reshapes)
	wasStrict, nowStrict := keysOf(setOf(before.values)), keysOf(setOf(after.values))
	_, removed, added := match(wasStrict, nowStrict, itself)
	if slices.ContainsFunc(append(removed, added...), func(v string) bool { return w.was.admits(was, v) == w.now.admits(now, v) }) {
		w.differs(reshapes, "the list of strict values", strings.Join(wasStrict, ", "), strings.Join(nowStrict, ", "))
	}
}

// admits reports whether a schema lists a value, which is spelled as in strict-fields.json.
func (s *side) admits(schema *load.Schema, value string) bool {
	return slices.ContainsFunc(followed(s.choiceOf(schema).branches), func(b branch) bool {
		return slices.ContainsFunc(b.values, func(v string) bool { return content(v) == value })
	})
}

// fault says why an entry of strict-fields.json does not hold, or returns "".
func (s *side) fault(pointer string) string {
	for _, f := range s.Faults {
		if why, isAbout := strings.CutPrefix(f.Message, pointer+" "); isAbout {
			return why
		}
	}
	return ""
}

// strictFaults reports each entry that no longer holds, with the change that undid it if there is one.
func (c *comparison) strictFaults() {
	for _, entry := range slices.Concat(c.now.Contract.Strict.Required, c.now.Contract.Strict.Enums) {
		pointer, why := entry.Pointer, c.now.fault(entry.Pointer)
		if why == "" || why == c.was.fault(pointer) {
			continue
		}
		var cause *site
		if component, _, _ := load.StrictTarget(pointer); c.was.exclusive[component] {
			cause = c.byOrigin[c.was.Contract.Schemas[component].Pointer]
		} else if f := c.was.strictField(pointer, nil); f != nil {
			cause = c.search(f.Schema.Pointer, breaksClients)
		}
		if cause != nil {
			c.visit(cause, &traffic{}).note(breaksClients|reshapes|blocks, "strict-fields.json no longer holds here, so generate refuses NEW")
		} else {
			w := c.row(siteKey{subject: OfStrictEntry, label: pointer}, load.StrictFieldsFile)
			w.site.kind = Changed
			w.note(breaksClients|blocks, "generate refuses NEW: the entry %s", Quote(why))
		}
	}
}
