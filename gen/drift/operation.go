package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/surface"
)

// pairOperations matches by what is sent, so the names of placeholders do not
// count, and then by operationId, which tells an operation that moved.
func pairOperations(was, now []*model.Operation) (kept []pair[*model.Operation], removed, added []*model.Operation) {
	return matchInTurn(was, now, func(op *model.Operation) string { return route(op.Source) }, sentAs,
		func(op *model.Operation) string { return op.Source.ID })
}

func route(op *load.Operation) string { return op.Method + " " + op.Path }

func sentAs(op *model.Operation) string {
	return op.Source.Method + " " + strings.ReplaceAll(op.Route, "{...}", "{}")
}

func carriedBy(op *model.Operation, sent, returned bool) *traffic {
	return &traffic{[]*load.Operation{op.Source}, sent, returned}
}

func (c *comparison) operations(kept []pair[*model.Operation], removed, added []*model.Operation) {
	open := func(op *model.Operation, was, now string) place {
		return c.open(siteKey{OfOperation, was, now, route(op.Source)}, route(op.Source)).visit(carriedBy(op, false, false))
	}
	for _, op := range removed {
		open(op, op.Source.Pointer, "").note(reshapes|breaksClients, "removed")
	}
	for _, op := range added {
		open(op, "", op.Source.Pointer).note(harmless, "added")
	}
	for _, op := range kept {
		was, now := op.was.Source, op.now.Source
		p := open(op.was, was.Pointer, now.Pointer)
		if sentAs(op.was) != sentAs(op.now) {
			p.note(renames|breaksClients, "moved to %s", quote(route(now)))
		} else {
			p.differs(renames, "the path", was.Path, now.Path)
		}
		p.differs(renames|reshapes, "the operationId", was.ID, now.ID)
		p.differs(renames|reshapes, "the tag", op.was.Group.Tag, op.now.Group.Tag)
		p.deprecation(was.Deprecated, now.Deprecated)
		c.parameters(op.was, op.now)
		c.body(op.was, op.now)
		c.responses(op.was, op.now)
	}
}

// whole returns a site that only gathers others, for the symbols that all of them shape.
func (c *comparison) whole(was, now, name string) *site {
	return c.open(siteKey{OfOperation, was, now, name}, name)
}

// parameter is one that a client sends, with what identifies it in a request.
type parameter struct {
	*model.Param
	key string
}

func parametersOf(op *model.Operation) (all []parameter) {
	for i, p := range op.PathParams {
		all = append(all, parameter{p, fmt.Sprint(i)})
	}
	for _, p := range op.Params {
		name := p.JSON
		if p.Source.In == "header" {
			name = strings.ToLower(name)
		}
		all = append(all, parameter{p, p.Source.In + " " + name})
	}
	return all
}

func (c *comparison) parameters(was, now *model.Operation) {
	whole, t := c.whole(surface.OfParameters(was.Source), surface.OfParameters(now.Source), route(was.Source)), carriedBy(was, true, false)
	open := func(before, after *model.Param) place {
		key, param := siteKey{subject: OfParameter}, cmp.Or(before, after)
		if before != nil {
			key.was = surface.OfParameter(was.Source, &before.Source)
		}
		if after != nil {
			key.now = surface.OfParameter(now.Source, &after.Source)
		}
		s := c.open(key, fmt.Sprint(route(was.Source), " ", cmp.Or(param.Source.In, "path"), " ", param.JSON))
		s.pointer, whole.parts = cmp.Or(after, before).Source.Pointer, append(whole.parts, s)
		return s.visit(t)
	}
	kept, removed, added := match(parametersOf(was), parametersOf(now), func(p parameter) string { return p.key })
	for _, param := range kept {
		p, before, after := open(param.was.Param, param.now.Param), param.was.Source, param.now.Source
		c.schema(p, before.Schema, after.Schema)
		p.toggles("required", before.Required, after.Required, reshapes|narrows, reshapes)
		p.differs(narrows, "the style", styleOf(param.was.Param), styleOf(param.now.Param))
		p.deprecation(before.Deprecated, after.Deprecated)
	}
	for _, param := range removed {
		p := open(param.Param, nil)
		c.locate(p.site, pointerOf(param.Schema), "")
		p.note(reshapes|narrows, "removed")
	}
	for _, param := range added {
		// A further field leaves a struct of parameters as it was, unless it takes == away.
		e := reshapes.when(was.ParamsType == "" || param.Source.In == "path" || !surface.Comparable(param.Type))
		open(nil, param.Param).note(e|narrows.when(param.Required), "added%s", phrase(param.Required, ", and required"))
	}
}

