package drift

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/surface"
)

// tracer gives each Go symbol of OLD that NEW lacks, or has otherwise, to the site that caused it.
type tracer struct {
	*comparison
	broken      map[string]*surface.Symbol
	mentionedBy map[string][]*surface.Symbol // the broken symbols that name each type
	causes      map[*surface.Symbol]*site    // nil while one is sought
}

func (c *comparison) traceBreaks() {
	t := tracer{c, map[string]*surface.Symbol{}, map[string][]*surface.Symbol{}, map[*surface.Symbol]*site{}}
	for id, was := range c.was.surface {
		now := c.now.surface[id]
		if now == nil || declaration(now) != declaration(was) || was.Parent == nil && cmp.Or(t.counterpart(was), now) != now {
			t.broken[id] = was
		}
	}
	ids := keysOf(t.broken)
	for _, id := range ids {
		for _, mentioned := range surface.Mentions(id + " " + t.broken[id].Type) {
			t.mentionedBy[mentioned] = append(t.mentionedBy[mentioned], t.broken[id])
		}
	}
	for _, id := range ids {
		t.cause(t.broken[id])
	}
}

// declaration is a symbol's type, with a constant's value: code that compiles may rest on either.
func declaration(s *surface.Symbol) string {
	return s.Type + phrase(strings.HasPrefix(s.Type, "const "), " = "+s.Value)
}

// cause traces a broken symbol, once, and returns the site to blame.
func (t *tracer) cause(s *surface.Symbol) *site {
	if cause, sought := t.causes[s]; sought {
		return cause
	}
	t.causes[s] = nil
	heir := t.heir(s)
	// What belongs to a type that is gone or renamed goes with it, and is no break of its own.
	follows := s.Parent != nil && t.broken[s.Parent.ID] != nil
	var causes []*site
	switch {
	case heir == nil && follows:
		causes = t.ownChange(s)
	case heir == nil:
		causes = []*site{t.removal(s)}
	case heir.ID != s.ID && !follows && t.respell(s.ID, s) != heir.ID:
		causes = append(t.reshaping(s, heir, false), t.orElse(t.search(s.Origin, renames), s))
	case follows && t.respell(s.Type, s) != heir.Type:
		causes = t.ownChange(s)
	case heir.ID == s.ID:
		causes = t.reshaping(s, heir, true)
	}
	for _, cause := range causes {
		if n := len(cause.breaks); n == 0 || cause.breaks[n-1].Symbol != s.ID {
			cause.breaks = append(cause.breaks, t.describe(s, heir))
		}
	}
	if len(causes) == 0 {
		delete(t.causes, s)
		return t.follow(s)
	}
	t.causes[s] = causes[len(causes)-1]
	return t.causes[s]
}

// follow returns the cause of the type that a symbol goes with.
func (t *tracer) follow(s *surface.Symbol) *site {
	if s.Parent == nil || t.broken[s.Parent.ID] == nil {
		return nil
	}
	return t.cause(s.Parent)
}

func (t *tracer) describe(s, heir *surface.Symbol) Break {
	b := Break{Symbol: s.ID, Old: declaration(s)}
	if heir != nil {
		b.New, b.RenamedTo = declaration(heir), phrase(heir.ID != s.ID, heir.ID)
	}
	return b
}

// heir returns what a symbol became in NEW, or nil.
func (t *tracer) heir(s *surface.Symbol) *surface.Symbol {
	return cmp.Or(t.counterpart(s), t.now.surface[t.respell(s.ID, s)], t.now.surface[s.ID])
}

// counterpart returns the symbol that has the same role at the same place in NEW, whatever its name, or nil.
func (t *tracer) counterpart(s *surface.Symbol) *surface.Symbol {
	if s.Role == surface.Member { // several structs may have a field for one
		return nil
	}
	origin := s.Origin
	for prefix := range ancestry(origin) {
		if now, moved := t.moved[prefix]; moved {
			origin = now + origin[len(prefix):]
			break
		}
	}
	return t.now.symbols[symbolKey{origin, s.Role}]
}

