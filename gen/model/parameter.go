package model

import (
	"cmp"
	"encoding/json"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// Param is a parameter. Its Name is an argument's for a path parameter, and else a field's.
type Param struct {
	Field
	Source load.Parameter
	Styles []string // the constants of package rest that say how it is written
}

// localNames are those that a method's arguments must not shadow, in package api or in its wrapper in package dialect.
var localNames = slices.Concat(types.Universe.Names(), strings.Fields(
	"s ctx params body call out cursor page api cmp codec context iter json rest strict wire"))

// slashed is the path value that keeps its slashes, a graph node's id. OpenAPI cannot say so, and the specification's prose does.
const slashed = "dcid"

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// pathParams gives an operation its Route and its Pattern, and an argument for each value of its path.
func (b *builder) pathParams(op *Operation, prefix string) {
	declared := map[string]load.Parameter{}
	for _, src := range op.Source.Parameters {
		if src.In == "path" {
			declared[src.Name] = src
		}
	}
	locals := newScope(localNames...)
	op.Pattern = op.Source.Method + " " + strings.ReplaceAll(op.Source.Path, "{"+slashed+"}", "{"+slashed+"...}")
	op.Route = placeholder.ReplaceAllStringFunc(op.Source.Path, func(match string) string {
		name := match[1 : len(match)-1]
		p := &Param{Field: Field{JSON: name, Type: Type{Kind: String}, Required: true}}
		if src, ok := declared[name]; ok {
			p.Source, p.Schema = src, src.Schema
			if t := b.resolve(p.Schema, prefix+exportedName(name)).Type; t.Kind != Raw {
				p.Type = t
			}
			b.spell(p)
		}
		local := localName(name)
		if token.IsKeyword(local) {
			local += "Value"
		}
		p.Name = locals.claim(local, local+"Value")
		op.PathParams = append(op.PathParams, p)
		if name == slashed {
			return "{...}"
		}
		return "{}"
	})
}

// markIntegers marks the integers in the patterns of routes that differ only in
// the names of their values, since the server can tell those apart by nothing else.
func markIntegers(operations []*Operation) {
	alike := map[string]int{}
	for _, op := range operations {
		alike[op.Source.Method+" "+op.Route]++
	}
	for _, op := range operations {
		for _, p := range op.PathParams {
			if p.Type.Kind == Int && alike[op.Source.Method+" "+op.Route] > 1 {
				op.Pattern = strings.ReplaceAll(op.Pattern, "{"+p.JSON+"}", "{"+p.JSON+":int}")
			}
		}
	}
}

// isHeader reports whether a parameter is a header of one of these lower-case names.
func isHeader(p load.Parameter, names ...string) bool {
	return p.In == "header" && slices.Contains(names, strings.ToLower(p.Name))
}

// params gives an operation the fields of its Params struct.
func (b *builder) params(op *Operation, prefix string) {
	fields := newScope()
	// In reverse, so that of a query parameter and a header of one name the former gets it.
	for _, src := range slices.Backward(op.Source.Parameters) {
		if isHeader(src, "accept", "authorization", "content-type") {
			b.Warnings.Addf(load.OpenAPIFile, src.Pointer, "OpenAPI ignores a header parameter named %q, so the method does not take it", src.Name)
			continue
		}
		if src.In == "path" {
			continue
		}
		id := exportedName(src.Name)
		p := &Param{Source: src, Field: Field{
			Name: fields.claim(id, id+exportedName(src.In)), JSON: src.Name, Required: src.Required, Schema: src.Schema,
		}}
		b.typeField(&p.Field, prefix)
		if b.spell(p); p.Required && p.Const == nil && !b.mayBeEmpty(p) {
			p.Styles = append(p.Styles, "rest.Required")
		}
		op.Params = append(op.Params, p)
	}
	slices.SortFunc(op.Params, func(x, y *Param) int { return cmp.Compare(x.Name, y.Name) })
	// The contract spells a query with the cursor after what every page repeats.
	if i := slices.IndexFunc(op.Params, isCursor); i >= 0 {
		op.Params = slices.Concat(op.Params[:i], op.Params[i+1:], op.Params[i:i+1])
	}
}

// mayBeEmpty reports whether the contract says that the empty string is a value of the parameter.
func (b *builder) mayBeEmpty(p *Param) bool {
	s := b.target(p.Schema)
	return p.Source.AllowEmpty || s != nil && slices.ContainsFunc(listed(s), func(v json.RawMessage) bool { return string(v) == `""` })
}

// styles gives the constants of package rest for each location and style, when it is not exploded and when it is.
var styles = map[[2]string][2]string{
	{"query", "form"}:           {"rest.Commas", ""},
	{"query", "spaceDelimited"}: {"rest.Spaces", ""},
	{"query", "pipeDelimited"}:  {"rest.Pipes", ""},
	{"query", "deepObject"}:     {"rest.DeepObject", "rest.DeepObject"},
	{"cookie", "form"}:          {"rest.Commas", ""},
	{"header", "simple"}:        {"", "rest.Exploded"},
	{"path", "simple"}:          {"", "rest.Exploded"},
	{"path", "label"}:           {"rest.Label", "rest.Label rest.Exploded"},
	{"path", "matrix"}:          {"rest.Matrix", "rest.Matrix rest.Exploded"},
}

// spell decides how a parameter is written, and warns of what it cannot follow.
func (b *builder) spell(p *Param) {
	if probe := p.Field; p.Required && b.constant(&probe) {
		p.Const = probe.Const
	}
	src := p.Source
	style, known := styles[[2]string{src.In, src.Style}]
	switch {
	case isJSON(src.MediaType):
		p.Styles = []string{"rest.AsJSON"}
	case src.MediaType != "" && essence(src.MediaType) != "text/plain":
		b.Warnings.Addf(load.OpenAPIFile, src.Pointer+"/content", "a parameter cannot be written as %q, so it has its location's default style", src.MediaType)
	case !known:
		b.Warnings.Addf(load.OpenAPIFile, src.Pointer+"/style", "a %s parameter cannot have the style %q, so it has the default one", src.In, src.Style)
	case src.Explode:
		p.Styles = strings.Fields(style[1])
	default:
		p.Styles = strings.Fields(style[0])
	}
	if src.AllowReserved && src.In == "query" {
		p.Styles = append(p.Styles, "rest.Reserved")
	}
}
