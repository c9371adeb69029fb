package drift

import (
	"cmp"
	"fmt"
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
	strict bool     // it cannot act without the value: a strict member, a reply, or an item of one
	values []string // those that it branches on
}

// markDuties finds the schemas that a client must be able to read. An entry
// that still has a renamed component's old name counts for the new one.
func (s *side) markDuties(renames map[string]string) {
	list := func(entries []load.StrictEntry, required bool) {
		for _, e := range entries {
			if f := s.strictField(e.Pointer, renames); f != nil {
				l := s.listed[f.Schema]
				s.listed[f.Schema] = listing{l.required || required, append(l.values, e.Values...)}
				s.markDuty(f.Schema, e.Values)
			}
		}
	}
	list(s.Contract.Strict.Required, true)
	list(s.Contract.Strict.Enums, false)
	for _, op := range s.Operations() {
		for _, o := range op.Outcomes {
			s.markDuty(o.Schema, nil)
		}
	}
}

func (s *side) strictField(pointer string, renames map[string]string) *model.Field {
	component, member, _ := load.StrictTarget(pointer)
	if d := s.Components[cmp.Or(renames[component], component)]; d != nil && d.Form == model.Struct {
		return d.Field(member)
	}
	return nil
}

// markDuty goes down through references, choices and items, and stops at members.
func (s *side) markDuty(schema *load.Schema, values []string) {
	d := s.duties[schema]
	known := setOf(d.values)
	if schema == nil || d.strict && !slices.ContainsFunc(values, func(v string) bool { return !known[v] }) {
		return
	}
	s.duties[schema] = duty{true, slices.Concat(d.values, values)}
	for _, b := range s.choiceOf(schema).branches {
		if b.Ref != "" {
			s.markDuty(s.Contract.Schemas[b.Ref], values)
		}
		for _, content := range contents(b.Schema) {
			s.markDuty(content, nil)
		}
	}
}

// strictMembers returns the members of an object that strict-fields.json lists.
func (s *side) strictMembers(object *load.Schema) (names []string) {
	if object = s.read.Merge(object); object == nil {
		return nil
	}
	for _, name := range keysOf(object.Properties) {
		if _, isListed := s.listed[object.Properties[name]]; isListed {
			names = append(names, name)
		}
	}
	return names
}

// strictness compares what strict-fields.json says of a member. A value that
// comes or goes in both the list and the schema is one change, noted at the value.
func (c *comparison) strictness(p place, was, now *load.Schema) {
	before, after := c.was.listed[was], c.now.listed[now]
	p.toggles("strict", before.required, after.required, harmless, reshapes)
	if before.values == nil && after.values == nil {
		return
	}
	wasStrict, nowStrict := setOf(before.values), setOf(after.values)
	wasServed, nowServed := c.was.served(was), c.now.served(now)
	if slices.ContainsFunc(keysOf(wasStrict, nowStrict), func(v string) bool {
		return wasStrict[v] != nowStrict[v] && wasServed[v] == nowServed[v]
	}) {
		p.differs(reshapes, "the list of strict values", strings.Join(keysOf(wasStrict), ", "), strings.Join(keysOf(nowStrict), ", "))
	}
}

// served returns the values that a schema lists, spelled as in strict-fields.json.
func (s *side) served(schema *load.Schema) map[string]bool {
	values := map[string]bool{}
	for _, b := range followed(s.choiceOf(schema).branches) {
		for _, v := range b.values {
			values[content(v)] = true
		}
	}
	return values
}

// faultyEntries returns why each entry of strict-fields.json that does not hold fails, by its list and pointer.
func (s *side) faultyEntries() map[string]string {
	problems := map[string]string{}
	for _, f := range s.Faults {
		problems[f.Pointer] = f.Message
	}
	faulty := map[string]string{}
	for list, entries := range map[string][]load.StrictEntry{"required": s.Contract.Strict.Required, "enums": s.Contract.Strict.Enums} {
		for i, e := range entries {
			if message, ok := problems[fmt.Sprintf("/%s/%d", list, i)]; ok {
				faulty[list+" "+e.Pointer] = strings.TrimPrefix(message, e.Pointer+" ")
			}
		}
	}
	return faulty
}

// strictFaults reports the entries that no longer hold, each with the change that undid it.
func (c *comparison) strictFaults() {
	was, now := c.was.faultyEntries(), c.now.faultyEntries()
	for _, entry := range keysOf(now) {
		if was[entry] == now[entry] {
			continue
		}
		_, pointer, _ := strings.Cut(entry, " ")
		if s := c.undoing(pointer); s != nil {
			s.visit(&traffic{}).note(breaksClients|reshapes, "strict-fields.json no longer holds here, so generate refuses NEW")
			continue
		}
		s := c.open(siteKey{subject: OfStrictEntry, label: pointer}, pointer)
		s.kind, s.file = Changed, load.StrictFieldsFile
		s.visit(&traffic{}).note(breaksClients, "generate refuses NEW: the entry %s", quote(now[entry]))
	}
}

// undoing returns the change to the schema, member or value that a strict pointer names in OLD, or nil.
func (c *comparison) undoing(pointer string) *site {
	component, _, _ := load.StrictTarget(pointer)
	f := c.was.strictField(pointer, nil)
	switch {
	case f == nil:
		return nil
	case c.was.exclusive[component]:
		return c.byOrigin[c.was.Contract.Schemas[component].Pointer]
	}
	return c.search(f.Schema.Pointer, breaksClients)
}
