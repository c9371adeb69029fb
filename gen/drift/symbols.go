package drift

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/model"
)

// lineage says what becomes of each Go symbol of OLD, and why.
type lineage struct {
	*comparison
	heirs  map[*model.Symbol]*model.Symbol // nil for a symbol that is gone
	causes map[*model.Symbol][]*site       // of each broken symbol

	users        map[string][]*model.Symbol // the broken symbols that mention each type
	fields       map[string][]*model.Symbol // the broken ones, by name
	unionGetters map[string]*model.Symbol   // the broken ones, by name
}

// compareSymbols gives each symbol of OLD that NEW lacks, or has in another form, to the sites that caused that.
func (c *comparison) compareSymbols(operations []pair[*model.Operation]) *lineage {
	l := &lineage{
		comparison:   c,
		heirs:        c.renamedGroups(operations),
		causes:       map[*model.Symbol][]*site{},
		users:        map[string][]*model.Symbol{},
		fields:       map[string][]*model.Symbol{},
		unionGetters: map[string]*model.Symbol{},
	}
	broken := where(slices.Collect(maps.Values(c.was.Symbols())), l.isBroken)
	slices.SortFunc(broken, func(a, b *model.Symbol) int { return cmp.Compare(a.ID, b.ID) })
	for _, s := range broken {
		for _, id := range model.Mentions(s.ID + " " + s.Type) {
			l.users[id] = append(l.users[id], s)
		}
		if s.Role == model.RoleGetter && s.Parent.Type == "interface" {
			l.unionGetters[path.Ext(s.ID)] = s
		} else if s.Role == model.RoleMember {
			l.fields[path.Ext(s.ID)] = append(l.fields[path.Ext(s.ID)], s)
		}
	}
	for _, s := range broken {
		for _, cause := range l.blame(s) {
			cause.broken = append(cause.broken, s)
		}
	}
	return l
}

// renamedGroups returns the heirs of each service of package api whose tag is gone, and whose operations all have one new tag.
func (c *comparison) renamedGroups(operations []pair[*model.Operation]) map[*model.Symbol]*model.Symbol {
	was, now, heirs := c.was.Symbols(), c.now.Symbols(), map[*model.Symbol]*model.Symbol{}
	for _, ops := range groupBy(operations, func(op pair[*model.Operation]) string { return op.was.Group.Name }) {
		from, to := ops[0].was.Group, ops[0].now.Group
		if now["api."+from.TypeName] == nil && !slices.ContainsFunc(ops, func(op pair[*model.Operation]) bool { return op.now.Group != to }) {
			heirs[was["api."+from.TypeName]] = now["api."+to.TypeName]
			heirs[was["api.Client."+from.Name]] = now["api.Client."+to.Name]
		}
	}
	return heirs
}

// heir returns what a symbol of OLD becomes in NEW, or nil. That is the symbol
// with the same role at the same origin, whatever its name, or else its namesake.
func (l *lineage) heir(s *model.Symbol) *model.Symbol {
	namesake := l.now.Symbols()[s.ID]
	if l.stays(s, namesake) {
		return namesake // Most symbols end here.
	}
	heir, known := l.heirs[s]
	if known {
		return heir
	}
	l.heirs[s] = nil // A type's own ID mentions it.
	origin := l.originNow(s.Origin)
	if strings.HasPrefix(origin, "/variants/") { // Such a type has no schema, and is known by what it holds.
		origin = l.respell(origin)
	}
	id, isMember := s.ID, s.Parent != nil && strings.HasPrefix(s.ID, s.Parent.ID+".")
	if isMember && (l.idNow(s.Parent.ID) != s.Parent.ID || s.Type == "variant") {
		id = l.respell(id)
	}
	if held := model.Mentions(s.Type); isMember && s.Parent.Role == model.RoleResult && len(held) == 1 && path.Ext(held[0]) == path.Ext(id) {
		id = strings.TrimSuffix(id, path.Ext(id)) + path.Ext(l.idNow(held[0])) // A result's field is named after its type.
	}
	if heir = l.now.Symbols()[id]; heir == nil || heir.Origin != origin {
		for _, other := range l.now.symbolsAt(origin) {
			if other.Role == s.Role && (!isMember || other.Parent == l.heir(s.Parent)) {
				heir = other
				break
			}
		}
	}
	l.heirs[s] = cmp.Or(heir, namesake)
	return l.heirs[s]
}

// stays reports whether a symbol and its type have the origins of their namesakes in NEW.
func (l *lineage) stays(s, namesake *model.Symbol) bool {
	return namesake != nil && namesake.ID == s.ID && namesake.Origin == s.Origin &&
		(len(l.moved) == 0 || l.originNow(s.Origin) == s.Origin) && (s.Parent == nil || l.stays(s.Parent, namesake.Parent))
}

// idNow returns the ID in NEW of a symbol of OLD. One that is gone keeps its ID.
func (l *lineage) idNow(id string) string {
	if s := l.was.Symbols()[id]; s != nil {
		return cmp.Or(l.heir(s), s).ID
	}
	return id
}

// respell gives the renamed types in a symbol's ID or type their new names.
func (l *lineage) respell(text string) string { return model.Respell(text, l.idNow) }

func (l *lineage) isBroken(s *model.Symbol) bool {
	heir := l.heir(s)
	if heir == nil || heir.ID != s.ID || heir.Type != s.Type {
		return heir == nil || s.Type != "variant" // The rename of a variant is that of its type.
	}
	return heir.Value != s.Value && (l.byOrigin[s.Origin] == nil || !l.byOrigin[s.Origin].follows)
}

