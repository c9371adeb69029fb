package load

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"github.com/pb33f/go-yaml"
)

// A node is a JSON value in the form that libopenapi reads. The members of an
// object are sorted by name, and a number keeps its text. Equal strings of a
// file share one node, so a string must never be changed in place.
type node = yaml.Node

// The tags of a node.
const (
	objectTag  = "!!map"
	arrayTag   = "!!seq"
	stringTag  = "!!str"
	numberTag  = "!!float"
	booleanTag = "!!bool"
	nullTag    = "!!null"
	dataTag    = "!json" // any value as compact JSON, so that libopenapi does not look inside it
)

var jsonTypeNames = map[string]string{
	objectTag: "object", arrayTag: "array", stringTag: "string", numberTag: "number", booleanTag: "boolean", nullTag: "null",
}

func scalarNode(tag, text string) *node { return &node{Kind: yaml.ScalarNode, Tag: tag, Value: text} }
func arrayNode() *node                  { return &node{Kind: yaml.SequenceNode, Tag: arrayTag} }
func objectNode() *node                 { return &node{Kind: yaml.MappingNode, Tag: objectTag} }

// has reports whether a node is present and has this tag.
func has(n *node, tag string) bool { return n != nil && n.Tag == tag }

func isTrue(n *node) bool { return has(n, booleanTag) && n.Value == "true" }

// textOf returns the text of a string, and "" for any other node and for nil.
func textOf(n *node) string {
	if !has(n, stringTag) {
		return ""
	}
	return n.Value
}

// items returns the items of an array. Any other node, and nil, has none.
func items(n *node) []*node {
	if !has(n, arrayTag) {
		return nil
	}
	return n.Content
}

// members yields the names and values of an object. Any other node, and nil, has none.
func members(n *node) iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for i := 0; has(n, objectTag) && i < len(n.Content); i += 2 {
			if !yield(n.Content[i].Value, n.Content[i+1]) {
				return
			}
		}
	}
}

// get returns the value of an object's member, or nil if n has no such member. It scans
// the object, so it suits a keyword, and not a name that the contract chooses.
func get(n *node, name string) *node {
	for key, value := range members(n) {
		if key == name {
			return value
		}
	}
	return nil
}

// take is [get], and also removes the member.
func take(n *node, name string) *node {
	value := get(n, name)
	remove(n, func(key string) bool { return key == name })
	return value
}

// put sets a member of an object.
func put(n *node, name string, value *node) {
	take(n, name)
	i := 0
	for i < len(n.Content) && n.Content[i].Value < name {
		i += 2
	}
	n.Content = slices.Insert(n.Content, i, scalarNode(stringTag, name), value)
}

// remove deletes the members of an object whose names are unwanted.
func remove(n *node, unwanted func(name string) bool) {
	if !has(n, objectTag) {
		return
	}
	kept := n.Content[:0]
	for member := range slices.Chunk(n.Content, 2) {
		if !unwanted(member[0].Value) {
			kept = append(kept, member...)
		}
	}
	n.Content = kept
}

// raw returns a node as JSON, and nil for nil.
func raw(n *node) json.RawMessage {
	if n == nil {
		return nil
	}
	return encode(nil, n)
}

// encode appends a node as the JSON that [compact] writes for the same value.
func encode(out []byte, n *node) []byte {
	switch n.Tag {
	case objectTag, arrayTag:
		marks := "[,,]" // what opens, what comes before an even and an odd node, and what closes
		if n.Tag == objectTag {
			marks = "{,:}"
		}
		out = append(out, marks[0])
		for i, child := range n.Content {
			if i > 0 {
				out = append(out, marks[1+i%2])
			}
			out = encode(out, child)
		}
		return append(out, marks[3])
	case stringTag:
		for _, r := range n.Value {
			if r < ' ' || r == '"' || r == '\\' || r == '\u2028' || r == '\u2029' {
				return append(out, compact(n.Value)...)
			}
		}
		return append(append(append(out, '"'), n.Value...), '"')
	}
	return append(out, n.Value...)
}

// compact renders a Go value with sorted keys and no escapes for HTML.
func compact(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // it is given only strings, numbers, and lists and maps of them
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
