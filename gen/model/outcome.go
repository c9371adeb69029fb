package model

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// Payload is what a successful reply carries. Its value names the function of package rest that reads it.
type Payload string

// The payloads of an [Outcome].
const (
	NoPayload       Payload = "rest.Empty"
	JSONPayload     Payload = "rest.JSON"
	UntypedPayload  Payload = "rest.Untyped" // declared as any JSON, which is what FastAPI says of a route that may answer anything
	FilePayload     Payload = "rest.Bytes"
	RedirectPayload Payload = "rest.Moved"
)

// Outcome is one way for an operation to succeed.
type Outcome struct {
	Status  int // 2 or 3 for a whole class
	Payload Payload
	Type    Type         // in which a caller gets the payload, if there is one
	Schema  *load.Schema // of a JSON or an untyped payload
	Media   []string     // the media types that it is declared with
	Field   string       // in the operation's result; outcomes of one type share it
}

// Pager holds the iterators of a route that takes a cursor and answers the next one.
type Pager struct {
	Name   string // of the method that yields pages
	Cursor *Param
	Next   *Field

	ItemsName string // of the method that yields items
	Items     *Field // the page's list; nil when it is not clear which that is
}

// outcomes decides the ways in which an operation succeeds, and the fields that its Result would have.
func (b *builder) outcomes(op *Operation, hint string) {
	var fallback load.Response
	for _, r := range op.Source.Responses {
		switch status, _ := strconv.Atoi(strings.TrimRight(r.Status, "X")); {
		case r.Status == "default":
			fallback = r
		case r.Status[0] == '2' || r.Status[0] == '3':
			op.Outcomes = append(op.Outcomes, b.outcomesOf(op, r, status, hint)...)
		}
	}
	if len(op.Outcomes) == 0 {
		op.Outcomes = b.outcomesOf(op, fallback, 2, hint)
	}
	// Only a conditional request is answered with 304. A route that gains one for
	// the sake of browsers must not turn its method's result into a struct.
	conditional := slices.ContainsFunc(op.Source.Parameters, func(p load.Parameter) bool { return isHeader(p, "if-none-match", "if-modified-since") })
	if len(op.Outcomes) == 2 && !conditional {
		op.Outcomes = slices.DeleteFunc(op.Outcomes, func(o *Outcome) bool { return o.Status == http.StatusNotModified })
	}
	op.Accept = accept(op.Outcomes)

	scope, fields := newScope("Reply", "Status", "Header"), map[string]string{}
	for _, o := range op.Outcomes {
		key, wish := o.Type.Qualified(), "Body"
		switch {
		case o.Payload == NoPayload:
			continue
		case o.Payload == FilePayload:
			wish = "File"
		case o.Payload == RedirectPayload:
			wish = "Redirect"
		case o.Type.Base() != nil && o.Type.Base().Component != "":
			wish = o.Type.Base().Name
		}
		if fields[key] == "" {
			fields[key] = scope.claim(wish)
			op.ResultFields = append(op.ResultFields, Var{fields[key], key})
		}
		o.Field = fields[key]
	}
}

// outcomesOf returns the outcomes of one response: two if it may be JSON or a file.
func (b *builder) outcomesOf(op *Operation, r load.Response, status int, hint string) (all []*Outcome) {
	switch {
	case status == http.StatusNoContent, status == http.StatusResetContent, status == http.StatusNotModified:
		return []*Outcome{{Status: status, Payload: NoPayload}}
	case status == 3, status/100 == 3:
		return []*Outcome{{Status: status, Payload: RedirectPayload, Type: Type{Kind: Redirect}}}
	case op.Source.Method == http.MethodHead, len(r.Content) == 0:
		return []*Outcome{{Status: status, Payload: FilePayload, Type: Type{Kind: File}}}
	}
	media := jsonMedia(r.Content)
	if s := r.Content[media]; media != "" {
		o := &Outcome{Status: status, Payload: JSONPayload, Schema: s, Type: b.reply(s, hint), Media: []string{media}}
		if s = b.target(s); o.Type.Kind == Raw && s != nil && !shapes(s) && len(s.Unsupported) == 0 {
			o.Payload = UntypedPayload
		}
		all = append(all, o)
	}
	files := slices.DeleteFunc(sortedKeys(r.Content), func(other string) bool {
		// Beside JSON, an event stream is sent only to a caller that asks for it.
		return media != "" && (isJSON(other) || essence(other) == "text/event-stream")
	})
	if len(files) > 0 {
		all = append(all, &Outcome{Status: status, Payload: FilePayload, Type: Type{Kind: File}, Media: files})
	}
	return all
}

// accept lists the media types of the outcomes, if one of them is JSON under a name of its own.
func accept(outcomes []*Outcome) string {
	var all []string
	for _, o := range outcomes {
		if all = append(all, o.Media...); o.Payload == FilePayload && o.Media == nil {
			all = append(all, "*/*")
		}
	}
	if !slices.ContainsFunc(all, func(media string) bool { return isJSON(media) && media != plainJSON }) {
		return ""
	}
	return strings.Join(distinct(all), ", ")
}

// reply returns the type of a JSON reply. Decoding keeps what does not fit in a
// struct's Extra, so a reply that has no struct of its own is put in a Box.
func (b *builder) reply(s *load.Schema, hint string) Type {
	sh := b.resolve(s, hint)
	switch {
	case sh.Kind == Raw, !sh.nullable && (sh.Is(Union) && sh.Decl.ofStructs || sh.Kind == Map && sh.Elem.Kind == Raw):
		return sh.Type
	case sh.IsStruct() && !sh.nullable:
		return sh.in(Pointer)
	}
	box := cmp.Or(b.boxes[b.deref(s)], b.boxes[s])
	if box == nil {
		box = b.box(s, b.scope.claim(hint, hint+"Body"))
	}
	return named(box).in(Pointer)
}

func isCursor(p *Param) bool { return p.Source.In == "query" && p.JSON == "cursor" }

// pagers gives iterators to each operation whose one reply has a next_cursor that its cursor parameter can take.
func (b *builder) pagers() {
	for _, g := range b.Groups {
		methods := newScope()
		for _, op := range g.Operations {
			methods.take(op.Name)
		}
		for _, op := range g.Operations {
			i := slices.IndexFunc(op.Params, isCursor)
			page := op.Outcomes[0].Type
			if i < 0 || len(op.Outcomes) > 1 || page.Base() == nil {
				continue
			}
			cursor, next := op.Params[i], page.Base().Field("next_cursor")
			if next != nil && (next.Type.String() == cursor.Type.String() || next.Type.in(Opt).String() == cursor.Type.String()) {
				op.Pager = &Pager{Name: methods.claim(op.Name + "Pages"), Cursor: cursor, Next: next}
				if op.Pager.Items = itemsOf(page.Base(), op.Source.Path); op.Pager.Items != nil {
					op.Pager.ItemsName = methods.claim(op.Name + "Items")
				}
			}
		}
	}
}

// itemsOf returns the list that a page is a page of, or nil. It goes by name
// first, so that a page which gains another list keeps its iterator.
func itemsOf(page *Decl, route string) *Field {
	lists := slices.DeleteFunc(slices.Clone(page.Fields), func(f *Field) bool { return f.Type.Kind != List })
	for _, name := range []string{"items", path.Base(route), "data", "results"} {
		if f := page.Field(name); slices.Contains(lists, f) {
			return f
		}
	}
	if len(lists) == 1 {
		return lists[0]
	}
	return nil
}
