package drift

import (
	"cmp"
	"reflect"
	"strconv"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/surface"
)

// tables compares the codes. Only actions.json says how to answer the server:
// the other tables describe what a client does by itself.
func (c *comparison) tables() {
	was, now := c.was.Contract, c.now.Contract
	rows(c, load.ActionsFile, was.Actions, now.Actions, func(r load.ActionRow) string { return r.Code }, func(p place, was, now load.ActionRow) {
		p.differs(breaksClients, "the action", was.Action, now.Action)
		p.differs(breaksClients, "the gap kind", cmp.Or(was.GapKind, model.DefaultGapKind), cmp.Or(now.GapKind, model.DefaultGapKind))
	})
	rows(c, load.ClientCodesFile, was.ClientCodes, now.ClientCodes, func(r load.ClientRow) string { return r.Code }, func(p place, was, now load.ClientRow) {
		p.differs(reshapes, "the class", was.Class, now.Class)
		p.differs(harmless, "retryable", retryable(was), retryable(now))
	})
	rows(c, load.ProxyCodesFile, was.ProxyCodes, now.ProxyCodes, func(r load.ProxyRow) string { return r.Code }, func(p place, was, now load.ProxyRow) {
		p.differs(harmless, "the status", strconv.Itoa(was.Status), strconv.Itoa(now.Status))
	})
	rows(c, load.WarningCodesFile, was.WarningCodes, now.WarningCodes, func(r load.WarningRow) string { return r.Code }, func(p place, was, now load.WarningRow) {
		p.differs(reshapes, "the class", was.Class, now.Class)
	})
}

func retryable(r load.ClientRow) string {
	if r.Retryable == nil {
		return load.ByStatus
	}
	return strconv.FormatBool(*r.Retryable)
}

func rows[R any](c *comparison, file string, was, now []R, code func(R) string, compare func(p place, was, now R)) {
	// A code that moves to another table has one site, in the file that it moves to.
	open := func(r R) place {
		origin := surface.OfCode(code(r))
		in := func(s *side) string { return phrase(s.symbols[symbolKey{origin, surface.Constant}] != nil, origin) }
		return c.row(siteKey{subject: OfCode, was: in(c.was), now: in(c.now)}, code(r))
	}
	kept, removed, added := match(was, now, code)
	for _, r := range kept {
		p := open(r.was)
		p.file = file
		compare(p, r.was, r.now)
	}
	for _, r := range removed {
		p := open(r)
		p.file = cmp.Or(p.file, file)
		p.note(reshapes, "removed from %s", file)
	}
	for _, r := range added {
		p := open(r)
		p.file = file
		p.note(harmless, "added to %s", file)
	}
}

func (c *comparison) row(key siteKey, name string) place {
	s := c.open(key, name)
	s.pointer = ""
	return s.visit(&traffic{})
}

// rules compares the rules' constants. A deployed client goes on using one that
// changed, which is sound only if the new value holds all of the old.
func (c *comparison) rules() {
	origin := func(k model.Constant) string { return surface.OfConstant(k.Rule, k.Key) }
	open := func(k model.Constant, before, after bool) place {
		key := siteKey{subject: OfConstant, was: phrase(before, origin(k)), now: phrase(after, origin(k))}
		p := c.row(key, k.Rule+"."+k.Key)
		p.file = load.RulesDir + "/" + k.Rule + ".json"
		return p
	}
	kept, removed, added := match(c.was.Rules, c.now.Rules, origin)
	for _, k := range kept {
		p, before, after := open(k.was, true, true), k.was.JSON, k.now.JSON
		e := reshapes | breaksClients
		if extends(decode(before), decode(after)) {
			e = reshapes
		}
		p.differs(e, "the value", canonical(before), canonical(after))
	}
	for _, k := range removed {
		open(k, true, false).note(reshapes, "removed")
	}
	for _, k := range added {
		open(k, false, true).note(harmless, "added")
	}
}

// extends reports whether a JSON value is another with at most further members and items.
func extends(was, now any) bool {
	switch was := was.(type) {
	case map[string]any:
		members, ok := now.(map[string]any)
		for key, value := range was {
			other, has := members[key]
			ok = ok && has && extends(value, other)
		}
		return ok
	case []any:
		items, ok := now.([]any)
		for _, item := range items {
			if len(was) > 0 && extends(was[0], item) {
				was = was[1:]
			}
		}
		return ok && len(was) == 0
	}
	return reflect.DeepEqual(was, now)
}
