package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/dfogen/dfogen/runtime/codec/bom"
	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

// parse reads a file that holds one JSON object. It returns nil when the faults leave nothing to read.
//
// libopenapi's own parser follows YAML's rules. It accepts a trailing comma and
// a repeated key, takes 1e400 for a string, and refuses some valid JSON, such as
// a string with U+007F.
func (f *file) parse() *node {
	data := bom.Trim(f.data)
	p, d := parser{file: f, room: PointerAllowance + PointerBytesPerByte*len(data), strings: map[string]*node{}}, jx.DecodeBytes(data)
	root, err := p.value(d)
	switch {
	case errors.Is(err, errLimit):
	case err != nil || d.Skip() != io.EOF || !utf8.Valid(data): //nolint:errorlint // a wrapped EOF is a cut value
		f.faults = Faults{syntaxFault(f.name, data)}
	case f.is(objectTag, root, ""):
		return root
	}
	return nil
}

// syntaxFault gives the line and column at which a file stops being JSON in UTF-8.
func syntaxFault(file string, data []byte) Fault {
	const mark = 0xFF // no valid UTF-8 has this byte
	offset, problem := bytes.IndexByte(bytes.ToValidUTF8(data, []byte{mark}), mark), "invalid UTF-8: save the file as UTF-8"
	if offset < 0 {
		err := json.Unmarshal(data, new(json.RawMessage))
		offset, problem = len(data), fmt.Sprintf("invalid JSON: %v", err)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = max(int(syntax.Offset)-1, 0)
		}
	}
	before := data[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return Fault{File: file, Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1, Message: problem}
}

// parser builds nodes from jx's tokens.
type parser struct {
	*file
	at      []byte // the pointer of the value being read
	depth   int
	room    int              // for the pointers of the values to come, since a later stage may keep each
	strings map[string]*node // equal strings share a node
}

// errLimit ends the parse once the fault of a limit is recorded.
var errLimit = errors.New("past a limit")

func (p *parser) value(d *jx.Decoder) (*node, error) {
	switch d.Next() {
	case jx.Object:
		return p.object(d)
	case jx.Array:
		array := arrayNode()
		return array, d.Arr(func(d *jx.Decoder) error {
			item, err := p.child(d, strconv.Itoa(len(array.Content)))
			array.Content = append(array.Content, item)
			return err
		})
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
	read := make([][2]*node, 0, 8) // names and values
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		name := p.string(key)
		value, err := p.child(d, name.Value)
		read = append(read, [2]*node{name, value})
		return err
	})
	slices.SortFunc(read, func(a, b [2]*node) int { return strings.Compare(a[0].Value, b[0].Value) })
	object := objectNode()
	object.Content = make([]*node, 0, 2*len(read))
	for i, member := range read {
		if i > 0 && member[0] == read[i-1][0] {
			p.faultf(string(p.at), "duplicate key %q", member[0].Value)
		} else {
			object.Content = append(object.Content, member[:]...)
		}
	}
	return object, err
}

func (p *parser) child(d *jx.Decoder, name string) (*node, error) {
	parent := len(p.at)
	p.at = append(append(p.at, '/'), jsonpointer.Escape(name)...)
	p.depth++
	p.room -= len(p.at)
	defer func() { p.at, p.depth = p.at[:parent], p.depth-1 }()
	switch {
	case p.depth > MaxJSONDepth:
		p.faultf(string(p.at[:parent]), "JSON nests deeper than the limit of %d levels", MaxJSONDepth)
	case len(p.at) > MaxPointerBytes:
		p.faultf(string(p.at[:parent]), "a key makes a JSON pointer longer than the limit of %d bytes", MaxPointerBytes)
	case p.room < 0:
		p.faultf(string(p.at[:parent]), "long keys take the JSON pointers of the file's values past the limit of %d MiB and %d times its size",
			PointerAllowance>>20, PointerBytesPerByte)
	default:
		return p.value(d)
	}
	return nil, errLimit
}
