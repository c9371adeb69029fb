package load

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/pb33f/libopenapi/datamodel/low"
	v3 "github.com/pb33f/libopenapi/datamodel/low/v3"
)

// defaultStyles gives each parameter location its style.
var defaultStyles = map[string]string{"path": "simple", "header": "simple", "query": "form", "cookie": "form"}

// operations returns the document's operations, by path and then method.
func (d *document) operations(root *node) (operations []Operation) {
	for path, item := range d.named(root, "paths") {
		for method, facts := range members(item.facts) {
			if grammar[pathItemKind][method].kind != operationKind {
				continue
			}
			p := d.use(facts)
			from := build[v3.Operation](p)
			op := Operation{
				Pointer:     p.pointer,
				ID:          from.OperationId.Value,
				Method:      strings.ToUpper(method),
				Path:        path,
				Tags:        readEach(from.Tags.Value, textOf),
				Summary:     textOf(p.summary),
				Description: textOf(p.description),
				Deprecated:  from.Deprecated.Value,
				Parameters:  d.parameters(item, p),
				Body:        d.body(get(facts, "requestBody")),
				Responses:   d.responses(p),
			}
			for _, owner := range []*part{item, p} {
				if servers := items(get(owner.facts, "servers")); len(servers) > 0 {
					op.Server, op.ServerURL = d.partOf[servers[0]].pointer, textOf(get(servers[0], "url"))
				}
			}
			operations = append(operations, op)
		}
	}
	if d.operationBytes > MaxBytes {
		d.faultf("/paths", "with their references written out, the operations are past the limit of %d MiB", MaxBytes>>20)
	}
	return operations
}

// build has libopenapi fill the fields of one object, and none of the objects in it.
func build[T any](p *part) *T {
	model := new(T)
	if err := low.BuildModel(p.facts, model); err != nil {
		panic(err) // T is not one of libopenapi's models
	}
	return model
}

// parameters keeps the last of each location and name.
func (d *document) parameters(owners ...*part) []Parameter {
	merged := map[[2]string]Parameter{}
	for _, owner := range owners {
		for _, facts := range items(get(owner.facts, "parameters")) {
			p := d.use(facts)
			from := build[v3.Parameter](p)
			param := Parameter{
				Pointer:       p.pointer,
				Name:          from.Name.Value,
				In:            from.In.Value,
				Required:      from.Required.Value || from.In.Value == "path",
				Deprecated:    from.Deprecated.Value,
				Description:   textOf(p.description),
				Schema:        d.schemaOf(p),
				Style:         cmp.Or(from.Style.Value, defaultStyles[from.In.Value]),
				AllowEmpty:    from.AllowEmptyValue.Value,
				AllowReserved: from.AllowReserved.Value,
			}
			param.Explode = from.Explode.Value || from.Explode.IsEmpty() && param.Style == "form"
			for mediaType, media := range d.named(p.facts, "content") {
				param.MediaType, param.Schema = mediaType, d.schemaOf(media)
				break // OpenAPI allows one
			}
			merged[[2]string{param.In, param.Name}] = param
		}
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b Parameter) int {
		return cmp.Or(cmp.Compare(a.In, b.In), cmp.Compare(a.Name, b.Name))
	})
}

func (d *document) body(facts *node) *Body {
	if facts == nil {
		return nil
	}
	p := d.use(facts)
	body := &Body{Required: build[v3.RequestBody](p).Required.Value, Content: d.content(p)}
	for mediaType, media := range d.named(p.facts, "content") {
		for _, encoding := range d.named(media.facts, "encoding") {
			if len(encoding.facts.Content) > 0 {
				body.Encodings = append(body.Encodings, Encoding{MediaType: mediaType, Pointer: encoding.pointer, Rule: encoding.rule})
			}
		}
	}
	return body
}

func (d *document) responses(operation *part) (responses []Response) {
	for status, p := range d.named(operation.facts, "responses") {
		response := Response{Status: status, Description: textOf(p.description), Content: d.content(p)}
		for name := range d.named(p.facts, "headers") {
			response.Headers = append(response.Headers, name)
		}
		responses = append(responses, response)
	}
	return responses
}

func (d *document) content(owner *part) (content map[string]*Schema) {
	for mediaType, media := range d.named(owner.facts, "content") {
		if content == nil {
			content = map[string]*Schema{}
		}
		content[mediaType] = d.schemaOf(media)
	}
	return content
}

// schemaOf returns the schema of a parameter or a media type. Where there is none it gives the schema true.
func (d *document) schemaOf(owner *part) *Schema {
	return cmp.Or(d.schemaAt(get(owner.facts, "schema")), &Schema{Pointer: owner.pointer + "/schema"})
}

// named yields the objects that a keyword holds by name, until the operations are past their limit.
func (d *document) named(owner *node, keyword string) iter.Seq2[string, *part] {
	return func(yield func(string, *part) bool) {
		for name, facts := range members(get(owner, keyword)) {
			if d.operationBytes > MaxBytes || !yield(name, d.use(facts)) {
				return
			}
		}
	}
}

// use returns an object with its reference followed, and counts it towards the limit on the operations.
func (d *document) use(facts *node) *part {
	p := d.partOf[facts]
	p.follow()
	d.operationBytes += p.size
	return p
}

// follow makes an object what its $ref leads to. Beside a $ref only the
// description counts, except in a path item, which keeps all of its own keywords.
func (p *part) follow() {
	target := p.target
	if target == nil {
		return
	}
	target.follow()
	p.target, p.pointer, p.description = nil, target.pointer, cmp.Or(p.description, target.description)
	p.size = max(p.size, target.size)
	if p.kind != pathItemKind {
		p.facts = target.facts
		return
	}
	for name, value := range members(target.facts) {
		if get(p.facts, name) == nil {
			put(p.facts, name, value)
		}
	}
}
