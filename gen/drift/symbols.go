package drift

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/model"
)

// heir returns what a symbol of OLD becomes in NEW, or nil. That is the symbol
// with the same role at the same origin, whatever its name, or else its namesake.
func (c *comparison) heir(s *model.Symbol) *model.Symbol {
	same := c.now.symbols[s.ID]
	if c.stays(s, same) {
		return same // Most symbols end here.
	}
	heir, known := c.heirs[s]
	if known {
		return heir
	}
	c.heirs[s] = nil // A type's own ID mentions it.
	origin := s.Origin
	if strings.HasPrefix(origin, "/variants/") { // Such a type has no schema, and is known by what it holds.
		origin = c.respell(origin)
	}
	for around := range ancestry(origin) {
		if now, moved := c.moved[around]; moved {
			origin = now + origin[len(around):]
			break
		}
	}
	id, isMember := s.ID, s.Parent != nil && strings.HasPrefix(s.ID, s.Parent.ID+".")
	if isMember && (cmp.Or(c.heir(s.Parent), s.Parent).ID != s.Parent.ID || s.Type == "variant") {
		id = c.respell(id)
	}
	if held := model.Mentions(s.Type); isMember && s.Parent.Role == model.RoleResult && len(held) == 1 && path.Ext(held[0]) == path.Ext(id) {
		id = strings.TrimSuffix(id, path.Ext(id)) + path.Ext(c.respell(held[0])) // A result's field is named after its type.
	}
	if heir = c.now.symbols[id]; heir == nil || heir.Origin != origin {
		for _, other := range c.now.symbolsAt(origin) {
			if other.Role == s.Role && (!isMember || other.Parent == c.heir(s.Parent)) {
				heir = other
				break
			}
		}
	}
	c.heirs[s] = cmp.Or(heir, same)
	return c.heirs[s]
}

// stays reports whether a symbol and its type have the origins of their counterparts of the same name.
func (c *comparison) stays(s, same *model.Symbol) bool {
	return same != nil && same.ID == s.ID && same.Origin == s.Origin && (len(c.movedIn) == 0 || !c.movedIn[rootOf(s.Origin)]) && (s.Parent == nil || c.stays(s.Parent, same.Parent))
}

// respell gives the renamed types in a symbol's ID or type their new names.
func (c *comparison) respell(text string) string {
	return model.Respell(text, func(id string) string {
		if s := c.was.symbols[id]; s != nil {
			return cmp.Or(c.heir(s), s).ID
		}
		return id
	})
}

// declaration is a symbol's type, with a constant's value, since code that compiles may rest on either.
func declaration(s *model.Symbol) string {
	if strings.HasPrefix(s.Type, "const ") {
		return s.Type + " = " + s.Value
	}
	return s.Type
}

func (c *comparison) isBroken(s *model.Symbol) bool {
	heir := c.heir(s)
	if heir == nil || heir.ID != s.ID || heir.Type != s.Type {
		return heir == nil || s.Type != "variant" // The rename of a variant is that of its type.
	}
	return heir.Value != s.Value && (c.byOrigin[s.Origin] == nil || !c.byOrigin[s.Origin].follows)
}

// blameBreaks gives each symbol of OLD that NEW lacks, or has in another form, to the sites that caused that.
func (c *comparison) blameBreaks() {
	var broken []*model.Symbol
	for _, s := range c.was.symbols {
		if c.isBroken(s) {
			broken = append(broken, s)
		}
	}
	slices.SortFunc(broken, func(a, b *model.Symbol) int { return cmp.Compare(a.ID, b.ID) })
	for _, s := range broken {
		for _, id := range model.Mentions(s.ID + " " + s.Type) {
			c.users[id] = append(c.users[id], s)
		}
		if s.Role == model.RoleGetter && s.Parent.Type == "interface" {
			c.unionGetters[path.Ext(s.ID)] = s
		} else if s.Role == model.RoleMember {
			c.users[path.Ext(s.ID)] = append(c.users[path.Ext(s.ID)], s)
		}
	}
	for _, s := range broken {
		leader := c.leader(s)
		for _, cause := range c.blame(s) {
			if cause.broken = append(cause.broken, s.ID); leader == nil {
				b := Break{Symbol: s.ID, Old: declaration(s)}
				if heir := c.heir(s); heir != nil {
					b.New, b.RenamedTo = declaration(heir), phrase(heir.ID != s.ID, heir.ID)
				}
				cause.breaks = append(cause.breaks, b)
			}
		}
	}
}

// leader returns the broken symbol that a symbol merely goes with, or nil. The
// report lists only the leader. A field, constant or method goes with its type,
// unless it has changed by itself too. A getter goes with its field, or else with
// the getter of the union for whose sake it exists.
func (c *comparison) leader(s *model.Symbol) *model.Symbol {
	switch isGetter := s.Role == model.RoleGetter; {
	case isGetter && c.isBroken(s.Reads) && s.Reads.Parent == s.Parent:
		return s.Reads
	case s.Parent != nil && c.isBroken(s.Parent):
	case isGetter && s.Parent.Type != "interface":
		return c.unionGetters[path.Ext(s.ID)]
	default:
		return nil
	}
	own, heir := c.siteAt(s.Origin), c.heir(s)
	if own != nil && own.effects&reshapes != 0 && s.Role != model.RoleGetter && s.Origin != s.Parent.Origin {
		if heir == nil || c.respell(s.Type) != heir.Type || s.Role == model.RoleMember && path.Ext(s.ID) != path.Ext(heir.ID) {
			return nil
		}
	}
	return s.Parent
}

