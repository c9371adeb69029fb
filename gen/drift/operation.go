package drift

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// These are the keys by which operations match: the route, the route without the
// names of its placeholders, and the operationId, which finds an operation that moved.

func route(op *model.Operation) string { return op.Source.Method + " " + op.Source.Path }

func sentAs(op *model.Operation) string {
	return op.Source.Method + " " + strings.ReplaceAll(op.Route, "{...}", "{}")
}

func operationID(op *model.Operation) string { return op.Source.ID }

func operationOf(op *load.Operation) Operation { return Operation{op.ID, op.Method, op.Path} }

// part starts a walk at an operation, or at one of its parts, which the key's label names.
func (c *comparison) part(op *model.Operation, key siteKey) walker {
	t := traffic{key.subject == OfParameter || key.subject == OfRequest, key.subject == OfResponse, []*carrier{{operation: op.Source}}}
	return c.open(key, strings.TrimSpace(route(op)+" "+key.label), t)
}

// operations compares the operations, and each part of those that both contracts have.
func (c *comparison) operations(kept []pair[*model.Operation], removed, added []*model.Operation) {
	for _, op := range removed {
		w := c.part(op, siteKey{subject: OfOperation, was: op.Source.Pointer})
		w.note(reshapes|breaksClients, "removed")
		w.findReplacement(op, added)
	}
	for _, op := range added {
		c.part(op, siteKey{subject: OfOperation, now: op.Source.Pointer}).note(harmless, "added")
	}
	routeOfID := map[string]string{}
	for _, op := range c.was.Operations() {
		routeOfID[op.Source.ID] = phrase(op.Source.ID != "", route(op))
	}
	for _, op := range kept {
		was, now := op.was.Source, op.now.Source
		w := c.part(op.was, siteKey{subject: OfOperation, was: was.Pointer, now: now.Pointer})
		switch {
		case sentAs(op.was) != sentAs(op.now):
			w.note(renames|breaksClients, "moved to %s", Quote(route(op.now)))
		case reordersPath(op.was, op.now):
			w.note(renames|breaksClients, "its path values change their order: %s", Quote(now.Path))
		default:
			w.differs(renames, "the path", was.Path, now.Path)
		}
		w.differs(renames|reshapes, "the operationId", was.ID, now.ID)
		if other := routeOfID[now.ID]; was.ID != now.ID && other != "" {
			w.note(breaksClients, "it now serves the operation that was at %s", Quote(other))
		}
		w.toggles("on a server of its own", was.Server != "", now.Server != "", breaksClients, breaksClients)
		if was.Server != "" && now.Server != "" {
			w.differs(breaksClients, "its server", was.ServerURL, now.ServerURL)
		}
		w.differs(renames|reshapes, "the tag", op.was.Group.Tag, op.now.Group.Tag)
		w.toggles("deprecated", was.Deprecated, now.Deprecated, deprecates, harmless)
		c.parameters(op.was, op.now)
		c.body(op.was, op.now)
		c.responses(op.was, op.now, added)
	}
}

// reordersPath reports whether a placeholder of the old path stands at another position in the new one.
func reordersPath(was, now *model.Operation) bool {
	for i, p := range was.PathParams {
		if j := slices.IndexFunc(now.PathParams, func(q *model.Param) bool { return q.JSON == p.JSON }); j >= 0 && j != i {
			return true
		}
	}
	return false
}

// whole returns a site that stands for all the parameters or all the responses of an
// operation. It has no notes, and leads from a symbol that is made of them to those that have.
func (c *comparison) whole(was, now *model.Operation, origin func(*load.Operation) string) *site {
	return c.open(siteKey{subject: OfOperation, was: origin(was.Source), now: origin(now.Source)}, route(was), traffic{}).site
}

func (c *comparison) parameters(was, now *model.Operation) {
	// A request tells path values apart by their position, and headers without regard to case.
	key := func(p *model.Param) string {
		if i := max(slices.Index(was.PathParams, p), slices.Index(now.PathParams, p)); i >= 0 {
			return fmt.Sprint(i)
		} else if p.Source.In == "header" {
			return "header " + strings.ToLower(p.JSON)
		}
		return p.Source.In + " " + p.JSON
	}
	whole := c.whole(was, now, model.OfParameters)
	var gone, fresh []candidate
	for _, p := range align(slices.Concat(was.PathParams, was.Params), slices.Concat(now.PathParams, now.Params), key) {
		older, newer := cmp.Or(p.was, p.now), cmp.Or(p.now, p.was) // These are one if a side lacks it.
		before, after := older.Source, newer.Source
		w := c.part(was, siteKey{
			OfParameter, phrase(p.was != nil, model.OfParameter(was.Source, &before)), phrase(p.now != nil, model.OfParameter(now.Source, &after)),
			cmp.Or(before.In, "path") + " " + older.JSON,
		})
		w.optional = !before.Required && !after.Required
		w.site.Pointer, whole.parts = after.Pointer, append(whole.parts, w.site)
		only := candidate{w, older.JSON, before.Description, cmp.Or(older.Schema, anyValue), older.Required}
		switch w.site.Kind {
		case Removed:
			c.locate(w.site, only.schema.Pointer, "")
			w.note(reshapes|refused, "removed")
			gone = append(gone, only)
		case Added:
			// A further field leaves a struct of parameters as it was, unless it takes == away.
			e := reshapes.when(was.ParamsType == "" || after.In == "path" || !newer.Type.Comparable())
			w.note(e|refused.when(newer.Required), "added%s", phrase(newer.Required, ", and required"))
			fresh = append(fresh, only)
		default:
			w.schema(before.Schema, after.Schema)
			w.defaults(cmp.Or(before.Schema, anyValue), cmp.Or(after.Schema, anyValue), !before.Required)
			w.toggles("required", before.Required, after.Required, reshapes|refused, reshapes)
			w.differs(refused, "the style", styleOf(p.was), styleOf(p.now))
			w.toggles("open to reserved characters", before.AllowReserved, after.AllowReserved, harmless, refused)
			w.toggles("open to an empty value", before.AllowEmpty, after.AllowEmpty, harmless, refused)
			w.toggles("deprecated", before.Deprecated, after.Deprecated, deprecates, harmless)
		}
	}
	c.findSuccessors(gone, fresh)
}

