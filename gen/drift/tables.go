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
			w := c.row(siteKey{OfCode, phrase(c.was.SymbolsAt(origin) != nil, origin), phrase(c.now.SymbolsAt(origin) != nil, origin), code}, file)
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
	known := map[string]bool{} // A contract that dfogen 0.1.0 pinned says nothing of its vectors.
	for _, r := range align(c.was.Contract.Rules, c.now.Contract.Rules, func(r load.Rule) string { return r.Name }) {
		name := cmp.Or(r.was.Name, r.now.Name)
		known[name] = r.was.VectorsDigest != "" && r.now.VectorsDigest != ""
		if w := c.row(siteKey{OfRule, r.was.Name, r.now.Name, name}, file(name)); w.site.Kind != Changed {
			w.note(harmless, "%s", w.site.Kind)
		} else if known[name] && r.was.VectorsDigest != r.now.VectorsDigest {
			w.note(harmless, "its vectors changed; replay shows whether the client follows them")
		}
	}
	origin := func(k model.Constant) string { return phrase(k.Name != "", model.OfConstant(k.Rule, k.Key)) }
	for _, k := range align(c.was.Rules, c.now.Rules, origin) {
		rule, key := cmp.Or(k.was.Rule, k.now.Rule), cmp.Or(k.was.Key, k.now.Key)
		w := c.row(siteKey{OfConstant, origin(k.was), origin(k.now), rule + "." + key}, file(rule))
		w.site.follows = k.was.Meaning != ""
		was, now, isLocal := canonical(k.was.JSON), canonical(k.now.JSON), w.site.follows && !slices.Contains(serverRules, rule)
		if w.site.Kind != Changed {
			w.note(reshapes.when(w.site.Kind == Removed), "%s", w.site.Kind)
		} else if was != now && (!isLocal || known[rule]) {
			// A deployed client goes on using the old value, which is sound if the new one holds all of it.
			w.differs(reshapes|breaksClients.when(!isLocal && !extends(decode(was), decode(now))), "the value", was, now)
		}
	}
}

// extends reports whether a JSON value is another one with at most further members and items.
func extends(was, now any) bool {
	switch was := was.(type) {
	case map[string]any:
		members, holds := now.(map[string]any)
		for key, value := range was {
			other, has := members[key]
			holds = holds && has && extends(value, other)
		}
		return holds
	case []any:
		items, isList := now.([]any)
		for _, item := range items {
			if len(was) > 0 && extends(was[0], item) {
				was = was[1:]
			}
		}
		return isList && len(was) == 0
	}
	return was == now
}

// decode returns the value of the loader's JSON, with each number as it is spelled.
func decode(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // The loader has checked it.
	return value
}
