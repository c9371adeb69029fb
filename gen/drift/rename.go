package drift

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// findRenames pairs the components that only OLD has with those that only NEW has.
//
// Two such components are a lead if a reference to the first became a reference
// to the second. The evidence for a rename counts in this order: a shape that no
// other has, a lead with the same shape, and a lead with a like shape. A lead alone
// is not enough, since a route may turn to another schema just as its own is renamed.
func (c *comparison) findRenames(operations []pair[*model.Operation], same map[string]bool) {
	was, now := c.was.Contract.Schemas, c.now.Contract.Schemas
	kept, removed, added := match(keysOf(was), keysOf(now), itself)
	c.was.exclusive, c.now.exclusive = setOf(removed), setOf(added)
	if removed == nil || added == nil {
		return
	}
	var leads []pair[string]
	// follow finds the leads among the references of two schemas, by their pointers below two roots.
	follow := func(before, after []*load.Schema, wasRoot, nowRoot string) {
		targets := map[string]string{}
		for _, s := range references(nil, after...) {
			targets[strings.TrimPrefix(s.Pointer, nowRoot)] = s.Ref
		}
		for _, s := range references(nil, before...) {
			if target := targets[strings.TrimPrefix(s.Pointer, wasRoot)]; c.was.exclusive[s.Ref] && c.now.exclusive[target] {
				leads = append(leads, pair[string]{s.Ref, target})
			}
		}
	}
	taken := map[string]bool{}
	accept := func(names pair[string]) {
		if taken[names.now] = true; names.was != names.now {
			c.was.renamed[names.was] = names.now
		}
		follow([]*load.Schema{was[names.was]}, []*load.Schema{now[names.now]}, was[names.was].Pointer, now[names.now].Pointer)
	}
	acceptLeads := func(convinces func(was, now *load.Schema) bool) {
		for i := 0; i < len(leads); i++ { //nolint:intrange // Accepting one may add more.
			if names := leads[i]; c.was.renamed[names.was] == "" && !taken[names.now] && convinces(was[names.was], now[names.now]) {
				accept(names)
			}
		}
	}
	for _, name := range kept {
		if !same[name.was] {
			accept(name)
		}
	}
	schemasOf := func(op *load.Operation) []*load.Schema { return append(op.RequestSchemas(), op.ResponseSchemas()...) }
	for _, op := range operations {
		before, after := op.was.Source, op.now.Source
		follow(schemasOf(before), schemasOf(after), before.Pointer, after.Pointer)
	}
	before := groupBy(removed, func(name string) string { return c.was.shape(was[name]) })
	after := groupBy(added, func(name string) string { return c.now.shape(now[name]) })
	for _, shape := range keysOf(before) {
		if len(before[shape]) == 1 && len(after[shape]) == 1 {
			accept(pair[string]{before[shape][0], after[shape][0]})
		}
	}
	acceptLeads(func(was, now *load.Schema) bool { return c.was.shape(was) == c.now.shape(now) })
	acceptLeads(c.alike)
}

// alike reports whether two schemas share at least half of their members, values or branches.
func (c *comparison) alike(was, now *load.Schema) bool {
	traits := func(s *side, schema *load.Schema) (all []string) {
		for _, b := range s.choiceOf(schema).branches {
			own := slices.Concat(keysOf(b.Properties), b.values)
			if own == nil {
				own = []string{b.typ + "#" + b.byComponent()}
			}
			all = append(all, own...)
		}
		return all
	}
	shared, removed, added := match(traits(c.was, was), traits(c.now, now), itself)
	return len(shared) >= max(len(removed), len(added))
}

// shape is a digest of what a schema admits. It leaves out the names of the
// components that the other side lacks, so that one rename does not hide another.
func (s *side) shape(schema *load.Schema) string {
	if digest, known := s.shapes[schema]; known || schema == nil {
		return digest
	}
	s.shapes[schema] = "itself"
	facts := []string{fmt.Sprintf("%q %t %t %q %q %q %q %s", phrase(!s.exclusive[schema.Ref], schema.Ref), schema.Ref == "",
		schema.Never, schema.Types, schema.Format+schema.ContentEncoding, schema.Required, schema.Conditions, s.shape(schema.PropertyNames))}
	add := func(keyword, value string) { facts = append(facts, keyword+"\x00"+value) }
	for _, value := range s.read.Listed(schema) {
		add("value", canonical(value))
	}
	for keyword, value := range schema.Constraints {
		add(keyword, canonical(value))
	}
	for name, member := range schema.Properties {
		add("member "+name, s.shape(member))
	}
	for i, content := range contents(schema) {
		add(fmt.Sprint("content ", i), s.shape(content))
	}
	for i, part := range slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf) {
		add("part"+phrase(i < len(schema.AllOf), " of all"), s.shape(part))
	}
	slices.Sort(facts)
	s.shapes[schema] = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(facts, "\n"))))
	return s.shapes[schema]
}

