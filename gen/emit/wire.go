package emit

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

// wire writes a file for the types of each group, and one for the types that several or none use.
func (e *emitter) wire() {
	e.add("wire", "doc", func(f *jen.File) {
		packageDoc(f, "Package wire holds a model for each schema of the contract.",
			`A required member is a plain field. An optional or nullable one is a codec.Opt, or a pointer,
			list, map or union whose nil means absent. A union is an interface to switch on. Decoding is
			tolerant and loses nothing: what no field holds stays in Extra, and encoding writes it back.`,
			"Package codec states the rules, and has the functions that tell absent from null.")
	})
	groupFiles := e.groupFiles()
	byFile := map[string][]*model.Decl{}
	for _, d := range e.Decls {
		name := "shared"
		ops := slices.Concat(d.SentBy, d.ReturnedBy)
		if len(ops) > 0 && !slices.ContainsFunc(ops, func(op *model.Operation) bool { return op.Group != ops[0].Group }) {
			name = groupFiles[ops[0].Group]
		}
		byFile[name] = append(byFile[name], d)
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		e.add("wire", name, func(f *jen.File) {
			for _, d := range byFile[name] {
				e.genDecl(f, d)
			}
			e.genUnionDeclarations(f, byFile[name])
		})
	}
}

func (e *emitter) genDecl(f *jen.File, d *model.Decl) {
	switch d.Form {
	case model.Enum:
		e.genEnum(f, d)
	case model.Union:
		e.genUnion(f, d)
	case model.Defined:
		declare(f, d.Name+" lets a union hold a value of type "+d.Underlying.String()+".").Type().Id(d.Name).Add(e.typ(d.Underlying))
	default:
		e.genStruct(f, d)
	}
}

func (e *emitter) genStruct(f *jen.File, d *model.Decl) {
	doc := declDoc(d)
	if d == e.Unknown {
		doc = []string{d.Name + " is the JSON of a variant that the contract did not have. Every union can hold one."}
	}
	declare(f, doc...).Type().Id(d.Name).StructFunc(func(g *jen.Group) {
		for _, field := range d.Fields {
			if d.Form != model.Box {
				comment(g, fieldDoc(field, field.Schema.Description, field.Schema.Deprecated)...)
			}
			g.Id(field.Name).Add(e.typ(field.Type)).Id(fieldTags(d.Form, field))
		}
		if d.Additional != nil {
			comment(g, "The members that have no field of their own.")
			g.Id(d.Additional.Name).Add(e.typ(d.Additional.Type)).Id("`json:\"-\" wire:\"additional\"`")
		}
		g.Line().Id("Extra").Add(e.codec("Extra")).Id("`json:\"-\"`")
	})
	e.genGetters(f, d)
	e.genJSONMethods(f, d)
}

// tagName matches the names that a json tag can spell.
var tagName = regexp.MustCompile(`^[\pL\pN_$@][\pL\pN_$@.:/-]*$`)

// fieldTags returns the tags that package codec reads, as a Go literal.
func fieldTags(form model.Form, f *model.Field) string {
	var tags, roles []string
	tag := func(key, value string) { tags = append(tags, key+":"+strconv.Quote(value)) }
	option := ""
	if !f.Required {
		option = ",omitzero"
	}
	switch {
	case form == model.Box:
		roles = append(roles, "value")
	case form == model.Tuple:
		tag("json", f.Name+option)
		roles = append(roles, "item")
	case tagName.MatchString(f.JSON):
		tag("json", f.JSON+option)
	default:
		if option != "" {
			tag("json", option)
		}
		tag("member", f.JSON)
	}
	if f.Const != nil {
		tag("const", f.Const.Text)
	}
	if f.Nullable {
		roles = append(roles, "nullable")
	}
	if roles != nil {
		tag("wire", strings.Join(roles, ","))
	}
	joined := strings.Join(tags, " ")
	if !strconv.CanBackquote(joined) {
		return strconv.Quote(joined)
	}
	return "`" + joined + "`"
}

