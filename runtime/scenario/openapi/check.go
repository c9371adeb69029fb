package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/dfogen/dfogen/runtime/internal/jsontree"
)

// Request is a request for an [Operation].
type Request struct {
	Values  []string        `json:"values,omitempty"`  // of the path, escaped and in order
	Query   url.Values      `json:"query,omitempty"`   // its parameters
	Headers []string        `json:"headers,omitempty"` // the names of its headers
	Body    json.RawMessage `json:"body,omitempty"`    // JSON, or nil for none

	// Echoes holds the pointers of the objects in Body that the client passes on
	// as the server gave them. What is inside them is not checked, because a
	// server that asks for more in such an object also gives more.
	Echoes []string `json:"echoes,omitempty"`
	// Amended holds the pointers of the objects that the client passes on with
	// some members changed. For the same reason, none of them lacks a member.
	Amended []string `json:"amended,omitempty"`
	// OpenQuery allows query parameters that the operation does not describe.
	OpenQuery bool `json:"-"`
}

// Objects is a set of JSON objects. The zero value is empty.
type Objects struct{ texts map[string]bool }

// Add adds every object in a JSON text, at any depth, except those that are empty.
func (o *Objects) Add(data json.RawMessage) {
	if o.texts == nil {
		o.texts = map[string]bool{}
	}
	jsontree.EachObject(jsontree.Of(data), func(object map[string]any) {
		o.texts[canonical(object)] = len(object) > 0
	})
}

// Echoes returns the pointers of the outermost objects in a body that are among the given ones.
func Echoes(body json.RawMessage, given *Objects) (pointers []string) {
	var walk func(pointer string, tree any)
	walk = func(pointer string, tree any) {
		switch tree := tree.(type) {
		case map[string]any:
			if given.texts[canonical(tree)] {
				pointers = append(pointers, pointer)
				return
			}
			for name, member := range tree {
				walk(pointer+Pointer(name), member)
			}
		case []any:
			for i, item := range tree {
				walk(pointer+Pointer(strconv.Itoa(i)), item)
			}
		}
	}
	walk("", jsontree.Of(body))
	slices.Sort(pointers)
	return pointers
}

// canonical returns the same text for any two objects that are equal.
func canonical(object map[string]any) string {
	text, _ := json.Marshal(object) // it was decoded from JSON
	return string(text)
}

// Check returns the reasons for which the document refuses a request, a clause each.
func (op *Operation) Check(r Request) []string {
	op.document.mu.Lock()
	defer op.document.mu.Unlock()
	return append(op.checkParameters(r), op.checkBody(r)...)
}

func (op *Operation) checkParameters(r Request) (reasons []string) {
	// The key of a parameter is its location and its name, such as "query limit".
	sent := map[string][]string{}
	for i, name := range placeholder.FindAllString(op.Path, len(r.Values)) {
		value, _ := url.PathUnescape(r.Values[i]) // the client escaped it
		sent["path "+strings.Trim(name, "{}")] = []string{value}
	}
	for name, values := range r.Query {
		sent["query "+name] = values
	}
	described := map[string]*node{}
	for _, holder := range []*node{op.item, op.own} { // the operation's own parameter wins
		for _, p := range holder.at("parameters").members() {
			p = op.document.resolve(p)
			described[p.at("in").string()+" "+p.at("name").string()] = p
		}
	}
	for _, key := range slices.Sorted(maps.Keys(described)) {
		p := described[key]
		in, name, _ := strings.Cut(key, " ")
		switch {
		case in == "header" && slices.ContainsFunc(r.Headers, func(h string) bool { return strings.EqualFold(h, name) }):
		case sent[key] == nil && p.at("required").is("true"):
			reasons = append(reasons, fmt.Sprintf("the required %s parameter %q is not sent", in, name))
		case sent[key] != nil && p.at("schema") != nil:
			for _, reason := range op.checkValues(p, sent[key]) {
				reasons = append(reasons, fmt.Sprintf("the %s parameter %q is refused: %s", in, name, reason))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Query)) {
		if _, known := described["query "+name]; !known && !r.OpenQuery {
			reasons = append(reasons, fmt.Sprintf("there is no query parameter %q", name))
		}
	}
	return reasons
}

// checkValues checks the text of a parameter. Text does not say what type it
// stands for, so it passes if it does as a string, as a JSON scalar or as a list of either.
func (op *Operation) checkValues(parameter *node, texts []string) []string {
	if len(texts) != 1 && parameter.at("explode").is("false") {
		return []string{"it is repeated, and must be one list"}
	}
	var strs, scalars []any
	for _, text := range texts {
		scalar, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			scalar = text
		}
		strs, scalars = append(strs, text), append(scalars, scalar)
	}
	forms := []any{strs, scalars}
	if len(texts) == 1 {
		forms = []any{scalars[0], strs[0], strs, scalars}
	}
	return op.validate(parameter.at("schema"), Request{}, forms...)
}

