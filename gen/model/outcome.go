package model

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// Payload is what a successful reply carries.
type Payload uint8

// The payloads of an [Outcome].
const (
	NoPayload Payload = iota
	JSONPayload
	FilePayload
	RedirectPayload
)

// Outcome is one way for an operation to succeed.
type Outcome struct {
	Status  int // 2 or 3 for a whole class
	Payload Payload
	Type    Type         // of a JSON payload
	Schema  *load.Schema // of a JSON payload
	Field   string       // in the operation's result; outcomes of one type share it
}

// Pager is the iterator of a route that takes a cursor and answers the next one.
type Pager struct {
	Name   string
	Cursor *Param
	Next   *Field
}

func (b *builder) outcomes(op *Operation, hint string) {
	for _, r := range op.Source.Responses {
		if status, err := strconv.Atoi(strings.TrimRight(r.Status, "Xx")); err == nil && (r.Status[0] == '2' || r.Status[0] == '3') {
			op.Outcomes = append(op.Outcomes, b.outcomesOf(r, status, hint)...)
		}
	}
	if len(op.Outcomes) == 0 {
		fallback := load.Response{}
		if i := slices.IndexFunc(op.Source.Responses, func(r load.Response) bool { return r.Status == "default" }); i >= 0 {
			fallback = op.Source.Responses[i]
		}
		op.Outcomes = b.outcomesOf(fallback, 2, hint)
	}
	scope, fields := newScope("Reply", "Status", "Header"), map[string]string{}
	for _, o := range op.Outcomes {
		key, wish := o.Type.String(), "Body"
		switch {
		case o.Payload == NoPayload:
			continue
		case o.Payload == FilePayload:
			key, wish = "rest.File", "File"
		case o.Payload == RedirectPayload:
			key, wish = "rest.Redirect", "Redirect"
		case o.Type.Base() != nil && o.Type.Base().Component != "":
			wish = o.Type.Base().Name
		}
		if fields[key] == "" {
			fields[key] = scope.Claim(wish)
		}
		o.Field = fields[key]
	}
}

func (b *builder) outcomesOf(r load.Response, status int, hint string) []*Outcome {
	if r.Status != "" && r.Status[0] == '3' && status != http.StatusNotModified {
		return []*Outcome{{Status: status, Payload: RedirectPayload}}
	}
	var all []*Outcome
	media := jsonMedia(r.Content)
	if media != "" {
		all = append(all, &Outcome{Status: status, Payload: JSONPayload, Schema: r.Content[media], Type: b.reply(r.Content[media], hint)})
	}
	for other := range r.Content {
		// Beside JSON, an event stream is sent only to a caller that asks for it.
		if media == "" || jsonMedia(map[string]*load.Schema{other: nil}) == "" && other != "text/event-stream" {
			return append(all, &Outcome{Status: status, Payload: FilePayload})
		}
	}
	if all == nil {
		return []*Outcome{{Status: status}}
	}
	return all
}

// reply returns the type of a JSON reply. One that would have nowhere to keep
// what decoding leaves out goes in a Box.
func (b *builder) reply(s *load.Schema, hint string) Type {
	sh := b.resolve(s, hint)
	switch {
	case sh.Kind == Raw, !sh.nullable && (sh.Is(Union) && b.ofStructs(s) || sh.Kind == Map && sh.Elem.Kind == Raw):
		return sh.Type
	case sh.IsStruct() && !sh.nullable:
		return sh.in(Pointer)
	}
	box := cmp.Or(b.boxes[b.deref(s)], b.boxes[s])
	if box == nil {
		box = b.box(s, b.scope.Claim(hint, hint+"Body"))
	}
	return named(box).in(Pointer)
}

// ofStructs reports whether every variant of a union has an Extra of its own.
func (b *builder) ofStructs(union *load.Schema) bool {
	return !slices.ContainsFunc(b.spread(union).all, func(l leaf) bool { return len(b.merge(l.schema).Properties) == 0 })
}

func isCursor(p *Param) bool { return p.Source.In == "query" && p.JSON == "cursor" }

func (b *builder) pagers() {
	for _, g := range b.Groups {
		methods := newScope()
		for _, op := range g.Operations {
			methods.Claim(op.Name)
		}
		for _, op := range g.Operations {
			i := slices.IndexFunc(op.Params, isCursor)
			page := op.Outcomes[0].Type
			if i < 0 || len(op.Outcomes) > 1 || page.Kind != Pointer {
				continue
			}
			cursor, next := op.Params[i], page.Base().Field("next_cursor")
			if next != nil && (next.Type.String() == cursor.Type.String() || next.Type.in(Opt).String() == cursor.Type.String()) {
				op.Pager = &Pager{Name: methods.Claim(op.Name + "Pages"), Cursor: cursor, Next: next}
			}
		}
	}
}

// markCarriers tells each type which operations send and return it.
func (b *builder) markCarriers() {
	for _, op := range b.Operations() {
		for _, p := range slices.Concat(op.PathParams, op.Params) {
			mark(p.Type, op, func(d *Decl) *[]*Operation { return &d.SentBy })
		}
		if op.Body != nil {
			mark(op.Body.Type, op, func(d *Decl) *[]*Operation { return &d.SentBy })
		}
		for _, o := range op.Outcomes {
			mark(o.Type, op, func(d *Decl) *[]*Operation { return &d.ReturnedBy })
		}
	}
}

func mark(t Type, op *Operation, carriers func(*Decl) *[]*Operation) {
	d := t.Base()
	if d == nil {
		return
	}
	ops := carriers(d)
	if n := len(*ops); n > 0 && (*ops)[n-1] == op {
		return
	}
	*ops = append(*ops, op)
	for _, held := range d.Holds() {
		mark(held, op, carriers)
	}
}