// styleOf names the way that a parameter is written. Every style writes one scalar alike.
func styleOf(p *model.Param) string {
	t, src := p.Type, p.Source
	if t.Kind == model.Opt {
		t = *t.Elem
	}
	if src.MediaType == "" && src.In != "path" && t.Elem == nil && t.Kind != model.Raw && (t.Kind != model.Named || t.Is(model.Enum)) {
		src.Explode = src.Style == "form"
	}
	return cmp.Or(src.MediaType, src.Style+phrase(src.Explode != (src.Style == "form"), fmt.Sprint(", explode=", src.Explode)))
}

func (c *comparison) body(was, now *model.Operation) {
	w := c.part(was, siteKey{OfRequest, model.OfBody(was.Source), model.OfBody(now.Source), "body"})
	switch before, after := was.Body, now.Body; {
	case before == nil && after == nil:
	case before == nil:
		w.site.Kind = Added
		w.note(reshapes|refused.when(after.Required), "added%s", phrase(after.Required, ", and required"))
	case after == nil:
		w.site.Kind, w.site.Pointer = Removed, w.site.was
		w.note(reshapes|refused, "removed")
	default:
		w.toggles("required", before.Required, after.Required, reshapes|refused, reshapes)
		oldRules, newRules := encodings(was.Source), encodings(now.Source)
		for _, name := range keysOf(oldRules, newRules) {
			w.differs(refused, "the encoding of "+Quote(name), cmp.Or(oldRules[name], "{}"), cmp.Or(newRules[name], "{}"))
		}
		w.content(was.Source.Body.Content, now.Source.Body.Content, before.Schema)
	}
}

// encodings returns the rules for writing the properties of a form, by property.
func encodings(op *load.Operation) map[string]string {
	rules := map[string]string{}
	for _, e := range op.Body.Encodings {
		rules[path.Base(e.Pointer)] += e.Rule
	}
	return rules
}

// content compares the media types of a body. Used is the schema of the one that OLD's SDK sends or decodes.
func (w walker) content(was, now map[string]*load.Schema, used *load.Schema) {
	for _, media := range keysOf(was, now) {
		switch before, after, w := was[media], now[media], w; {
		case before == nil:
			w.note(reshapes, "may now be %s", Quote(media))
		case after == nil:
			w.note(reshapes|breaksClients.when(before == used), "can no longer be %s", Quote(media))
		case before == used || len(was) == 1:
			w.duty = *w.was.dutyOf(before)
			w.schema(before, after)
		default:
			w.inside(Quote(media)).schema(before, after)
		}
	}
}

// responses compares an operation's responses by status. One of the new operations may take over a reply that changes.
func (c *comparison) responses(was, now *model.Operation, newOperations []*model.Operation) {
	whole := c.whole(was, now, model.OfResponses)
	for _, r := range align(was.Source.Responses, now.Source.Responses, func(r load.Response) string { return r.Status }) {
		status := cmp.Or(r.was.Status, r.now.Status)
		w := c.part(was, siteKey{OfResponse, phrase(r.was.Status != "", whole.was+"/"+status), phrase(r.now.Status != "", whole.now+"/"+status), status})
		succeeds := status[0] == '2' || status[0] == '3'
		if succeeds || status == "default" {
			whole.parts = append(whole.parts, w.site) // The method's result is made of all the successes.
		}
		switch w.site.Kind {
		case Removed:
			w.note(reshapes, "removed")
		case Added:
			// Only a caller who asks for it gets a 304.
			unknown := succeeds && status != "304" &&
				!slices.ContainsFunc(was.Outcomes, func(o *model.Outcome) bool { return strings.HasPrefix(status, fmt.Sprint(o.Status)) })
			w.note(reshapes|breaksClients.when(unknown), "added%s", phrase(unknown, ", a success that a deployed SDK refuses"))
		default:
			if w.response(was, r.was, r.now); w.site.has(breaksClients) {
				w.findReplacement(was, newOperations)
			}
		}
	}
}

// response compares one status of an operation.
func (w walker) response(op *model.Operation, was, now load.Response) {
	var used *load.Schema
	for _, o := range op.Outcomes {
		if slices.Contains(valuesOf(was.Content), o.Schema) {
			used = o.Schema
		}
	}
	w.returned = used != nil // A refusal is read as a problem document, whatever its schema.
	w.content(was.Content, now.Content, used)
	_, gone, more := match(was.Headers, now.Headers, strings.ToLower)
	if gone != nil {
		w.note(harmless, "loses the headers %s", Quote(strings.Join(gone, ", ")))
	}
	if more != nil {
		w.note(harmless, "gains the headers %s", Quote(strings.Join(more, ", ")))
	}
}