func (op *Operation) checkBody(r Request) (reasons []string) {
	body := op.document.resolve(op.own.at("requestBody"))
	media := body.at("content", "application/json")
	switch {
	case r.Body == nil && body.at("required").is("true"):
		return []string{"the required body is not sent"}
	case r.Body == nil:
		return nil
	case media == nil:
		return []string{"it takes no JSON body"}
	case media.at("schema") == nil:
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(r.Body))
	if err != nil {
		return []string{"the body is refused: " + err.Error()}
	}
	for _, reason := range op.validate(media.at("schema"), r, value) {
		reasons = append(reasons, "the body is refused: "+reason)
	}
	return reasons
}

// validate returns nothing if a schema takes any of the forms of a value.
// Otherwise it returns a clause for each fault of the first form that r does not excuse.
func (op *Operation) validate(schema *node, r Request, forms ...any) (reasons []string) {
	compiled, err := op.document.compiler.Compile(schemaURL + schema.pointer)
	if err != nil {
		return []string{"its schema cannot be read: " + err.Error()}
	}
	err = compiled.Validate(forms[0])
	if err == nil || slices.ContainsFunc(forms[1:], func(form any) bool { return compiled.Validate(form) == nil }) {
		return nil
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []string{err.Error()}
	}
	for _, fault := range r.faults(invalid) {
		// Without its causes, an error prints as its location and its message.
		reason := (&jsonschema.ValidationError{InstanceLocation: fault.InstanceLocation, ErrorKind: fault.ErrorKind}).Error()
		reasons = append(reasons, strings.TrimPrefix(reason, "at '': "))
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

// excuses reports whether a fault lies in what the server gave, or is only that
// several branches of a union match, of which the server picks one. An echo of
// the wrong type is not excused, since its holder takes no object there.
func (r Request) excuses(fault *jsonschema.ValidationError) bool {
	at := Pointer(fault.InstanceLocation...)
	_, mistyped := fault.ErrorKind.(*kind.Type)
	_, incomplete := fault.ErrorKind.(*kind.Required)
	_, ambiguous := fault.ErrorKind.(*kind.OneOf)
	return ambiguous || incomplete && slices.Contains(r.Amended, at) ||
		slices.ContainsFunc(r.Echoes, func(echo string) bool { return strings.HasPrefix(at, echo+"/") || at == echo && !mistyped })
}

// faults returns the leaves of an error that are not excused. Of the branches
// of a union it follows only the one that the value was meant for.
func (r Request) faults(e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(e.Causes) == 0 {
		return slices.DeleteFunc([]*jsonschema.ValidationError{e}, r.excuses)
	}
	branches := make([][]*jsonschema.ValidationError, len(e.Causes))
	for i, cause := range e.Causes {
		branches[i] = r.faults(cause)
	}
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		depth := len(e.InstanceLocation)
		return slices.MinFunc(branches, func(a, b []*jsonschema.ValidationError) int { return distance(a, depth) - distance(b, depth) })
	}
	return slices.Concat(branches...)
}

// distance tells how far a value is from a branch of a union. Another type or
// another tag says more than any number of faults further inside.
func distance(leaves []*jsonschema.ValidationError, depth int) (total int) {
	const far = 1000
	for _, leaf := range leaves {
		total++
		switch leaf.ErrorKind.(type) {
		case *kind.Type:
			if len(leaf.InstanceLocation) == depth {
				total += far * far
			}
		case *kind.Const, *kind.AdditionalProperties:
			if len(leaf.InstanceLocation) <= depth+1 {
				total += far
			}
		}
	}
	return total
}
