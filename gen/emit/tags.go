package emit

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/gen/model"
)

// tags are the struct tags that tell package codec how a field stands in JSON.
type tags []string

func (t tags) with(key, value string) tags { return append(t, key+":"+strconv.Quote(value)) }

// literal returns the tags, and the limits after them, as a Go string literal.
func (t tags) literal(limits []model.Limit) string {
	for _, l := range limits {
		t = t.with(l.Key, l.Value)
	}
	joined := strings.Join(t, " ")
	if !strconv.CanBackquote(joined) {
		return strconv.Quote(joined)
	}
	return "`" + joined + "`"
}

// tagName matches the names that a json tag can spell.
var tagName = regexp.MustCompile(`^[\pL\pN_$@][\pL\pN_$@.:/-]*$`)

func fieldTags(form model.Form, f *model.Field) string {
	var (
		t      tags
		roles  []string
		option string
	)
	if !f.Required {
		option = ",omitzero"
	}
	switch {
	case form == model.Box:
		roles = append(roles, "value")
	case form == model.Tuple:
		t, roles = t.with("json", f.Name+option), append(roles, "item")
	case tagName.MatchString(f.JSON):
		t = t.with("json", f.JSON+option)
	case option != "":
		t = t.with("json", option).with("member", f.JSON)
	default:
		t = t.with("member", f.JSON)
	}
	if f.Const != nil {
		t = t.with("const", f.Const.Text)
	}
	if f.Nullable {
		roles = append(roles, "nullable")
	}
	if f.ReadOnly {
		roles = append(roles, "readonly")
	}
	if f.WriteOnly {
		roles = append(roles, "writeonly")
	}
	if roles != nil {
		t = t.with("wire", strings.Join(roles, ","))
	}
	return t.literal(f.Limits)
}

func additionalTags(f *model.Field) string {
	return tags{}.with("json", "-").with("wire", "additional").literal(f.Limits)
}

func extraTags(d *model.Decl) string {
	t := tags{}.with("json", "-")
	if d.Closed {
		t = t.with("wire", "closed")
	}
	return t.literal(nil)
}
