// Package codecimpl is for generated code only. Do not import it: it changes
// with the generator, in any release. Programs use package codec.
package codecimpl

import (
	"reflect"

	"github.com/dfogen/dfogen/runtime/codec/internal/engine"
)

// Variant is one type that a union can hold. [Case] makes one.
type Variant = engine.Variant

// Case declares the variant V, which these values of the discriminator select.
func Case[V any](tags ...string) Variant { return Variant{Type: reflect.TypeFor[V](), Tags: tags} }

// Limited adds what the variant's schema asks of a value beyond its Go type, spelled as a field's tags are.
func Limited(v Variant, limits reflect.StructTag) Variant {
	v.Limits = limits
	return v
}

// Union declares the variants of the interface U, and the variant Unknown that
// takes the JSON of any other. The discriminator is empty when there is none.
// Generated code calls it from init.
func Union[U, Unknown any](discriminator string, variants ...Variant) {
	engine.DeclareUnion[U](discriminator, false, Case[*Unknown](), variants)
}

// TaggedUnion is [Union] for a discriminator that is a strict member. A value
// without it is always the unknown variant, which the strict check then refuses.
func TaggedUnion[U, Unknown any](discriminator string, variants ...Variant) {
	engine.DeclareUnion[U](discriminator, true, Case[*Unknown](), variants)
}