// candidate is a member or a parameter that only one side has, with the walk at its site.
type candidate struct {
	walker
	name, description string
	schema            *load.Schema
	required          bool
}

// findSuccessors notes, at each removed candidate, the one added candidate that
// has the same schema. That alone does not show that the two mean the same, and
// a rewritten service would compile either way. So the Go field counts as
// renamed only if the descriptions are the same, or one name extends the other.
func (c *comparison) findSuccessors(removed, added []candidate) {
	group := func(s *side, candidates []candidate) map[string][]candidate {
		return groupBy(candidates, func(m candidate) string {
			key := s.shape(m.schema) + canonical(m.schema.Default) + phrase(m.required, "!")
			for _, reference := range references(nil, m.schema) {
				key += " " + s.nameNow(reference.Ref)
			}
			return key
		})
	}
	before, after := group(c.was, removed), group(c.now, added)
	for key, rivals := range before {
		const most = 20 // More rivals than this are a rewritten object, and not worth comparing in pairs.
		if len(rivals) > most || len(after[key]) > most {
			continue
		}
		for _, was := range rivals {
			heirs := where(after[key], func(now candidate) bool { return sameMeaning(was, now) })
			switch {
			case len(heirs) == 1 && !slices.ContainsFunc(rivals, func(rival candidate) bool { return rival.site != was.site && sameMeaning(rival, heirs[0]) }):
				if heirs[0].name == was.name { // a parameter in another location
					was.note(renames, "sent elsewhere in the request")
				} else {
					was.note(renames, "renamed to %s", Quote(heirs[0].name))
				}
				heirs[0].site.effects |= renames
				c.move(was.site.was, heirs[0].site.now)
				c.move(was.schema.Pointer, heirs[0].schema.Pointer)
			case len(rivals) == 1 && len(after[key]) == 1:
				was.note(harmless, "perhaps replaced by %s", Quote(after[key][0].name))
			}
		}
	}
}

// opposites are words that turn or shift the meaning of a name that they join.
var opposites = setOf(strings.Fields("no non not without exclude excluded except ignore ignored skip omit disable disabled min max " +
	"first last previous prev next old new start end from to before after parent child"))

func sameMeaning(was, now candidate) bool {
	shared, lost, gained := match(wordsOf(was.name), wordsOf(now.name), itself)
	switch {
	case slices.ContainsFunc(slices.Concat(lost, gained), func(word string) bool { return opposites[word] }):
		return false
	case was.description != "" && now.description != "":
		return was.description == now.description
	}
	return shared != nil && (lost == nil || gained == nil)
}

func wordsOf(text string) []string {
	return strings.Fields(strings.ToLower(strings.Join(model.Words(text), " ")))
}

// findReplacement gives the site the operation of NEW that most likely does the work of one of OLD, if one does.
// The evidence is the words that their paths share, the same reply, and being new.
func (w walker) findReplacement(op *model.Operation, added []*model.Operation) {
	words := func(op *model.Operation) []string { return wordsOf(strings.TrimPrefix(op.Route, "/api/")) }
	reply := func(s *side, op *model.Operation) string {
		if schema := op.Outcomes[0].Schema; schema != nil {
			return s.nameNow(schema.Ref) + s.shape(schema)
		}
		return ""
	}
	best, wasWords, wasReply, isAdded := 0.949, words(op), reply(w.was, op), setOf(added)
	for _, other := range w.now.Operations() {
		sameReply := wasReply != "" && wasReply == reply(w.now, other)
		if sentAs(other) == sentAs(op) || !sameReply && (!isAdded[other] || other.Source.Method != op.Source.Method) {
			continue
		}
		shared, lost, gained := match(wasWords, words(other), itself)
		score := float64(2*len(shared)) / float64(max(2*len(shared)+len(lost)+len(gained), 1))
		if sameReply {
			score += 0.4
		}
		if isAdded[other] {
			score += 0.2
		}
		if other.Source.Method != op.Source.Method {
			score -= 0.4
		}
		if score > best {
			best = score
			w.site.Replacements, w.site.Reach.Replacement = []Operation{operationOf(other.Source)}, other.FullName()
		}
	}
}