// blame returns the sites that broke a symbol. It returns nil for a symbol whose causes are still being sought.
func (c *comparison) blame(s *model.Symbol) (causes []*site) {
	if known, sought := c.blamed[s]; sought {
		return known
	}
	c.blamed[s] = nil
	add := func(cause *site) {
		if cause == nil {
			cause = c.bystander(s)
		}
		if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	switch leader, heir := c.leader(s), c.heir(s); {
	case leader != nil:
		causes = c.blame(leader)
	case heir == nil:
		add(c.whyGone(s))
	default:
		was, now := partsOf(s, heir), partsOf(heir, s)
		for i, part := range was {
			if c.respell(part.Text) != now[i].Text && part.Text != now[i].Text {
				add(c.search(part.Origin, reshapes))
			} else if part.Text != now[i].Text && (heir.ID == s.ID || s.Role == model.RoleGetter) {
				mentions := model.Mentions(part.Text)
				add(last(c.blame(c.was.symbols[mentions[slices.IndexFunc(mentions, func(id string) bool { return c.respell(id) != id })]])))
			}
		}
		if heir.ID != s.ID && (causes == nil || s.Parent == nil) {
			add(c.search(s.Origin, renames))
		}
	}
	c.blamed[s] = causes
	return causes
}

// partsOf splits a method's signature into its parameters, body and results,
// which have different causes. Any other symbol is one part.
func partsOf(s, other *model.Symbol) []model.Part {
	if s.Role == other.Role && IsCall(s) {
		return s.Parts
	}
	return []model.Part{{Origin: s.Origin, Text: declaration(s)}}
}

// IsCall reports whether a symbol is a method that calls the operation at its origin.
func IsCall(s *model.Symbol) bool {
	return s.Role == model.RoleCall || s.Role == model.RolePages || s.Role == model.RoleItems
}

func last(sites []*site) *site {
	if len(sites) == 0 {
		return nil
	}
	return sites[len(sites)-1]
}

// whyGone returns the change that removed a symbol, or nil. A type that no one
// schema gives, such as wire.String, goes with the last symbol that mentioned it.
func (c *comparison) whyGone(s *model.Symbol) *site {
	for _, part := range append(slices.Clone(s.Parts), model.Part{Origin: s.Origin}) {
		if cause := c.search(part.Origin, reshapes); cause != nil {
			return cause
		}
	}
	if s.Role == model.RoleGetter { // A union loses a getter when any of its variants changes.
		for _, field := range c.users[path.Ext(s.Reads.ID)] {
			if c.was.symbols[s.Parent.ID+".(*"+field.Parent.ID+")"] != nil {
				return last(c.blame(field))
			}
		}
	}
	if s.Parent != nil && s.Role != model.RoleConstant { // An inherited field has its origin in another schema.
		return c.search(s.Parent.Origin, reshapes)
	}
	for _, user := range c.users[s.ID] {
		if causes := c.blame(user); causes != nil {
			return last(causes)
		}
	}
	return nil
}

// bystander returns a site for a symbol that changed only for another's sake, as
// when a new schema takes its name. That is a change of its own.
func (c *comparison) bystander(s *model.Symbol) (cause *site) {
	for around := range ancestry(s.Origin) {
		cause = cmp.Or(cause, c.siteAt(around))
	}
	if cause == nil {
		cause = c.open(siteKey{subject: OfSymbol, label: s.ID}, s.ID)
		cause.kind = Changed
	}
	switch w, holder := c.visit(cause, &traffic{}), c.now.symbols[s.ID]; {
	case holder != nil && holder != c.heir(s):
		w.note(renames, "the Go name %s goes to %s", Quote(s.ID), Quote(holder.Origin))
	case cause.notes == nil:
		w.note(harmless, "its Go form changes, though its JSON does not")
	}
	return cause
}

// search returns the nearest change that has an effect: at an origin, in what that is made of, or around it.
func (c *comparison) search(origin string, e effect) *site {
	seen := map[*site]bool{nil: true}
	for around := range ancestry(origin) {
		for queue := []*site{c.siteAt(around)}; len(queue) > 0; queue = queue[1:] {
			switch s := queue[0]; {
			case seen[s]:
			case s.effects&e != 0:
				return s
			case e != renames: // A name comes only from what is around it.
				seen[s], queue = true, append(queue, s.parts...)
				for _, component := range s.refers {
					queue = append(queue, c.siteAt(component))
				}
			}
		}
	}
	return nil
}

// ancestry yields an origin, and then each origin around it.
func ancestry(origin string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for origin != "" && yield(origin) {
			origin = origin[:max(strings.LastIndexByte(origin, '/'), 0)]
		}
	}
}
