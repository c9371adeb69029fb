// Package uses knows which generated symbols the runtime needs in order to
// compile, and so tells without a compiler whether a contract still gives them.
package uses

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/surface"
)

// list has a line for each symbol: its user, its ID, its type and perhaps
// [anyName], with tabs between. A test derives it from the runtime's sources.
//
//go:embed symbols.txt
var list string

const (
	tableOnly = "table"    // the user of a symbol that an SDK without package table does not need
	anyName   = "any name" // marks a type whose values the runtime handles without naming it
)

// Use is a symbol of a [surface.Surface], with the type that the runtime expects of it.
type Use struct {
	ID, Type string
	Found    string // the type that it has instead; empty when it is gone
}

// Unmet returns what the runtime uses that a surface lacks or has with another type, by ID.
func Unmet(s surface.Surface, withTable bool) (unmet []Use) {
	var all []Use
	names := renames{}
	for line := range strings.Lines(list) {
		columns := strings.Split(strings.TrimSpace(line), "\t")
		if len(columns) > 2 && (withTable || columns[0] != tableOnly) {
			all = append(all, Use{ID: columns[1], Type: columns[2]})
			if columns[len(columns)-1] == anyName {
				names[columns[1]] = ""
			}
		}
	}
	for learnt := true; learnt; {
		learnt = false
		for _, use := range all {
			learnt = names.learn(use, s) || learnt
		}
	}
	for _, use := range all {
		if now := s[names.apply(use.ID)]; now != nil {
			use.Found = now.Type
		}
		if use.Found != names.apply(use.Type) {
			unmet = append(unmet, use)
		}
	}
	return unmet
}

// renames gives each type that may have any name the one that it has, or "" until that is known.
type renames map[string]string

func (r renames) apply(text string) string {
	return surface.Respell(text, func(id string) string { return cmp.Or(r[id], id) })
}

// learn takes the names of such types from the first symbol that holds them, and reports whether it found any.
func (r renames) learn(use Use, s surface.Surface) (learnt bool) {
	expected := surface.Mentions(use.Type)
	now := s[r.apply(use.ID)]
	if now == nil || len(surface.Mentions(now.Type)) != len(expected) {
		return false
	}
	for i, id := range surface.Mentions(now.Type) {
		if name, free := r[expected[i]]; free && name == "" {
			r[expected[i]], learnt = id, true
		}
	}
	return learnt
}

// Missing says what keeps the runtime from compiling against a model, a symbol
// a line. A type that is gone stands for its members too.
func Missing(m *model.Model, withTable bool) []string {
	var lines []string
	gone := map[string]bool{}
	for _, use := range Unmet(surface.Of(m), withTable) {
		switch owner := surface.Mentions(use.ID); {
		case owner != nil && gone[owner[0]]:
		case use.Found == "":
			gone[use.ID] = true
			lines = append(lines, use.ID+" is gone")
		default:
			lines = append(lines, fmt.Sprintf("%s is %s, and the runtime needs %s", use.ID, use.Found, use.Type))
		}
	}
	return lines
}
