package drift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// effect is what a difference may do. [walker.note] turns the three that
// depend on how a site is used into one of the two that break clients.
type effect uint16

const (
	reshapes   effect = 1 << iota // It may change the type of a Go symbol, or remove one.
	renames                       // It may change the name of a Go symbol.
	deprecates                    // The subject becomes deprecated.
	blocks                        // generate refuses NEW because of it.

	refused // A value that OLD admits is refused or understood otherwise. This matters in a request.
	misread // A value arrives that OLD's SDK takes for another. This matters in a response.
	unmet   // A value may be missing or unknown. This matters where a client must have it.

	breaksClients // It breaks every deployed client that calls one of the site's operations.
	breaksField   // It breaks only the deployed clients that set or read the site's own field.

	harmless effect = 0
)

// when returns the effect if a condition holds.
func (e effect) when(condition bool) effect {
	if condition {
		return e
	}
	return harmless
}

// siteKey identifies a site. A member that several schemas inherit has one
// key, and so gives one change.
type siteKey struct {
	subject  Subject
	was, now string // the origins of its Go symbols; one is empty for an addition or a removal
	label    string // tells apart the sites of one origin
}

// site is one subject of either contract. It is a change once it has a note.
type site struct {
	siteKey
	kind                Kind
	name, file, pointer string

	notes       []string
	harm        string // the first note that can harm a deployed client
	effects     effect
	traffic     []*traffic
	replacement *load.Operation
	follows     bool // Its Go constant exists to follow the contract, so another value is no break.

	breaks []Break  // the broken symbols that the report lists
	broken []string // those, and the symbols that go with them

	// A symbol can also break because of what it is made of.
	parts  []*site  // the sites within this one
	refers []string // the origins of the components that it refers to
}

// open returns the site of a key. The first caller gives it its name.
func (c *comparison) open(key siteKey, name string) *site {
	s := c.byKey[key]
	if s != nil {
		return s
	}
	s = &site{siteKey: key, name: name, pointer: cmp.Or(key.now, key.was)}
	if key.was == "" {
		s.kind = Added
	} else if key.now == "" {
		s.kind = Removed
	}
	c.byKey[key], c.sites = s, append(c.sites, s)
	if first := c.byOrigin[key.was]; first != nil {
		first.parts = append(first.parts, s) // an inherited member that changes in only one schema
	}
	c.locate(s, key.was, key.now)
	return s
}

// locate records that an origin of OLD belongs to a site, and where it is in NEW. The first record stays.
func (c *comparison) locate(s *site, was, now string) {
	if was != "" && c.byOrigin[was] == nil {
		c.byOrigin[was] = s
		c.move(was, now)
	}
}

// move records where an origin of OLD is in NEW.
func (c *comparison) move(was, now string) {
	if now != "" && now != was {
		c.moved[was], c.movedIn[rootOf(was)] = now, true
	}
}

// rootOf returns the first three tokens of an origin, which name its component or its operation.
func rootOf(origin string) string {
	slashes := 0
	for i := range len(origin) {
		if origin[i] == '/' {
			if slashes++; slashes > 3 {
				return origin[:i]
			}
		}
	}
	return origin
}

// siteAt returns the site that an origin of OLD belongs to, or nil. A component
// that has not changed is walked only now, when a broken symbol leads to it.
func (c *comparison) siteAt(origin string) *site {
	if walk := c.putOff[rootOf(origin)]; walk != nil {
		delete(c.putOff, rootOf(origin))
		walk()
	}
	return c.byOrigin[origin]
}

// walker compares one component, or one part of an operation, and notes the
// differences at a site. It is passed by value, so a step down changes a copy.
type walker struct {
	*comparison
	site    *site
	within  string // the way from the site to here, as the start of a note
	traffic *traffic
	seen    map[pair[*load.Schema]]bool

	sent, returned bool
	optional       bool // A client sends the value only if its code sets the field.
	duty           duty
	trial          bool // See [walker.try].
}

// visit starts a walk at a site.
func (c *comparison) visit(s *site, t *traffic) walker {
	s.traffic = append(s.traffic, t)
	return walker{comparison: c, site: s, traffic: t, sent: t.sent, returned: t.returned, seen: map[pair[*load.Schema]]bool{}}
}

// enter steps down to a member or a value, which has a site of its own.
func (w walker) enter(key siteKey, separator string) walker {
	w.site, w.within, w.optional = w.open(key, w.site.name+separator+key.label), "", false
	w.site.traffic = append(w.site.traffic, w.traffic)
	return w
}

// inside steps down to a part that has no site of its own, such as a list's items.
func (w walker) inside(part string) walker {
	w.within += part + ": "
	return w
}

// note records a difference. The caller quotes any text from the contract.
func (w walker) note(e effect, format string, args ...any) {
	switch isRefused := e&refused != 0 && w.sent; {
	case isRefused && !w.optional, e&(unmet|misread) != 0 && w.duty.strict:
		e |= breaksClients
	case isRefused, e&misread != 0 && w.returned:
		e |= breaksField
	}
	s, text := w.site, w.within+fmt.Sprintf(format, args...)
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
	if s.effects |= e; e&(breaksClients|breaksField|unmet) != 0 {
		s.harm = cmp.Or(s.harm, text)
	}
}

// differs notes that something has another value, if it has. Empty stands for no value.
func (w walker) differs(e effect, what, was, now string) {
	switch {
	case was == now:
	case was == "":
		w.note(e, "%s is now %s", what, Quote(now))
	case now == "":
		w.note(e, "%s %s is gone", what, Quote(was))
	default:
		was, now = contrast(was, now)
		w.note(e, "%s is now %s, was %s", what, Quote(now), Quote(was))
	}
}

// toggles notes that something became true, with the effect on, or ceased to be true, with the effect off.
func (w walker) toggles(what string, was, now bool, on, off effect) {
	if now && !was {
		w.note(on, "now %s", what)
	} else if was && !now {
		w.note(off, "no longer %s", what)
	}
}

// phrase returns words if they apply.
func phrase(applies bool, words string) string {
	if applies {
		return words
	}
	return ""
}
