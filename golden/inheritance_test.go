package golden

import (
	"testing"

	"github.com/dfogen/dfogen/golden/inheritance/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

func TestBaseIsTheUnionOfItsSubclasses(t *testing.T) {
	equal[any](t, decode[wire.Event](t, `{"type":"Key","code":"k"}`).Value, &wire.Key{Type: "Key", Code: codec.Some("k")})
	equal[any](t, decode[wire.Shape](t, `{"kind":"square","side":2}`).Value, &wire.Tile{Kind: "square", Side: codec.Some(2.0)})
	equal[any](t, decode[wire.Shape](t, `{"kind":"star"}`).Value, &wire.Unknown{Value: []byte(`{"kind":"star"}`)})
}
