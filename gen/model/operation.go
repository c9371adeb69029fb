package model

import (
	"cmp"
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
	Source  *load.Operation
	Group   *Group
	Name    string
	Route   string // the path, with {} for a value and {...} for one that keeps its slashes
	Pattern string // the method and the path as package rest takes them, with the names of the values
	Accept  string // the Accept header; empty when package rest's default is right
	Once    bool   // never sent again once it may have been carried out

	PathParams []*Param // in the path's order
	ParamsType string   // empty when Params is
	Params     []*Param // query, header and cookie parameters
	Body       *Body

	Outcomes     []*Outcome
	ResultType   string // set when there are several outcomes
	ResultFields []Var  // one for each type of payload
	Pager        *Pager
}

// FullName is how a caller reaches the method, such as Graph.GetNode.
func (o *Operation) FullName() string { return o.Group.Name + "." + o.Name }

// Body is a request body.
type Body struct {
	MediaType string
	Required  bool
	Type      Type // a model for JSON or a URL-encoded form, and else *rest.Content
	Schema    *load.Schema
}

// operations makes a group for each first tag, and names its methods.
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
	files := newScope("", "doc", "client", sharedFile, "con", "prn", "aux", "nul", "com", "lpt") // the last six are devices on Windows
	tags := sortedKeys(byTag)
	names := newScope().claimAll(tags, func(tag string) []string { return []string{exportedName(tag)} })
	for _, tag := range tags {
		g := &Group{Name: names[tag], TypeName: scope.claim(names[tag] + "Service"), Tag: tag, Description: b.Contract.Tags[tag]}
		g.File = fileName(g.Name, files)
		ops := byTag[tag]
		routes := sortedKeys(ops)
		methods := newScope().claimAll(routes, func(route string) []string { return methodWishes(ops[route], tag) })
		for _, route := range routes {
			g.Operations = append(g.Operations, b.operation(ops[route], g, methods[route], scope))
		}
		slices.SortFunc(g.Operations, func(x, y *Operation) int { return cmp.Compare(x.Name, y.Name) })
		b.Groups = append(b.Groups, g)
	}
	markIntegers(b.Operations())
}

var notLetter = regexp.MustCompile(`[^a-z]`)

// fileName names the source file of a group. The name is lower-case ASCII
// without underscores, so that no tag makes a test file or a file for one platform.
func fileName(group string, files nameScope) string {
	const longest = 40
	name := notLetter.ReplaceAllString(strings.ToLower(group), "")
	if name = name[:min(len(name), longest)]; files.take(name) {
		return name
	}
	return files.claim(name + "group")
}

var notWord = regexp.MustCompile(`\W`)

// vetted lists the method names for which go vet prescribes a signature.
var vetted = strings.Fields(`Format GobDecode GobEncode MarshalJSON MarshalXML ReadByte ReadRune UnmarshalJSON
	UnmarshalXML UnreadByte UnreadRune WriteByte`)

// methodWishes returns the names that a method would like, the best first. They
// are its operationId without the tag before it, and without the route that
// FastAPI puts after it by default.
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

func (b *builder) operation(src *load.Operation, g *Group, name string, scope nameScope) *Operation {
	op := &Operation{Source: src, Group: g, Name: name}
	prefix := g.Name + name
	b.pathParams(op, prefix)
	b.params(op, prefix)
	if len(op.Params) > 0 {
		op.ParamsType = scope.claim(prefix + "Params")
	}
	op.Body = b.body(src, prefix+"Body")
	b.outcomes(op, prefix+"Response")
	if len(op.Outcomes) > 1 {
		op.ResultType = scope.claim(prefix + "Result")
	}
	if src.Server != "" {
		b.Warnings.Addf(load.OpenAPIFile, src.Server, "an operation's own server is not followed, so its method calls the client's base URL")
	}
	created := slices.ContainsFunc(op.Outcomes, func(o *Outcome) bool { return o.Status == http.StatusCreated })
	op.Once = src.Method == http.MethodPatch || src.Method == http.MethodPost && created
	return op
}

// essence returns a media type in lower case, without its parameters.
func essence(mediaType string) string {
	name, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func isJSON(mediaType string) bool {
	return essence(mediaType) == plainJSON || strings.HasSuffix(essence(mediaType), "+json")
}

// jsonMedia returns the JSON media type of a body, or "". It prefers plain JSON.
func jsonMedia(content map[string]*load.Schema) string {
	return cmp.Or(mediaNamed(content, plainJSON), firstMedia(content, isJSON))
}

func mediaNamed(content map[string]*load.Schema, name string) string {
	return firstMedia(content, func(media string) bool { return essence(media) == name })
}

func firstMedia(content map[string]*load.Schema, matches func(string) bool) string {
	for _, media := range sortedKeys(content) {
		if matches(media) {
			return media
		}
	}
	return ""
}

const plainJSON = "application/json"

// body returns the request body of an operation, or nil. It prefers JSON, and then a URL-encoded form.
func (b *builder) body(op *load.Operation, hint string) *Body {
	if op.Body == nil || len(op.Body.Content) == 0 {
		return nil
	}
	media := jsonMedia(op.Body.Content)
	if form := mediaNamed(op.Body.Content, "application/x-www-form-urlencoded"); media == "" && form != "" && b.isObject(op.Body.Content[form]) {
		media = form
		for _, e := range op.Body.Encodings {
			if e.MediaType == form {
				b.Warnings.Addf(load.OpenAPIFile, e.Pointer, "a form's encoding is not followed, so this property is written like the others")
			}
		}
	}
	body := &Body{MediaType: cmp.Or(media, sortedKeys(op.Body.Content)[0]), Required: op.Body.Required, Type: Type{Kind: Content}}
	body.Schema = op.Body.Content[body.MediaType]
	if media != "" {
		sh := b.resolve(body.Schema, hint)
		body.Type = sh.field(body.Required && !sh.IsStruct())
	} else if b.isObject(body.Schema) {
		b.Warnings.Addf(load.OpenAPIFile, op.Pointer+"/requestBody", "a %q body has no Go form, so the caller gives its bytes", body.MediaType)
	}
	return body
}

func (b *builder) isObject(s *load.Schema) bool {
	merged := b.target(s)
	return merged != nil && typeOf(merged) == "object"
}