func (l *lineage) breakOf(s *model.Symbol, isNeeded bool) Break {
	b := Break{Symbol: s.ID, Old: declaration(s), Runtime: isNeeded}
	if heir := l.heir(s); heir != nil {
		b.New, b.RenamedTo = declaration(heir), phrase(heir.ID != s.ID, heir.ID)
	}
	return b
}

// declaration is a symbol's type, with a constant's value, since code that compiles may rest on either.
func declaration(s *model.Symbol) string {
	return s.Type + phrase(strings.HasPrefix(s.Type, "const "), " = "+s.Value)
}

// neededBy returns the symbols that cause misfits, with the leaders that a report lists in their place.
func (l *lineage) neededBy(misfits []Misfit) map[*model.Symbol]bool {
	needed := map[*model.Symbol]bool{}
	for _, m := range misfits {
		for s := l.was.Symbols()[m.symbol]; s != nil; s = l.leader(s) {
			needed[s] = true
		}
	}
	return needed
}

// leader returns the broken symbol whose break explains that of another, or nil.
// The report lists only the leader. A type leads its fields, constants and methods,
// except one that has a change of its own. A field leads its getter. A union's
// getter leads the getters that its variants have only in order to implement it.
func (l *lineage) leader(s *model.Symbol) *model.Symbol {
	switch isGetter := s.Role == model.RoleGetter; {
	case isGetter && l.isBroken(s.Reads) && s.Reads.Parent == s.Parent:
		return s.Reads
	case s.Parent != nil && l.isBroken(s.Parent):
	case isGetter && s.Parent.Type != "interface":
		return l.unionGetters[path.Ext(s.ID)]
	default:
		return nil
	}
	own, heir := l.siteAt(s.Origin), l.heir(s)
	if own != nil && own.has(reshapes) && s.Role != model.RoleGetter && s.Origin != s.Parent.Origin {
		if heir == nil || l.respell(s.Type) != heir.Type || s.Role == model.RoleMember && path.Ext(s.ID) != path.Ext(heir.ID) {
			return nil
		}
	}
	return s.Parent
}

// blame returns the sites that broke a symbol. It returns nil for a symbol whose causes are still being sought.
func (l *lineage) blame(s *model.Symbol) (causes []*site) {
	if known, sought := l.causes[s]; sought {
		return known
	}
	l.causes[s] = nil
	add := func(cause *site) {
		if cause == nil {
			cause = l.bystander(s)
		}
		if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	switch leader, heir := l.leader(s), l.heir(s); {
	case leader != nil:
		causes = l.blame(leader)
	case heir == nil:
		add(l.whyGone(s))
	default:
		was, now := partsOf(s, heir), partsOf(heir, s)
		// A part that differs only in a type's name broke with that type. Any other difference has a change of its own.
		for i, part := range was {
			if l.respell(part.Text) != now[i].Text && part.Text != now[i].Text {
				add(l.search(part.Origin, reshapes))
			} else if part.Text != now[i].Text && (heir.ID == s.ID || s.Role == model.RoleGetter) {
				mentions := model.Mentions(part.Text)
				add(last(l.blame(l.was.Symbols()[mentions[slices.IndexFunc(mentions, func(id string) bool { return l.idNow(id) != id })]])))
			}
		}
		if heir.ID != s.ID && (causes == nil || s.Parent == nil) {
			add(l.search(s.Origin, renames))
		}
	}
	l.causes[s] = causes
	return causes
}

// partsOf splits a method's signature into its parameters, body and results,
// which have different causes. Any other symbol is one part.
func partsOf(s, other *model.Symbol) []model.Part {
	if s.Role == other.Role && (s.Role == model.RoleCall || s.Role == model.RolePages || s.Role == model.RoleItems) {
		return s.Parts
	}
	return []model.Part{{Origin: s.Origin, Text: declaration(s)}}
}

func last(sites []*site) *site {
	if len(sites) == 0 {
		return nil
	}
	return sites[len(sites)-1]
}

// whyGone returns the change that removed a symbol, or nil. A type that no one
// schema gives, such as wire.String, goes with the last symbol that mentioned it.
func (l *lineage) whyGone(s *model.Symbol) *site {
	for _, part := range append(slices.Clone(s.Parts), model.Part{Origin: s.Origin}) {
		if cause := l.search(part.Origin, reshapes); cause != nil {
			return cause
		}
	}
	if s.Role == model.RoleGetter { // A union loses a getter when any of its variants changes.
		for _, field := range l.fields[path.Ext(s.Reads.ID)] {
			if l.was.Symbols()[s.Parent.ID+".(*"+field.Parent.ID+")"] != nil {
				return last(l.blame(field))
			}
		}
	}
	if s.Parent != nil && s.Role != model.RoleConstant { // An inherited field has its origin in another schema.
		return l.search(s.Parent.Origin, reshapes)
	}
	for _, user := range l.users[s.ID] {
		if causes := l.blame(user); causes != nil {
			return last(causes)
		}
	}
	return nil
}

// bystander returns a site for a symbol that breaks though its own part of the contract
// is the same, as when a new schema takes its Go name. It notes that as a change.
func (l *lineage) bystander(s *model.Symbol) (cause *site) {
	for around := range ancestry(s.Origin) {
		cause = cmp.Or(cause, l.siteAt(around))
	}
	if cause == nil {
		cause = l.open(siteKey{subject: OfSymbol, label: s.ID}, s.ID, traffic{}).site
	}
	switch w, holder := (walker{site: cause}), l.now.Symbols()[s.ID]; {
	case holder != nil && holder != l.heir(s):
		w.note(renames, "the Go name %s goes to %s", Quote(s.ID), Quote(holder.Origin))
	case cause.Details == nil:
		w.note(harmless, "its Go form changes, though its JSON does not")
	}
	return cause
}
