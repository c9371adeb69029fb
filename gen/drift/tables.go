package drift

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// row starts a walk at a site outside the OpenAPI document, which the key's label names.
func (c *comparison) row(key siteKey, file string) walker {
	w := c.open(key, key.label, traffic{})
	w.site.File, w.site.Pointer = cmp.Or(w.site.File, file), ""
	return w
}

// columnEffects says what another value in a column of a table does. Only actions.json
// says how to answer the server. The other tables describe what a client does by itself.
var columnEffects = map[string]effect{"action": breaksClients, "gap_kind": breaksClients, "class": reshapes}

// tables compares the codes. One that moves to another table is one change, in the file that it moves to.
func (c *comparison) tables() {
	for _, file := range []string{load.ActionsFile, load.ClientCodesFile, load.ProxyCodesFile, load.WarningCodesFile} {
		was, now := c.was.rows(file), c.now.rows(file)
		for _, code := range keysOf(was, now) {
			origin, before, after := model.OfCode(code), was[code], now[code]
			w := c.row(siteKey{OfCode, phrase(c.was.at[origin] != nil, origin), phrase(c.now.at[origin] != nil, origin), code}, file)
			if after == nil {
				w.note(reshapes, "removed from %s", file)
				continue
			} else if w.site.File = file; before == nil {
				w.note(harmless, "added to %s", file)
			}
			for _, column := range keysOf(before, after) {
				name, value := strings.ReplaceAll(column, "_", " "), after[column]
				if before != nil {
					w.differs(columnEffects[column], "the "+name, before[column], value)
				}
				isUnknown := column == "action" && load.ActionClasses[value] == "" || column == "gap_kind" && !slices.Contains(load.GapKinds, value)
				if isUnknown && value != before[column] {
					w.note(breaksClients|blocks, "the %s %s is new: generate refuses NEW until a newer dfogen knows it", name, Quote(value))
				}
			}
		}
	}
}

// rows returns the facts of a table, by code and column.
func (s *side) rows(file string) map[string]map[string]string {
	var table struct{ Codes []map[string]json.RawMessage }
	_ = json.Unmarshal(s.Contract.Facts[file], &table) // The loader has checked it.
	rows := map[string]map[string]string{}
	for _, columns := range table.Codes {
		row := map[string]string{"gap_kind": model.DefaultGapKind}
		for column, value := range columns {
			row[column] = content(canonical(value))
		}
		rows[row["code"]] = row
	}
	return rows
}

// serverRules are the rules whose vectors show facts about the server. The
// facts of the other rules concern only the client's own machine.
var serverRules = []string{"base-url", "key-format"}

// rules compares the rules' vectors and constants.
func (c *comparison) rules() {
	file := func(rule string) string { return load.RulesDir + "/" + rule + ".json" }
	rule := func(r load.Rule, kind Kind) walker {
		w := c.row(siteKey{subject: OfRule, label: r.Name}, file(r.Name))
		w.site.Kind = kind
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
