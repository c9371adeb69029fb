package drift

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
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

func (k siteKey) kind() Kind {
	if k.was == "" && k.now != "" {
		return Added
	} else if k.was != "" && k.now == "" {
		return Removed
	}
	return Changed
}

// site is one subject of either contract. It is reported once it has a note in its Details.
type site struct {
	Change
	was, now string // as in its key

	effects effect
	harm    string // the first note that can harm a deployed client
	traffic traffic
	follows bool            // Its Go constant exists to follow the contract, so another value is no break.
	broken  []*model.Symbol // the symbols of OLD that it breaks

	// A symbol can also break because of what it is made of.
	parts  []*site  // the sites within this one
	refers []string // the origins of the components that it refers to
}

// has reports whether the site has any of some effects.
func (s *site) has(e effect) bool { return s.effects&e != 0 }

// isField reports whether the site is a field in Go.
func (s *site) isField() bool { return s.Subject == OfMember || s.Subject == OfParameter }

// comparison holds the sites of two contracts.
type comparison struct {
	was, now *side

	sites    []*site
	byKey    map[siteKey]*site
	byOrigin map[string]*site  // by the origin in OLD
	moved    map[string]string // from an origin in OLD to its counterpart in NEW, where that is another
	putOff   map[string]func() // the walks of unchanged components, by origin; see [comparison.siteAt]
}

func newComparison(was, now *side) *comparison {
	return &comparison{was: was, now: now, byKey: map[siteKey]*site{}, byOrigin: map[string]*site{}, moved: map[string]string{}, putOff: map[string]func(){}}
}

// open starts a walk at the site of a key. The first caller gives the site its name.
func (c *comparison) open(key siteKey, name string, t traffic) walker {
	s := c.byKey[key]
	if s == nil {
		s = &site{was: key.was, now: key.now}
		s.Change = Change{Kind: key.kind(), Subject: key.subject, Name: name, Pointer: cmp.Or(key.now, key.was)}
		c.byKey[key], c.sites = s, append(c.sites, s)
		if first := c.byOrigin[key.was]; first != nil {
			first.parts = append(first.parts, s) // an inherited member that changes in only one schema
		}
		c.locate(s, key.was, key.now)
	}
	s.traffic.add(t)
	return walker{comparison: c, site: s, traffic: t, sent: t.sent, returned: t.returned, seen: map[pair[*load.Schema]]bool{}}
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
		c.moved[was] = now
	}
}

// originNow returns where an origin of OLD is in NEW. It moves with whatever is around it.
func (c *comparison) originNow(origin string) string {
	for around := range ancestry(origin) {
		if now, moved := c.moved[around]; moved {
			return now + origin[len(around):]
		}
	}
	return origin
}

// siteAt returns the site that an origin of OLD belongs to, or nil. A component
// that has not changed is walked only now, when a broken symbol leads to it.
func (c *comparison) siteAt(origin string) *site {
	for around := range ancestry(origin) {
		if walk := c.putOff[around]; walk != nil {
			delete(c.putOff, around)
			walk()
		}
	}
	return c.byOrigin[origin]
}

// search returns the nearest change that has an effect: at an origin, in what that is made of, or around it.
func (c *comparison) search(origin string, e effect) *site {
	seen := map[*site]bool{nil: true}
	for around := range ancestry(origin) {
		for queue := []*site{c.siteAt(around)}; len(queue) > 0; queue = queue[1:] {
			switch s := queue[0]; {
			case seen[s]:
			case s.has(e):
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

// walker compares one component, or one part of an operation, and notes the
// differences at a site. It is passed by value, so a step down changes a copy.
type walker struct {
	*comparison
	site    *site
	within  string  // the way from the site to here, as the start of a note
	traffic traffic // of the component or the part as a whole
	seen    map[pair[*load.Schema]]bool

	sent, returned bool // which way the value travels here
	optional       bool // A client sends the value only if its code sets the field.
	duty           duty
	trial          bool // See [walker.try].
}

// enter steps down to a member or a value, which has a site of its own.
func (w walker) enter(key siteKey, separator string) walker {
	w.site, w.within, w.optional = w.open(key, w.site.Name+separator+key.label, w.traffic).site, "", false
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
	if !slices.Contains(s.Details, text) {
		s.Details = append(s.Details, text)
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
