package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// duty is what a deployed client counts on in a value.
type duty struct {
	strict bool     // The client cannot act without it: it is a strict member, a reply, or an item of either.
	values []string // The client branches on these values.
	tag    bool     // The client picks a union's variant by it.

	taken map[string]bool // The client picks one variant or another by these values, as canonical JSON.
}

// dutyOf returns the duty of a member, a reply or a component, to read or to mark.
func (s *side) dutyOf(schema *load.Schema) *duty {
	if s.duties[schema] == nil {
		s.duties[schema] = &duty{}
	}
	return s.duties[schema]
}

// markStrict marks the members that strict-fields.json lists. An entry that
// still has a renamed component's old name counts for the new one.
func (s *side) markStrict(renamed map[string]string) {
	for i, e := range slices.Concat(s.Contract.Strict.Required, s.Contract.Strict.Enums) {
		if f := s.strictField(e.Pointer, renamed); f != nil {
			m := s.marks[f.Schema.Pointer]
			m.strict, m.values = m.strict || i < len(s.Contract.Strict.Required), distinct(append(m.values, e.Values...))
			s.marks[f.Schema.Pointer] = m
		}
	}
}

func (s *side) strictField(pointer string, renamed map[string]string) *model.Field {
	component, member, _ := load.StrictTarget(pointer)
	if d := s.Components[cmp.Or(renamed[component], component)]; d != nil && d.Form == model.Struct {
		return d.Field(member)
	}
	return nil
}

// markNeeded marks a schema that a client must be able to read. It goes down
// through references, choices and items, and stops at members.
func (s *side) markNeeded(schema *load.Schema, values []string) {
	d := s.dutyOf(schema)
	if schema == nil || d.strict && without(values, d.values) == nil {
		return
	}
	d.strict, d.values = true, append(d.values, values...)
	for _, b := range s.choiceOf(schema).branches {
		s.markNeeded(s.Contract.Schemas[b.Ref], values)
		for _, content := range contents(b.Schema) {
			s.markNeeded(content, nil)
		}
	}
}

// markDuties marks the strict members, the replies, and the members by which a client picks a union's variant.
func (s *side) markDuties() {
	for _, e := range slices.Concat(s.Contract.Strict.Required, s.Contract.Strict.Enums) {
		if f := s.strictField(e.Pointer, nil); f != nil {
			s.markNeeded(f.Schema, e.Values)
		}
	}
	for _, op := range s.Operations() {
		for _, o := range op.Outcomes {
			s.markNeeded(o.Schema, nil)
		}
	}
	compared := map[string]bool{}
	for _, union := range s.Decls {
		var rivals []*model.Decl
		for _, v := range union.Variants {
			if d := v.Type.Base(); d.Form == model.Struct {
				rivals = append(rivals, d)
			}
		}
		if len(rivals) < 2 && union.Discriminator == "" {
			continue
		}
		for _, d := range rivals {
			for _, f := range d.Fields {
				if f.JSON == union.Discriminator || len(s.read.Listed(f.Schema)) == 1 {
					s.dutyOf(f.Schema).tag = true
				}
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

// markValues takes the fields that several structs have for one member name. If no
// two of them list the same value, a client tells the structs apart by that member,
// and the fields are marked so. It returns how many of the marked ones are consts.
func (s *side) markValues(fields []*model.Field) (consts int) {
	taken, counts := map[string]bool{}, map[*load.Schema]int{}
	for _, f := range fields {
		for _, value := range s.listedValues(f.Schema) {
			if taken[value] {
				return 0
			}
			taken[value] = true
			counts[f.Schema]++
		}
	}
	if len(counts) < 2 {
		return 0
	}
	for member, count := range counts {
		s.dutyOf(member).taken = taken
		if member.Ref != "" {
			s.dutyOf(s.Contract.Schemas[member.Ref]).taken = taken
		}
		if count == 1 {
			s.dutyOf(member).tag = true
			consts++
		}
	}
	return consts
}

// listedValues returns the values of the consts and enums that a schema leads to, as canonical JSON.
func (s *side) listedValues(schema *load.Schema) (values []string) {
	for _, b := range followed(s.choiceOf(schema).branches) {
		values = append(values, b.values...)
	}
	return values
}

// strictMembers returns the members of an object that strict-fields.json lists.
func (s *side) strictMembers(object *load.Schema) []string {
	members := cmp.Or(s.read.Merge(object), anyValue).Properties
	return where(keysOf(members), func(name string) bool {
		m := s.marks[members[name].Pointer]
		return m.strict || m.values != nil
	})
}

// strictness compares what strict-fields.json says of a member. A value that
// comes or goes in both the list and the schema is one change, noted at the value.
func (w walker) strictness(was, now *load.Schema) {
	before, after := w.was.marks[was.Pointer], w.now.marks[now.Pointer]
	w.toggles("strict", before.strict, after.strict, harmless, reshapes)
	_, removed, added := match(before.values, after.values, itself)
	if slices.ContainsFunc(append(removed, added...), func(v string) bool { return w.was.admits(was, v) == w.now.admits(now, v) }) {
		w.differs(reshapes, "the list of strict values", strings.Join(before.values, ", "), strings.Join(after.values, ", "))
	}
}

// admits reports whether a schema lists a value, which is spelled as in strict-fields.json.
func (s *side) admits(schema *load.Schema, value string) bool {
	return slices.ContainsFunc(s.listedValues(schema), func(v string) bool { return content(v) == value })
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
			walker{site: cause}.note(breaksClients|reshapes|blocks, "strict-fields.json no longer holds here, so generate refuses NEW")
		} else {
			w := c.row(siteKey{subject: OfStrictEntry, label: pointer}, load.StrictFieldsFile)
			w.note(breaksClients|blocks, "generate refuses NEW: the entry %s", Quote(why))
		}
	}
}
