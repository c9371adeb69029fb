package drift

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// row starts a walk at a site outside the OpenAPI document, which the key's label names.
func (c *comparison) row(key siteKey, file string) walker {
	s := c.open(key, key.label)
	s.file, s.pointer = file, ""
	return c.visit(s, &traffic{})
}

// tables compares the codes. Only actions.json says how to answer the server.
// The other tables describe what a client does by itself.
func (c *comparison) tables() {
	was, now := c.was.Contract, c.now.Contract
	rows(c, load.ActionsFile, was.Actions, now.Actions, func(r load.ActionRow) string { return r.Code }, func(w walker, was, now load.ActionRow) {
		w.differs(breaksClients, "the action", was.Action, now.Action)
		w.differs(breaksClients, "the gap kind", cmp.Or(was.GapKind, model.DefaultGapKind), cmp.Or(now.GapKind, model.DefaultGapKind))
	})
	c.unknownActions()
	rows(c, load.ClientCodesFile, was.ClientCodes, now.ClientCodes, func(r load.ClientRow) string { return r.Code }, func(w walker, was, now load.ClientRow) {
		w.differs(reshapes, "the class", was.Class, now.Class)
		w.differs(harmless, "retryable", retryable(was), retryable(now))
	})
	rows(c, load.ProxyCodesFile, was.ProxyCodes, now.ProxyCodes, func(r load.ProxyRow) string { return r.Code }, func(w walker, was, now load.ProxyRow) {
		w.differs(harmless, "the status", strconv.Itoa(was.Status), strconv.Itoa(now.Status))
	})
	rows(c, load.WarningCodesFile, was.WarningCodes, now.WarningCodes, func(r load.WarningRow) string { return r.Code }, func(w walker, was, now load.WarningRow) {
		w.differs(reshapes, "the class", was.Class, now.Class)
	})
}

// unknownActions reports each row of NEW with an action or a gap kind that no
// client built by this dfogen can act on, unless the row had it in OLD too.
func (c *comparison) unknownActions() {
	before := map[string]load.ActionRow{}
	for _, row := range c.was.Contract.Actions {
		before[row.Code] = row
	}
	const note = "the %s %s is new: generate refuses NEW until a newer dfogen knows it"
	for _, row := range c.now.Contract.Actions {
		if load.ActionClasses[row.Action] == "" && row.Action != before[row.Code].Action {
			c.code(row.Code, load.ActionsFile).note(breaksClients|blocks, note, "action", Quote(row.Action))
		}
		if row.GapKind != "" && !slices.Contains(load.GapKinds, row.GapKind) && row.GapKind != before[row.Code].GapKind {
			c.code(row.Code, load.ActionsFile).note(breaksClients|blocks, note, "gap kind", Quote(row.GapKind))
		}
	}
}

func retryable(r load.ClientRow) string {
	if r.Retryable == nil {
		return load.ByStatus
	}
	return strconv.FormatBool(*r.Retryable)
}

// code starts a walk at a code. One that moves to another table has one site, in the file that it moves to.
func (c *comparison) code(code, file string) walker {
	origin := model.OfCode(code)
	return c.row(siteKey{OfCode, phrase(c.was.at[origin] != nil, origin), phrase(c.now.at[origin] != nil, origin), code}, file)
}

func rows[R any](c *comparison, file string, was, now []R, code func(R) string, compare func(w walker, was, now R)) {
	kept, removed, added := match(was, now, code)
	for _, r := range kept {
		compare(c.code(code(r.was), file), r.was, r.now)
	}
	for _, r := range removed {
		listedIn := file
		if s := c.byOrigin[model.OfCode(code(r))]; s != nil {
			listedIn = s.file
		}
		c.code(code(r), listedIn).note(reshapes, "removed from %s", file)
	}
	for _, r := range added {
		c.code(code(r), file).note(harmless, "added to %s", file)
	}
}

// serverRules are the rules whose vectors show facts about the server. The
// facts of the other rules concern only the client's own machine.
var serverRules = []string{"base-url", "key-format"}

// rules compares the rules' vectors and constants.
func (c *comparison) rules() {
	file := func(rule string) string { return load.RulesDir + "/" + rule + ".json" }
	rule := func(r load.Rule, kind Kind) walker {
		w := c.row(siteKey{subject: OfRule, label: r.Name}, file(r.Name))
		w.site.kind = kind
		return w
	}
	known := map[string]bool{} // A contract that dfogen 0.1.0 pinned says nothing of its vectors.
	keptRules, removedRules, addedRules := match(c.was.Contract.Rules, c.now.Contract.Rules, func(r load.Rule) string { return r.Name })
	for _, r := range keptRules {
		known[r.was.Name] = r.was.VectorsDigest != "" && r.now.VectorsDigest != ""
		if known[r.was.Name] && r.was.VectorsDigest != r.now.VectorsDigest {
			rule(r.was, Changed).note(harmless, "its vectors changed; replay shows whether the client follows them")
		}
	}
	for _, r := range removedRules {
		rule(r, Removed).note(harmless, "removed")
	}
	for _, r := range addedRules {
		rule(r, Added).note(harmless, "added")
	}

	origin := func(k model.Constant) string { return model.OfConstant(k.Rule, k.Key) }
	constant := func(k model.Constant, before, after bool) walker {
		return c.row(siteKey{OfConstant, phrase(before, origin(k)), phrase(after, origin(k)), k.Rule + "." + k.Key}, file(k.Rule))
	}
	kept, removed, added := match(c.was.Rules, c.now.Rules, origin)
	for _, k := range kept {
		w, isFact := constant(k.was, true, true), k.was.Meaning != ""
		isLocal := isFact && !slices.Contains(serverRules, k.was.Rule)
		if w.site.follows = isFact; !isLocal || known[k.was.Rule] {
			// A deployed client goes on using the old value, which is sound if the new one holds all of it.
			w.differs(reshapes|breaksClients.when(!isLocal && !extends(k.was.JSON, k.now.JSON)), "the value", canonical(k.was.JSON), canonical(k.now.JSON))
		}
	}
	for _, k := range removed {
		constant(k, true, false).note(reshapes, "removed")
	}
	for _, k := range added {
		constant(k, false, true).note(harmless, "added")
	}
}

// extends reports whether a JSON value is another one with at most further members and items.
func extends(was, now json.RawMessage) bool {
	var (
		members pair[map[string]json.RawMessage]
		items   pair[[]json.RawMessage]
	)
	switch {
	case canonical(was) == canonical(now):
		return true
	case json.Unmarshal(was, &members.was) == nil && json.Unmarshal(now, &members.now) == nil:
		for key, value := range members.was {
			if !extends(value, members.now[key]) {
				return false
			}
		}
		return members.was != nil && members.now != nil
	case json.Unmarshal(was, &items.was) == nil && json.Unmarshal(now, &items.now) == nil:
		for _, item := range items.now {
			if len(items.was) > 0 && extends(items.was[0], item) {
				items.was = items.was[1:]
			}
		}
		return items.was != nil && items.now != nil && len(items.was) == 0
	}
	return false
}
