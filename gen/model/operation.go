package model

import (
	"cmp"
	"go/token"
	"go/types"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// Group is the operations of one tag.
type Group struct {
	Name        string // its field of api.Client
	TypeName    string
	File        string // in packages api and wire, without ".go"
	Tag         string
	Description string
	Operations  []*Operation // by name
}

// Operation is one method of package api.
type Operation struct {
	Source *load.Operation
	Group  *Group
	Name   string
	Route  string // the path, with {} for a value and {...} for one that keeps its slashes
	Once   bool   // never sent again once it may have been carried out

	PathParams []*Param // in the path's order
	ParamsType string   // empty when Params is
	Params     []*Param // query, header and cookie parameters
	Body       *Body

	Outcomes   []*Outcome
	ResultType string // set when there are several outcomes
	Pager      *Pager
}

// FullName is how a caller reaches the method, such as Graph.GetNode.
func (o *Operation) FullName() string { return o.Group.Name + "." + o.Name }

// Param is a parameter. Its Name is an argument's for a path parameter, and else a field's.
type Param struct {
	Field
	Source load.Parameter
}

// Body is a request body.
type Body struct {
	MediaType string
	Required  bool
	Typed     bool // JSON or a URL-encoded form; else the caller gives bytes
	Type      Type
	Schema    *load.Schema
}

// localNames are those that a method's arguments must not shadow.
var localNames = slices.Concat(types.Universe.Names(), strings.Fields(
	"s ctx params body call out cursor page codec context iter json rest strict wire"))

func (b *builder) operations() {
	byTag := map[string]map[string]*load.Operation{}
	for i := range b.Contract.Operations {
		op := &b.Contract.Operations[i]
		tag := "default"
		if len(op.Tags) > 0 {
			tag = op.Tags[0]
		}
		if byTag[tag] == nil {
			byTag[tag] = map[string]*load.Operation{}
		}
		byTag[tag][op.Method+" "+op.Path] = op
	}
	scope := newScope("Client", "New", "Once", "Sender")
	tags := sortedKeys(byTag)
	names := newScope().ClaimAll(tags, func(tag string) []string { return []string{exportedName(tag)} })
	for _, tag := range tags {
		g := &Group{Name: names[tag], TypeName: scope.Claim(names[tag] + "Service"), Tag: tag, Description: b.Contract.Tags[tag]}
		ops := byTag[tag]
		routes := sortedKeys(ops)
		methods := newScope().ClaimAll(routes, func(route string) []string { return methodWishes(ops[route], tag) })
		for _, route := range routes {
			g.Operations = append(g.Operations, b.operation(ops[route], g, methods[route], scope))
		}
		slices.SortFunc(g.Operations, func(x, y *Operation) int { return cmp.Compare(x.Name, y.Name) })
		b.Groups = append(b.Groups, g)
	}
}

var notWord = regexp.MustCompile(`\W`)

// vetted are method names whose signature go vet prescribes.
var vetted = strings.Fields(`Format GobDecode GobEncode MarshalJSON MarshalXML ReadByte ReadRune UnmarshalJSON
	UnmarshalXML UnreadByte UnreadRune WriteByte`)

// methodWishes names a method after its operationId, without the tag before it
// or the route that FastAPI's default puts after it.
func methodWishes(op *load.Operation, tag string) []string {
	method := strings.ToLower(op.Method)
	id := strings.TrimSuffix(op.ID, notWord.ReplaceAllString(op.Path, "_")+"_"+method)
	if id == "" {
		id = method + " " + op.Path
	}
	words, prefix := Words(id), Words(tag)
	if len(words) > len(prefix) && slices.EqualFunc(words[:len(prefix)], prefix, strings.EqualFold) {
		id = strings.Join(words[len(prefix):], "_")
	}
	name := exportedName(id)
	if slices.Contains(vetted, name) {
		name = exportedName(method) + name
	}
	return []string{name, name + exportedName(method)}
}

func (b *builder) operation(src *load.Operation, g *Group, name string, scope *nameScope) *Operation {
	op := &Operation{Source: src, Group: g, Name: name}
	prefix := g.Name + name
	declared := len(b.Decls)
	b.pathParams(op, prefix)
	b.params(op, prefix)
	declared = b.place(declared, "a parameter of "+op.FullName())
	if len(op.Params) > 0 {
		op.ParamsType = scope.Claim(prefix + "Params")
	}
	op.Body = b.body(src, prefix+"Body")
	declared = b.place(declared, "the body of "+op.FullName())
	b.outcomes(op, prefix+"Response")
	b.place(declared, "the reply of "+op.FullName())
	if len(op.Outcomes) > 1 {
		op.ResultType = scope.Claim(prefix + "Result")
	}
	created := slices.ContainsFunc(op.Outcomes, func(o *Outcome) bool { return o.Status == http.StatusCreated })
	op.Once = src.Method == http.MethodPatch || src.Method == http.MethodPost && created
	return op
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func (b *builder) pathParams(op *Operation, prefix string) {
	locals := newScope(localNames...)
	op.Route = placeholder.ReplaceAllStringFunc(op.Source.Path, func(match string) string {
		name := match[1 : len(match)-1]
		p := &Param{Field: Field{JSON: name, Type: Type{Kind: String}, Required: true}}
		if i := slices.IndexFunc(op.Source.Parameters, func(p load.Parameter) bool { return p.In == "path" && p.Name == name }); i >= 0 {
			p.Source = op.Source.Parameters[i]
			p.Schema = p.Source.Schema
			if t := b.resolve(p.Schema, prefix+exportedName(name)).Type; t.Kind != Raw {
				p.Type = t
			}
		}
		local := localName(name)
		if token.IsKeyword(local) {
			local += "Value"
		}
		p.Name = locals.Claim(local, local+"Value")
		op.PathParams = append(op.PathParams, p)
		if name == "dcid" {
			return "{...}"
		}
		return "{}"
	})
}

// ignoredHeaders are those that OpenAPI says a parameter cannot set.
var ignoredHeaders = []string{"accept", "authorization", "content-type"}

func (b *builder) params(op *Operation, prefix string) {
	fields := newScope()
	// In reverse, so that of a query parameter and a header of one name the former gets it.
	for _, src := range slices.Backward(op.Source.Parameters) {
		if src.In == "path" || src.In == "header" && slices.Contains(ignoredHeaders, strings.ToLower(src.Name)) {
			continue
		}
		id := exportedName(src.Name)
		p := &Param{Source: src, Field: Field{
			Name: fields.Claim(id, id+exportedName(src.In)), JSON: src.Name, Required: src.Required, Schema: src.Schema,
		}}
		b.typeField(&p.Field, prefix)
		op.Params = append(op.Params, p)
	}
	slices.SortFunc(op.Params, func(x, y *Param) int { return cmp.Compare(x.Name, y.Name) })
	// The contract spells a query with the cursor after what every page repeats.
	if i := slices.IndexFunc(op.Params, isCursor); i >= 0 {
		op.Params = slices.Concat(op.Params[:i], op.Params[i+1:], op.Params[i:i+1])
	}
}

// jsonMedia returns the JSON media type of a body, or "".
func jsonMedia(content map[string]*load.Schema) string {
	found := ""
	for _, media := range sortedKeys(content) {
		switch essence, _, _ := strings.Cut(media, ";"); {
		case essence == "application/json":
			return media
		case found == "" && strings.HasSuffix(essence, "+json"):
			found = media
		}
	}
	return found
}

const formMedia = "application/x-www-form-urlencoded"

func (b *builder) body(op *load.Operation, hint string) *Body {
	if op.Body == nil || len(op.Body.Content) == 0 {
		return nil
	}
	media := jsonMedia(op.Body.Content)
	if form := op.Body.Content[formMedia]; media == "" && form != nil && b.isObject(form) {
		media = formMedia
	}
	body := &Body{MediaType: cmp.Or(media, sortedKeys(op.Body.Content)[0]), Required: op.Body.Required, Typed: media != ""}
	body.Schema = op.Body.Content[body.MediaType]
	if body.Typed {
		sh := b.resolve(body.Schema, hint)
		body.Type = sh.field(body.Required && !sh.IsStruct())
	} else if b.isObject(body.Schema) {
		b.Warnings.Addf(load.OpenAPIFile, op.Pointer+"/requestBody", "a %q body has no Go form, so the caller gives its bytes", body.MediaType)
	}
	return body
}

func (b *builder) isObject(s *load.Schema) bool {
	merged := b.merge(b.deref(s))
	return merged != nil && typeOf(merged) == "object"
}