// styleOf names the way that a parameter is written. Any style writes one scalar alike.
func styleOf(p *model.Param) string {
	t := p.Type
	if t.Kind == model.Opt {
		t = *t.Elem
	}
	src := p.Source
	if src.MediaType == "" && src.In != "path" && t.Elem == nil && t.Kind != model.Raw && (t.Kind != model.Named || t.Is(model.Enum)) {
		src.Explode = src.Style == "form"
	}
	return cmp.Or(src.MediaType, src.Style+phrase(src.Explode != (src.Style == "form"), fmt.Sprint(", explode=", src.Explode)))
}

func (c *comparison) body(was, now *model.Operation) {
	p := c.open(siteKey{subject: OfRequest, was: surface.OfBody(was.Source), now: surface.OfBody(now.Source)}, route(was.Source)+" body").
		visit(carriedBy(was, true, false))
	switch before, after := was.Body, now.Body; {
	case before == nil && after == nil:
	case before == nil:
		p.kind = Added
		p.note(reshapes|narrows.when(after.Required), "added%s", phrase(after.Required, ", and required"))
	case after == nil:
		p.kind, p.pointer = Removed, p.was
		p.note(reshapes|narrows, "removed")
	default:
		p.toggles("required", before.Required, after.Required, reshapes|narrows, reshapes)
		c.content(p, was.Source.Body.Content, now.Source.Body.Content, before.Schema)
	}
}

// content compares the media types of a body. Used is the schema of the one that OLD's SDK sends or decodes.
func (c *comparison) content(p place, was, now map[string]*load.Schema, used *load.Schema) {
	for _, media := range keysOf(was, now) {
		switch before, after := was[media], now[media]; {
		case before == nil:
			p.note(reshapes, "may now be %s", quote(media))
		case after == nil:
			p.note(reshapes|breaksClients.when(before == used), "can no longer be %s", quote(media))
		case before == used || len(was) == 1:
			p.duty = c.was.duties[before]
			c.schema(p, before, after)
		default:
			other := p.inside(quote(media))
			other.duty = duty{}
			c.schema(other, before, after)
		}
	}
}

func (c *comparison) responses(was, now *model.Operation) {
	wasAt, nowAt := surface.OfResponses(was.Source), surface.OfResponses(now.Source)
	whole, t := c.whole(wasAt, nowAt, route(was.Source)), carriedBy(was, false, true)
	open := func(status string, before, after bool) place {
		key := siteKey{subject: OfResponse, was: phrase(before, wasAt+"/"+status), now: phrase(after, nowAt+"/"+status)}
		s := c.open(key, route(was.Source)+" "+status)
		if succeeds(status) || status == "default" {
			whole.parts = append(whole.parts, s)
		}
		return s.visit(t)
	}
	kept, removed, added := match(was.Source.Responses, now.Source.Responses, func(r load.Response) string { return r.Status })
	for _, r := range kept {
		p := open(r.was.Status, true, true)
		var used *load.Schema
		for _, o := range was.Outcomes {
			if slices.Contains(valuesOf(r.was.Content), o.Schema) {
				used = o.Schema
			}
		}
		c.content(p, r.was.Content, r.now.Content, used)
		_, gone, more := match(r.was.Headers, r.now.Headers, strings.ToLower)
		if gone != nil {
			p.note(harmless, "loses the headers %s", quote(strings.Join(gone, ", ")))
		}
		if more != nil {
			p.note(harmless, "gains the headers %s", quote(strings.Join(more, ", ")))
		}
	}
	for _, r := range removed {
		open(r.Status, true, false).note(reshapes, "removed")
	}
	for _, r := range added {
		// Only a caller who asks for it gets a 304.
		refused := succeeds(r.Status) && r.Status != "304" && !accepts(was, r.Status)
		open(r.Status, false, true).note(reshapes|breaksClients.when(refused), "added%s", phrase(refused, ", a success that a deployed SDK refuses"))
	}
}

func succeeds(status string) bool { return status[0] == '2' || status[0] == '3' }

// accepts reports whether an operation's method takes a status for a success.
func accepts(op *model.Operation, status string) bool {
	return slices.ContainsFunc(op.Outcomes, func(o *model.Outcome) bool { return strings.HasPrefix(status, fmt.Sprint(o.Status)) })
}