// respell gives the renamed types in a symbol's ID or type their new names.
func (t *tracer) respell(text string, within *surface.Symbol) string {
	return surface.Respell(text, func(id string) string {
		if s := t.broken[id]; s != nil && s != within {
			return cmp.Or(t.heir(s), s).ID
		}
		return id
	})
}

// ownChange returns the site of a member or a value, if that changed too.
func (t *tracer) ownChange(s *surface.Symbol) []*site {
	if own := t.byOrigin[s.Origin]; own != nil && s.Origin != s.Parent.Origin && own.effects&reshapes != 0 {
		return []*site{own}
	}
	return nil
}

// removal returns why a symbol is gone. A type that stands for no one place, such
// as wire.String, goes with the last symbol that named it.
func (t *tracer) removal(s *surface.Symbol) *site {
	for _, part := range slices.Concat(s.Parts, []surface.Part{{Origin: s.Origin}}) {
		if cause := t.search(part.Origin, reshapes); cause != nil {
			return cause
		}
	}
	for _, user := range t.mentionedBy[s.ID] {
		if cause := t.cause(user); cause != nil {
			return cause
		}
	}
	return t.orElse(nil, s)
}

// reshaping returns why a symbol's type changed: a cause for each part of it
// that differs. Where only names in it differ, that is their rename, if withRenames is set.
func (t *tracer) reshaping(s, heir *surface.Symbol, withRenames bool) (causes []*site) {
	was, now := s.Parts, heir.Parts
	if s.Role != heir.Role || s.Role != surface.Call && s.Role != surface.Pages {
		was, now = []surface.Part{{Origin: s.Origin, Text: declaration(s)}}, []surface.Part{{Text: declaration(heir)}}
	}
	for i, part := range was {
		switch {
		case part.Text == now[i].Text:
		case t.respell(part.Text, s) != now[i].Text:
			causes = append(causes, t.orElse(t.search(part.Origin, reshapes), s))
		case withRenames:
			mentions := surface.Mentions(part.Text)
			renamed := mentions[slices.IndexFunc(mentions, func(id string) bool { return t.respell(id, s) != id })]
			causes = append(causes, t.orElse(t.cause(t.broken[renamed]), s))
		}
	}
	return causes
}

// orElse returns the cause, if one was found. Otherwise the symbol changed for
// another's sake, as when a new schema takes its name, and that is a change of its own.
func (t *tracer) orElse(cause *site, s *surface.Symbol) *site {
	if cause != nil {
		return cause
	}
	for prefix := range ancestry(s.Origin) {
		if cause = t.byOrigin[prefix]; cause != nil {
			break
		}
	}
	if cause == nil {
		cause = t.open(siteKey{subject: OfSymbol, label: s.ID}, s.ID)
		cause.kind = Changed
	}
	switch p, holder := cause.visit(&traffic{}), t.now.surface[s.ID]; {
	case holder != nil && holder != t.heir(s):
		p.note(renames, "the Go name %s goes to %s", quote(s.ID), quote(holder.Origin))
	case cause.notes == nil:
		p.note(harmless, "its Go form changes, though its JSON does not")
	}
	return cause
}

// search returns the nearest change with an effect: at an origin, in what that is made of, or around it.
func (c *comparison) search(origin string, e effect) *site {
	seen := map[*site]bool{nil: true}
	for prefix := range ancestry(origin) {
		for queue := []*site{c.byOrigin[prefix]}; len(queue) > 0; queue = queue[1:] {
			s := queue[0]
			switch {
			case seen[s]:
				continue
			case s.effects&e != 0:
				return s
			case e == renames: // a name comes from what is around
				continue
			}
			seen[s], queue = true, append(queue, s.parts...)
			for _, component := range s.refers {
				queue = append(queue, c.byOrigin[component])
			}
		}
	}
	return nil
}

// ancestry yields an origin and then each of the places around it.
func ancestry(origin string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for origin != "" && yield(origin) {
			origin = origin[:max(strings.LastIndexByte(origin, '/'), 0)]
		}
	}
}
