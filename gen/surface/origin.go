package surface

import (
	"net/url"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// An origin is a path, and what stands inside a place has that place's origin
// as a prefix. That of a schema or an operation is its JSON pointer. These
// functions give the others.

// ofDecl gives a variant that has no schema an origin by what it holds.
func ofDecl(d *model.Decl) string {
	if d.Schema == nil {
		return "/variants/" + d.Underlying.String()
	}
	return d.Schema.Pointer
}

// OfValue returns the origin of an enum's value, given as in [Symbol.Value].
func OfValue(enum *load.Schema, value string) string {
	return enum.Pointer + "/enum/" + url.PathEscape(value)
}

// OfParameters returns the origin of an operation's parameters as a whole.
func OfParameters(op *load.Operation) string { return op.Pointer + "/parameters" }

// OfParameter returns the origin of one parameter.
func OfParameter(op *load.Operation, p *load.Parameter) string {
	return OfParameters(op) + "/" + p.In + "/" + url.PathEscape(p.Name)
}

// OfBody returns the origin of an operation's request body.
func OfBody(op *load.Operation) string { return op.Pointer + "/requestBody" }

// OfResponses returns the origin of an operation's responses as a whole.
func OfResponses(op *load.Operation) string { return op.Pointer + "/responses" }

// OfCode returns the origin of a code, in whichever tables it has a row.
func OfCode(code string) string { return "/codes/" + url.PathEscape(code) }

// OfConstant returns the origin of a rule's constant.
func OfConstant(rule, key string) string {
	return "/rules/" + url.PathEscape(rule) + "/" + url.PathEscape(key)
}
