package emit

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dfogen/dfogen/gen/model"
)

// structType writes a struct of package wire, with its methods.
//
// These are nine tenths of the package, and have no logic: they are fixed text
// around the model's names. They are written as gofmt would leave them and do
// not pass through it, which halves the work of generate. The tests hold every
// output against gofmt.
func (f *file) structType(d *model.Decl) {
	f.imports[f.importPath("codec")] = true
	fmt.Fprintf(&f.structs, "\n%stype %s struct {\n", docComment(f.declDoc(d)...), d.Name)
	columns := tabwriter.NewWriter(&f.structs, 0, 8, 1, ' ', tabwriter.TabIndent) // as gofmt sets fields
	for _, field := range d.AllFields() {
		typ := field.Type.String()
		if strings.Contains(typ, "json.") {
			f.imports[f.importPath("json")] = true
		}
		if doc := commentText(fieldDoc(d, field)...); doc != "" {
			_ = columns.Flush() // As in gofmt, a comment starts the columns afresh.
			fmt.Fprintf(&f.structs, "\t%s\n", strings.ReplaceAll(doc, "\n", "\n\t"))
		}
		fmt.Fprintf(columns, "\t%s\t%s\t%s\n", field.Name, typ, tagLiteral(fieldTags(d, field), field.Limits))
	}
	_ = columns.Flush() // A buffer does not fail.
	if len(d.Fields) > 0 {
		f.structs.WriteByte('\n')
	}
	tags := []string{tag("json", "-")}
	if d.Closed {
		tags = append(tags, tag("wire", "closed"))
	}
	fmt.Fprintf(&f.structs, "\t%s %s\n}\n", model.ExtraField, tagLiteral(tags, nil))
	for _, fn := range d.Funcs() {
		f.structMethod(d, fn)
	}
}

// tagName matches the names that a json tag can spell.
var tagName = regexp.MustCompile(`^[\pL\pN_$@][\pL\pN_$@.:/-]*$`)

// fieldTags returns the struct tags that tell package codec how a field stands in JSON.
func fieldTags(d *model.Decl, field *model.Field) (tags []string) {
	var roles []string
	var option string
	if !field.Required {
		option = ",omitzero"
	}
	switch {
	case field == d.Additional:
		tags, roles = []string{tag("json", "-")}, []string{"additional"}
	case d.Form == model.Box:
		roles = []string{"value"}
	case d.Form == model.Tuple:
		tags, roles = []string{tag("json", field.Name+option)}, []string{"item"}
	case tagName.MatchString(field.JSON):
		tags = []string{tag("json", field.JSON+option)}
	case option != "":
		tags = []string{tag("json", option), tag("member", field.JSON)}
	default:
		tags = []string{tag("member", field.JSON)}
	}
	if field.Const != nil {
		tags = append(tags, tag("const", field.Const.Text))
	}
	if field.Nullable {
		roles = append(roles, "nullable")
	}
	if field.ReadOnly {
		roles = append(roles, "readonly")
	}
	if field.WriteOnly {
		roles = append(roles, "writeonly")
	}
	if roles != nil {
		tags = append(tags, tag("wire", strings.Join(roles, ",")))
	}
	return tags
}

func tag(key, value string) string { return key + ":" + strconv.Quote(value) }

// tagLiteral returns struct tags, and the limits after them, as a Go string literal.
func tagLiteral(tags []string, limits []model.Limit) string {
	for _, l := range limits {
		tags = append(tags, tag(l.Key, l.Value))
	}
	joined := strings.Join(tags, " ")
	if !strconv.CanBackquote(joined) {
		return strconv.Quote(joined)
	}
	return "`" + joined + "`"
}

// structMethod writes a getter, or one of the [codecMethods].
func (f *file) structMethod(d *model.Decl, fn model.Func) {
	var doc, body string
	switch g := fn.Getter; {
	case g == nil:
		doc, body = codecMethods[fn.Name].doc, "return "+codecMethods[fn.Name].result
	case !g.Shared:
		zero := zeroOf(g.Type)
		doc = "returns " + g.Field.Name + ", or " + zero + " if there is none."
		body = "if v == nil {\n\t\treturn " + zero + "\n\t}\n\treturn " + read(g)
	case d.Form == model.Struct:
		doc, body = "is "+g.Field.Getter.Name+" under the name that it has in a union.", "return v."+g.Field.Getter.Name+"()"
	default: // of the unknown variant
		doc = "decodes from the JSON what " + g.Field.Name + " holds in other variants, or returns " + zeroOf(g.Type) + "."
		body = "return member[" + g.Type.String() + "](v, " + strconv.Quote(g.Field.JSON) + ")"
	}
	head := strings.ReplaceAll("func ("+fn.Receiver.String()+") "+fn.Signature(), "wire.", "")
	block := "{\n\t" + body + "\n}"
	const longestLine = 96 // gofmt leaves a function on one line up to about 100 bytes
	if len(head)+len(body) <= longestLine && !strings.Contains(body, "\n") {
		block = "{ " + body + " }"
	}
	// The doc comment has only Go names in it, and so needs no cleaning.
	fmt.Fprintf(&f.structs, "\n// %s %s\n%s %s\n", fn.Name, doc, head, block)
}

// read returns the expression that turns a field of v into the type of its getter.
func read(g *model.Getter) string {
	value, t := "v."+g.Field.Name, g.Field.Type
	if t.Kind == model.Opt {
		value, t = value+".Value()", *t.Elem
	}
	switch {
	case t.IsStruct():
		return "&" + value
	case t.Kind != g.Type.Kind:
		return g.Type.String() + "(" + value + ")"
	}
	return value
}

// zeroOf spells the zero value of a getter's type.
func zeroOf(t model.Type) string {
	if t.Is(model.Enum) {
		t = t.Decl.Underlying
	}
	switch t.Kind {
	case model.String, model.Date, model.DateTime:
		return `""`
	case model.Int, model.Float:
		return "0"
	case model.Bool:
		return "false"
	case model.Array, model.Nothing:
		return t.String() + "{}"
	}
	return "nil"
}
