package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// Check returns the reasons for which the document refuses a request, a clause each.
func (op *Operation) Check(r Request) []string {
	op.document.mu.Lock()
	defer op.document.mu.Unlock()
	return append(op.checkParameters(r), op.checkBody(r)...)
}

// parameters returns the operation's parameters by "location name", with those of its path item.
func (op *Operation) parameters() map[string]*node {
	all := map[string]*node{}
	for _, holder := range []*node{op.item, op.own} {
		for _, p := range holder.at("parameters").members() {
			p = op.document.resolve(p)
			all[p.at("in").string()+" "+p.at("name").string()] = p
		}
	}
	return all
}

func (op *Operation) checkParameters(r Request) (reasons []string) {
	sent := map[string][]string{}
	for i, name := range placeholder.FindAllString(op.Path, len(r.Values)) {
		value, _ := url.PathUnescape(r.Values[i]) // the client escaped it
		sent["path "+strings.Trim(name, "{}")] = []string{value}
	}
	for name, values := range r.Query {
		sent["query "+name] = values
	}
	described := op.parameters()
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
	schema, err := op.document.schemas.compile(parameter.at("schema"))
	if err != nil {
		return []string{err.Error()}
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
		forms = append([]any{scalars[0], strs[0]}, forms...)
	} else if parameter.at("explode").is("false") {
		return []string{"it is repeated, and must be one list"}
	}
	if slices.ContainsFunc(forms, func(form any) bool { return schema.Validate(form) == nil }) {
		return nil
	}
	return Request{}.explain(schema.Validate(forms[0]))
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
	schema, err := op.document.schemas.compile(media.at("schema"))
	value, syntaxErr := jsonschema.UnmarshalJSON(bytes.NewReader(r.Body))
	if err = errors.Join(err, syntaxErr); err == nil {
		err = schema.Validate(value)
	}
	for _, reason := range r.explain(err) {
		reasons = append(reasons, "the body is refused: "+reason)
	}
	return reasons
}

// explain turns the error of a validation into a clause for each value at fault.
func (r Request) explain(err error) (reasons []string) {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if err == nil {
		return nil
	} else if !ok {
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