func (e *emitter) genJSONMethods(f *jen.File, d *model.Decl) {
	declare(f, "MarshalJSON implements json.Marshaler.").
		Func().Params(jen.Id("v").Id(d.Name)).Id("MarshalJSON").Params().Params(jen.Index().Byte(), jen.Error()).
		Values(jen.Return(e.codec("Marshal").Call(jen.Op("&").Id("v"))))
	declare(f, "UnmarshalJSON implements json.Unmarshaler.").
		Func().Params(jen.Id("v").Op("*").Id(d.Name)).Id("UnmarshalJSON").Params(jen.Id("data").Index().Byte()).Error().
		Values(jen.Return(e.codec("UnmarshalJSON").Call(jen.Id("data"), jen.Id("v"))))
}

func (e *emitter) genEnum(f *jen.File, d *model.Decl) {
	declare(f, declDoc(d)...).Type().Id(d.Name).Add(e.typ(d.Underlying))
	var names []jen.Code
	declare(f, "The values of "+d.Name+" in the contract. A server may send others.").Const().DefsFunc(func(g *jen.Group) {
		for _, v := range d.Values {
			g.Id(v.Name).Id(d.Name).Op("=").Add(literal(v.Literal))
			names = append(names, jen.Id(v.Name))
		}
	})
	values := jen.Values(names...)
	if len(names) > 2 {
		values = lines("{", "}", names...)
	}
	declare(f, d.ValuesFunc+" returns the values in the contract.").
		Func().Id(d.ValuesFunc).Params().Index().Id(d.Name).Block(jen.Return(jen.Index().Id(d.Name).Add(values)))
	declare(f, "Known reports whether the contract lists v.").
		Func().Params(jen.Id("v").Id(d.Name)).Id("Known").Params().Bool().
		Values(jen.Return(jen.Qual("slices", "Contains").Call(jen.Id(d.ValuesFunc).Call(), jen.Id("v"))))
	if d.Component != "" {
		e.genJSONMethods(f, d)
	}
}

func (e *emitter) genUnion(f *jen.File, d *model.Decl) {
	unknown := model.Type{Kind: model.Pointer, Elem: &model.Type{Kind: model.Named, Decl: e.Unknown}}
	variants := append(slices.Clone(d.Variants), model.Variant{Type: unknown})
	var links []string
	for _, v := range variants {
		links = append(links, "["+v.Type.String()+"]")
	}
	holds := "It holds " + series(links, "or") + "."
	if d.Discriminator != "" {
		holds += " The member " + strconv.Quote(d.Discriminator) + " tells them apart."
	}
	marker := "is" + d.Name
	declare(f, sentences(declDoc(d)[0], holds)).Type().Id(d.Name).InterfaceFunc(func(g *jen.Group) {
		for _, getter := range d.Getters {
			g.Id(getter.Name).Params().Add(e.typ(getter.Type))
		}
		g.Id(marker).Params()
	})
	f.Line()
	for _, v := range variants {
		f.Func().Params(e.typ(v.Type)).Id(marker).Params().Block()
	}
}

// genUnionDeclarations tells package codec the variants of a file's unions.
func (e *emitter) genUnionDeclarations(f *jen.File, decls []*model.Decl) {
	var calls []jen.Code
	for _, d := range decls {
		if d.Form != model.Union {
			continue
		}
		args := []jen.Code{text(d.Discriminator)}
		for _, v := range d.Variants {
			args = append(args, e.codec("Case").Types(e.typ(v.Type)).CallFunc(func(g *jen.Group) {
				for _, tag := range v.Tags {
					g.Add(text(tag))
				}
			}))
		}
		calls = append(calls, e.codec("Union").Types(jen.Id(d.Name), jen.Id(e.Unknown.Name)).Add(lines("(", ")", args...)))
	}
	if calls != nil {
		declare(f).Func().Id("init").Params().Block(calls...)
	}
}
