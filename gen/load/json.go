package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// object is a JSON object. Its values are objects, []any, strings,
// json.Numbers, bools and nil.
type object = map[string]any

// TrimBOM removes the byte-order mark that some editors put at the start of a file.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// parseObject reads a file that holds one JSON object. The object is nil when
// the faults leave nothing to read.
func parseObject(file string, data []byte) (object, Faults) {
	data = TrimBOM(data)
	if offset, problem := syntaxProblem(data); problem != "" {
		before := data[:offset]
		line := before[bytes.LastIndexByte(before, '\n')+1:]
		return nil, Faults{{
			File: file, Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1,
			Message: problem,
		}}
	}
	p := parser{file: file}
	value, err := p.value(jx.DecodeBytes(data))
	root, ok := value.(object)
	switch {
	case err != nil:
		return nil, p.faults
	case !ok:
		p.faults.Addf(file, "", "got %s, want object", typeOf(value))
	}
	return root, p.faults
}

// syntaxProblem finds what jx and libopenapi would let through.
func syntaxProblem(data []byte) (offset int, problem string) {
	if !utf8.Valid(data) {
		for {
			r, size := utf8.DecodeRune(data[offset:])
			if r == utf8.RuneError && size == 1 {
				return offset, "invalid UTF-8: save the file as UTF-8"
			}
			offset += size
		}
	}
	if json.Valid(data) {
		return 0, ""
	}
	err := json.Unmarshal(data, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = max(int(syntax.Offset)-1, 0)
	}
	return offset, fmt.Sprintf("invalid JSON: %v", err)
}

// parser builds the values of well-formed JSON.
type parser struct {
	file   string
	at     []byte // the pointer of the value being read
	depth  int
	faults Faults
}

var errLimit = errors.New("past a limit")

func (p *parser) value(d *jx.Decoder) (any, error) {
	switch d.Next() {
	case jx.Object:
		members := object{}
		return members, d.Obj(func(d *jx.Decoder, name string) (err error) {
			if _, repeated := members[name]; repeated {
				p.faults.Addf(p.file, string(p.at), "duplicate key %q", name)
			}
			members[name], err = p.child(d, name)
			return err
		})
	case jx.Array:
		items := []any{}
		err := d.Arr(func(d *jx.Decoder) error {
			item, err := p.child(d, strconv.Itoa(len(items)))
			items = append(items, item)
			return err
		})
		return items, err
	case jx.String:
		return d.Str()
	case jx.Number:
		raw, err := d.Num()
		return json.Number(raw), err
	case jx.Bool:
		return d.Bool()
	default:
		return nil, d.Null()
	}
}

func (p *parser) child(d *jx.Decoder, name string) (any, error) {
	parent := len(p.at)
	p.at = append(append(p.at, '/'), escape(name)...)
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

// escape writes a name as one token of a JSON pointer.
func escape(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

func typeOf(value any) string {
	switch value.(type) {
	case object:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	default:
		return "null"
	}
}

// compact renders a parsed value with sorted keys and its numbers as written.
func compact(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // every parsed value encodes
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// member returns a member, or the zero value when it is absent or of another type.
func member[T any](o object, name string) T {
	value, _ := o[name].(T)
	return value
}

// stringsOf returns the strings of a list, or a lone string as a list.
func stringsOf(value any) []string {
	if text, ok := value.(string); ok {
		return []string{text}
	}
	var texts []string
	items, _ := value.([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
