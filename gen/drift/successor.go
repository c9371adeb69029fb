package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// findRenamedMembers looks among an object's added members for each of the removed ones.
func (w walker) findRenamedMembers(removed map[string]walker, was, now *load.Schema) {
	if len(removed) == 0 {
		return
	}
	added := slices.DeleteFunc(keysOf(now.Properties), func(name string) bool { return was.Properties[name] != nil })
	named := func(object *load.Schema, names []string) (all []candidate) {
		for _, name := range names {
			s := object.Properties[name]
			all = append(all, candidate{name, s.Description, s.Pointer, s, slices.Contains(object.Required, name)})
		}
		return all
	}
	w.findSuccessors(removed, named(was, keysOf(removed)), named(now, added))
}

// findRenamedParameters looks among an operation's added parameters for each of the removed ones.
func (c *comparison) findRenamedParameters(gone map[string]walker, op pair[*model.Operation], removed, added []*model.Param) {
	named := func(op *model.Operation, params []*model.Param) (all []candidate) {
		for _, p := range params {
			all = append(all, candidate{p.JSON, p.Source.Description, model.OfParameter(op.Source, &p.Source), cmp.Or(p.Schema, anyValue), p.Required})
		}
		return all
	}
	c.findSuccessors(gone, named(op.was, removed), named(op.now, added))
}

// candidate is a member or a parameter that only one side has.
type candidate struct {
	name, description, origin string
	schema                    *load.Schema
	required                  bool
}

// findSuccessors notes, at each removed candidate, the one added candidate that
// has the same schema. That alone does not show that the two mean the same, and
// a rewritten service would compile either way. So the Go field counts as
// renamed only if the descriptions are the same, or one name extends the other.
func (c *comparison) findSuccessors(at map[string]walker, removed, added []candidate) {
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
			heirs := slices.DeleteFunc(slices.Clone(after[key]), func(now candidate) bool { return !sameMeaning(was, now) })
			switch {
			case len(heirs) == 1 && !slices.ContainsFunc(rivals, func(rival candidate) bool { return rival != was && sameMeaning(rival, heirs[0]) }):
				if heirs[0].name == was.name { // a parameter in another location
					at[was.name].note(renames, "sent elsewhere in the request")
				} else {
					at[was.name].note(renames, "renamed to %s", Quote(heirs[0].name))
				}
				c.newNames[heirs[0].origin] = true
				c.move(was.origin, heirs[0].origin)
				c.move(was.schema.Pointer, heirs[0].schema.Pointer)
			case len(rivals) == 1 && len(after[key]) == 1:
				at[was.name].note(harmless, "perhaps replaced by %s", Quote(after[key][0].name))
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

// findRenamedGroups gives a service of package api an heir when its tag is gone, and all its operations have one new tag.
func (c *comparison) findRenamedGroups(operations []pair[*model.Operation]) {
	heirs := map[*model.Group][]*model.Group{}
	for _, op := range operations {
		if g := op.was.Group; c.now.symbols["api."+g.TypeName] == nil && !slices.Contains(heirs[g], op.now.Group) {
			heirs[g] = append(heirs[g], op.now.Group)
		}
	}
	for g, now := range heirs {
		if len(now) == 1 {
			c.heirs[c.was.symbols["api."+g.TypeName]] = c.now.symbols["api."+now[0].TypeName]
			c.heirs[c.was.symbols["api.Client."+g.Name]] = c.now.symbols["api.Client."+now[0].Name]
		}
	}
}

// replacement returns the operation of NEW that most likely does the work of one of OLD, or nil.
// The evidence is the words that their paths share, the same reply, and being new.
func (c *comparison) replacement(op *model.Operation, added []*model.Operation) (best *load.Operation) {
	words := func(op *model.Operation) []string { return wordsOf(strings.TrimPrefix(op.Route, "/api/")) }
	reply := func(s *side, op *model.Operation) string {
		if schema := op.Outcomes[0].Schema; schema != nil {
			return s.nameNow(schema.Ref) + s.shape(schema)
		}
		return ""
	}
	bestScore, wasWords, wasReply, isAdded := 0.949, words(op), reply(c.was, op), map[*model.Operation]bool{}
	for _, other := range added {
		isAdded[other] = true
	}
	for _, other := range c.now.Operations() {
		sameReply := wasReply != "" && wasReply == reply(c.now, other)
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
		if score > bestScore {
			best, bestScore = other.Source, score
		}
	}
	return best
}
