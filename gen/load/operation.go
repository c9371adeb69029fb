package load

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"
	"github.com/pb33f/libopenapi/orderedmap"
)

// defaultStyles gives each parameter location its style.
var defaultStyles = map[string]string{"path": "simple", "header": "simple", "query": "form", "cookie": "form"}

// operations returns the document's operations, and the description of each tag.
func (d *document) operations() ([]Operation, map[string]string) {
	model, err := d.model()
	if err != nil {
		d.faultf("/paths", "%v", err)
		return nil, nil
	}
	tags := map[string]string{}
	for _, tag := range model.Tags {
		tags[tag.Name] = tag.Description
	}
	if model.Paths == nil {
		return nil, tags
	}
	var operations []Operation
	for path, item := range model.Paths.PathItems.FromOldest() {
		for method, op := range item.GetOperations().FromOldest() {
			operations = append(operations, Operation{
				Pointer:     pointerOf(op.Extensions),
				ID:          op.OperationId,
				Method:      strings.ToUpper(method),
				Path:        path,
				Tags:        op.Tags,
				Summary:     op.Summary,
				Description: op.Description,
				Deprecated:  isTrue(op.Deprecated),
				Parameters:  d.parameters(slices.Concat(item.Parameters, op.Parameters)),
				Body:        d.body(op.RequestBody),
				Responses:   d.responses(op.Responses),
			})
		}
	}
	slices.SortFunc(operations, func(a, b Operation) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method))
	})
	return operations, tags
}

// parameters keeps the last of each location and name.
func (d *document) parameters(declared []*v3.Parameter) []Parameter {
	merged := map[[2]string]Parameter{}
	for _, from := range declared {
		at := pointerOf(from.Extensions)
		p := Parameter{
			Pointer:     at,
			Name:        from.Name,
			In:          from.In,
			Required:    isTrue(from.Required) || from.In == "path",
			Deprecated:  from.Deprecated,
			Description: from.Description,
			Schema:      d.schema(at + "/schema"),
			Style:       cmp.Or(from.Style, defaultStyles[from.In]),
		}
		p.Explode = isTrue(from.Explode) || from.Explode == nil && p.Style == "form"
		if content := d.content(from.Content); len(content) > 0 {
			p.MediaType = slices.Min(slices.Collect(maps.Keys(content)))
			p.Schema = content[p.MediaType]
		}
		merged[[2]string{p.In, p.Name}] = p
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b Parameter) int {
		return cmp.Or(cmp.Compare(a.In, b.In), cmp.Compare(a.Name, b.Name))
	})
}

func (d *document) body(from *v3.RequestBody) *Body {
	if from == nil {
		return nil
	}
	return &Body{Required: isTrue(from.Required), Content: d.content(from.Content)}
}

func (d *document) responses(from *v3.Responses) []Response {
	if from == nil {
		return nil
	}
	byStatus := maps.Collect(from.Codes.FromOldest())
	if from.Default != nil {
		byStatus["default"] = from.Default
	}
	var responses []Response
	for _, status := range slices.Sorted(maps.Keys(byStatus)) {
		r := byStatus[status]
		response := Response{Status: status, Description: r.Description, Content: d.content(r.Content)}
		for _, name := range slices.Sorted(r.Headers.KeysFromOldest()) {
			response.Headers = append(response.Headers, strings.TrimPrefix(name, namePrefix))
		}
		responses = append(responses, response)
	}
	return responses
}

func (d *document) content(from *orderedmap.Map[string, *v3.MediaType]) map[string]*Schema {
	if orderedmap.Len(from) == 0 {
		return nil
	}
	content := map[string]*Schema{}
	for mediaType, media := range from.FromOldest() {
		content[strings.TrimPrefix(mediaType, namePrefix)] = d.schema(pointerOf(media.Extensions) + "/schema")
	}
	return content
}

func isTrue(flag *bool) bool { return flag != nil && *flag }
