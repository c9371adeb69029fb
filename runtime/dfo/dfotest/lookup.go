package dfotest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dfogen/dfogen/runtime/dfo"
)

// Name makes a lookup of the name, in any letter case, find these entities. One
// entity resolves it, and several make it ambiguous. Any other name is not found.
func (f *Fake) Name(name string, entities ...dfo.Entity) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.names[strings.ToLower(name)] = slices.Clone(entities)
}

func (f *Fake) lookup(r *http.Request, _ ...string) reply {
	var request struct{ Texts []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Texts) == 0 || len(request.Texts) > 25 {
		return invalid("a lookup takes 1 to 25 texts")
	}
	var results []object
	for _, text := range request.Texts {
		if text == "" || utf8.RuneCountInString(text) > 200 {
			return invalid("a text to look up has 1 to 200 characters")
		}
		var found []object
		for _, e := range f.names[strings.ToLower(text)] {
			found = append(found, object{"ref": e.ID, "label": e.Label, "kind": e.Kind})
		}
		switch len(found) {
		case 0:
			results = append(results, object{"input": text, "status": "not_found"})
		case 1:
			results = append(results, object{"input": text, "status": "resolved", "entity": found[0]})
		default:
			results = append(results, object{"input": text, "status": "ambiguous", "candidates": found})
		}
	}
	return jsonReply(http.StatusOK, object{"results": results})
}
