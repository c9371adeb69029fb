package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/pb33f/go-yaml"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

// A node is a JSON value in the form that libopenapi reads. The members of an
// object are sorted by name, and a number keeps its text.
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
func arrayNode(items []*node) *node {
	return &node{Kind: yaml.SequenceNode, Tag: arrayTag, Content: items}
}

// objectNode takes names and values in turn.
func objectNode(content []*node) *node {
	return &node{Kind: yaml.MappingNode, Tag: objectTag, Content: content}
}

// TrimBOM removes the byte-order mark that some editors put at the start of a file.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// parse reads a file that holds one JSON object. The node is nil when the faults leave nothing to read.
//
// libopenapi's own parser follows YAML's rules: it accepts a trailing comma and
// a repeated key, and refuses some valid JSON, such as a string with U+007F.
func parse(file string, data []byte) (*node, Faults) {
	data = TrimBOM(data)
	p, d := parser{file: file, strings: map[string]*node{}}, jx.DecodeBytes(data)
	root, err := p.value(d)
	switch {
	case errors.Is(err, errLimit):
	case err != nil || d.Skip() != io.EOF || !utf8.Valid(data): //nolint:errorlint // a wrapped EOF is a cut value
		return nil, Faults{syntaxFault(file, data)}
	case root.Tag != objectTag:
		p.faults.Addf(file, "", "got %s, want object", jsonTypeNames[root.Tag])
	default:
		return root, p.faults
	}
	return nil, p.faults
}

// syntaxFault gives the line and column at which a file stops being JSON in UTF-8.
func syntaxFault(file string, data []byte) Fault {
	offset, problem := 0, "invalid UTF-8: save the file as UTF-8"
	for offset < len(data) {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		offset += size
	}
	if offset == len(data) {
		err := json.Unmarshal(data, new(json.RawMessage))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = max(int(syntax.Offset)-1, 0)
		}
		problem = fmt.Sprintf("invalid JSON: %v", err)
	}
	before := data[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return Fault{File: file, Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1, Message: problem}
}

// parser builds nodes from jx's tokens.
type parser struct {
	file    string
	at      []byte // the pointer of the value being read
	depth   int
	open    [][2]*node       // the names and values read so far of the objects around it
	strings map[string]*node // equal strings share a node
	faults  Faults
}

var errLimit = errors.New("past a limit")

func (p *parser) value(d *jx.Decoder) (*node, error) {
	switch d.Next() {
	case jx.Object:
		return p.object(d)
	case jx.Array:
		var items []*node
		err := d.Arr(func(d *jx.Decoder) error {
			item, err := p.child(d, strconv.Itoa(len(items)))
			items = append(items, item)
			return err
		})
		return arrayNode(items), err
	case jx.String:
		text, err := d.StrBytes()
		return p.string(text), err
	case jx.Number:
		text, err := d.Raw()
		return scalarNode(numberTag, string(text)), err
	case jx.Bool:
		truth, err := d.Bool()
		return scalarNode(booleanTag, strconv.FormatBool(truth)), err
	default:
		return scalarNode(nullTag, "null"), d.Null()
	}
}

func (p *parser) string(text []byte) *node {
	n := p.strings[string(text)]
	if n == nil {
		n = scalarNode(stringTag, string(text))
		p.strings[n.Value] = n
	}
	return n
}

func (p *parser) object(d *jx.Decoder) (*node, error) {
	start := len(p.open)
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		name := p.string(key)
		value, err := p.child(d, name.Value)
		p.open = append(p.open, [2]*node{name, value})
		return err
	})
	read := p.open[start:]
	p.open = p.open[:start]
	slices.SortFunc(read, func(a, b [2]*node) int { return strings.Compare(a[0].Value, b[0].Value) })
	content := make([]*node, 0, 2*len(read))
	for i, pair := range read {
		if i > 0 && pair[0] == read[i-1][0] {
			p.faults.Addf(p.file, string(p.at), "duplicate key %q", pair[0].Value)
		} else {
			content = append(content, pair[:]...)
		}
	}
	return objectNode(content), err
}

func (p *parser) child(d *jx.Decoder, name string) (*node, error) {
	parent := len(p.at)
	p.at = append(append(p.at, '/'), jsonpointer.Escape(name)...)
	p.depth++
	defer func() { p.at, p.depth = p.at[:parent], p.depth-1 }()
	switch {
	case p.depth > MaxJSONDepth:
		p.faults.Addf(p.file, string(p.at[:parent]), "JSON nests deeper than the limit of %d levels", MaxJSONDepth)
	case len(p.at) > MaxPointerBytes:
		p.faults.Addf(p.file, string(p.at[:parent]), "a key makes a JSON pointer longer than the limit of %d bytes", MaxPointerBytes)
	default:
		return p.value(d)
	}
	return nil, errLimit
}

// members yields the names and values of an object. A nil node has none.
func members(n *node) iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for i := 0; n != nil && i < len(n.Content); i += 2 {
			if !yield(n.Content[i].Value, n.Content[i+1]) {
				return
			}
		}
	}
}

// search returns where a name is, or would be, in the content of an object.
func search(n *node, name string) (at int, found bool) {
	i, found := sort.Find(len(n.Content)/2, func(i int) int { return strings.Compare(name, n.Content[2*i].Value) })
	return 2 * i, found
}

// get returns the value of an object's member, or nil. A nil node has none.
func get(n *node, name string) *node {
	if n != nil {
		if i, found := search(n, name); found {
			return n.Content[i+1]
		}
	}
	return nil
}

// remove deletes an object's member, if it has it.
func remove(n *node, name string) {
	if i, found := search(n, name); found {
		n.Content = slices.Delete(n.Content, i, i+2)
	}
}

// textOf returns the text of a string, and "" for any other node and for nil.
func textOf(n *node) string {
	if n == nil || n.Tag != stringTag {
		return ""
	}
	return n.Value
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

// compact renders a plain value with sorted keys and its numbers as written.
func compact(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // every parsed value encodes
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// PointerTokens returns the names along a JSON pointer.
func PointerTokens(pointer string) []string {
	tokens := strings.Split(pointer, "/")[1:]
	for i, token := range tokens {
		tokens[i] = jsonpointer.Unescape(token)
	}
	return tokens
}
