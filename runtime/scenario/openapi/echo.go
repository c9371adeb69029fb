package openapi

import (
	"encoding/json"
	"slices"
	"strconv"
)

// Echoes returns the pointers of the outermost objects in a body that are among the given ones.
func Echoes(body json.RawMessage, given *Objects) (pointers []string) {
	var value any
	_ = json.Unmarshal(body, &value) // a body that is not JSON holds no object
	walk(value, "", func(pointer, text string) bool {
		if given.texts[text] {
			pointers = append(pointers, pointer)
		}
		return !given.texts[text]
	})
	slices.Sort(pointers)
	return pointers
}

// Objects is a set of JSON objects. The zero value is empty.
type Objects struct{ texts map[string]bool }

// Add adds every object in a JSON text, at any depth.
func (o *Objects) Add(data json.RawMessage) {
	var value any
	_ = json.Unmarshal(data, &value) // text that is not JSON holds no object
	if o.texts == nil {
		o.texts = map[string]bool{}
	}
	walk(value, "", func(_, text string) bool {
		o.texts[text] = true
		return true
	})
}

// walk calls visit with each object in a value that has members, as JSON with
// sorted keys, and goes inside the object if visit returns true.
func walk(value any, pointer string, visit func(pointer, text string) bool) {
	switch value := value.(type) {
	case map[string]any:
		text, _ := json.Marshal(value) // it was decoded from JSON
		if len(value) > 0 && visit(pointer, string(text)) {
			for name, member := range value {
				walk(member, pointer+Pointer(name), visit)
			}
		}
	case []any:
		for i, item := range value {
			walk(item, pointer+"/"+strconv.Itoa(i), visit)
		}
	}
}
