package drift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// effect is what a difference may do, wherever it stands.
type effect uint8

const (
	reshapes      effect = 1 << iota // it may change a Go symbol
	renames                          // it may change a Go name
	narrows                          // a value that OLD admits is refused: bad in a request
	strays                           // a value is not what OLD's reader counts on: bad where a client must read it
	breaksClients                    // bad here

	harmless effect = 0
)

// when returns the effect if a condition holds.
func (e effect) when(condition bool) effect {
	if condition {
		return e
	}
	return harmless
}

// siteKey identifies a site. One that several schemas share, as a member of
// an allOf's base is, has one key and so gives one change.
type siteKey struct {
	subject  Subject
	was, now string // origins, as package surface has them; one may be empty
	label    string // tells apart the sites of one origin
}

// site is one subject of either contract. It is a change once it has a note.
type site struct {
	siteKey
	kind                Kind
	name, file, pointer string

	notes   []string
	effects effect
	traffic []*traffic
	breaks  []Break

	// What its Go symbols are made of: sites within it, and the origins of components that it refers to.
	parts  []*site
	refers []string
}

// open returns the site of a key, which gets its name from the first to ask.
func (c *comparison) open(key siteKey, name string) *site {
	s := c.byKey[key]
	if s != nil {
		return s
	}
	s = &site{siteKey: key, name: name, pointer: cmp.Or(key.now, key.was)}
	switch {
	case key.was == "":
		s.kind = Added
	case key.now == "":
		s.kind = Removed
	}
	c.byKey[key], c.sites = s, append(c.sites, s)
	if first := c.byOrigin[key.was]; first != nil {
		first.parts = append(first.parts, s) // as a member that only one heir loses
	}
	c.locate(s, key.was, key.now)
	return s
}

// locate makes a site the one of an origin, unless that has one already.
func (c *comparison) locate(s *site, was, now string) {
	if was == "" || c.byOrigin[was] != nil {
		return
	}
	c.byOrigin[was] = s
	if now != "" {
		c.moved[was] = now
	}
}

// walk is the visit of one component, or of one part of an operation.
type walk struct {
	*traffic
	seen map[pair[*load.Schema]]bool
	// A trial compares two schemas of which one replaces the other. All that
	// it finds goes to one site, which is no part of the report.
	trial bool
}

// place is where a walk stands.
type place struct {
	*site
	walk   *walk
	duty   duty
	within string // the way from the site to here, as the start of a note
}

// visit starts a walk at a site.
func (s *site) visit(t *traffic) place {
	s.traffic = append(s.traffic, t)
	return place{site: s, walk: &walk{traffic: t, seen: map[pair[*load.Schema]]bool{}}}
}

// enter moves to a site of its own below p.
func (c *comparison) enter(p place, key siteKey, separator string) place {
	if p.walk.trial {
		return p.inside(quote(key.label))
	}
	s := c.open(key, p.name+separator+key.label)
	s.traffic = append(s.traffic, p.walk.traffic)
	return place{site: s, walk: p.walk, duty: p.duty}
}

func (p place) inside(part string) place {
	p.within += part + ": "
	return p
}

// note records a difference. The contract's text in it must be quoted.
func (p place) note(e effect, format string, args ...any) {
	e |= breaksClients.when(e&narrows != 0 && p.walk.sent || e&strays != 0 && p.duty.strict)
	switch text := p.within + fmt.Sprintf(format, args...); {
	case p.walk.trial:
		if worst := e&^p.effects&(breaksClients|strays) != 0; worst && p.effects&breaksClients == 0 {
			p.notes = []string{text}
		}
	case !slices.Contains(p.notes, text):
		p.notes = append(p.notes, text)
	}
	p.effects |= e
}

// differs notes that a property has another value, if it has. Empty stands for none.
func (p place) differs(e effect, property, was, now string) {
	switch {
	case was == now:
	case was == "":
		p.note(e, "%s is now %s", property, quote(now))
	case now == "":
		p.note(e, "%s %s is gone", property, quote(was))
	default:
		p.note(e, "%s is now %s, was %s", property, quote(now), quote(was))
	}
}

// toggles notes that something became true, with the effect on, or ceased to be, with the effect off.
func (p place) toggles(what string, was, now bool, on, off effect) {
	switch {
	case now && !was:
		p.note(on, "now %s", what)
	case was && !now:
		p.note(off, "no longer %s", what)
	}
}

const deprecatedNote = "now deprecated"

func (p place) deprecation(was, now bool) { p.toggles("deprecated", was, now, harmless, harmless) }
