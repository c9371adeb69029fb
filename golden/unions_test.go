package golden

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/golden/unions/out/wire"
)

func TestUnionsChooseTheirVariant(t *testing.T) {
	variant := func(v any) string { return strings.Replace(fmt.Sprintf("%T", v), "wire.", "", 1) }
	for text, want := range map[string]string{
		`{"kind":"cat"}`: "*Cat", `{"bark":true,"kind":"dog"}`: "*Dog", `{"kind":"newt","legs":4}`: "*Unknown",
		`{"bark":true}`: "*Unknown", `{"kind":7}`: "*Unknown", `{"kin\u0064":"d\u006fg"}`: "*Dog",
		`{"kind":"cat","kind":"dog"}`: "*Dog", `{"kind":"newt","kind":"cat"}`: "*Cat", `{"kind":"cat","kind":1}`: "*Unknown",
	} {
		equal(t, variant(decode[wire.Pet](t, text).Value), want)
	}
	for text, want := range map[string]string{
		`{"side":1}`: "*Square", `{"side":1,"new":2}`: "*Square", `{"kind":"dog","side":1}`: "*Dog", `{"kind":"newt","side":1}`: "*Square",
		`{"side":"1"}`: "*Unknown", `{}`: "*Unknown", `null`: "<nil>", `[]`: "<nil>",
	} {
		equal(t, variant(decode[wire.Home](t, `{"guest":`+text+`}`).Guest), want)
	}
	for text, want := range map[string]string{
		`2`: "Int", `2.0`: "Int", `2.5`: "Float", `12345678901234567890123`: "Float", `1e999`: "<nil>", `"all"`: "HomeLimitEnum",
		`"some"`: "String", `["a"]`: "StringList", `[1,2,"a"]`: "IntList", `true`: "<nil>",
	} {
		equal(t, variant(decode[wire.Home](t, `{"limit":`+text+`}`).Limit), want)
	}
}

func TestEnumsAndIntegersTellVariantsApart(t *testing.T) {
	for text, want := range map[string]string{
		`{"tone":"red"}`: "*wire.Warm", `{"tone":"green"}`: "*wire.Cool",
		`{"tone":"new","level":1}`: "*wire.Warm", `{"tone":"new","level":1.5}`: "*wire.Cool",
	} {
		equal(t, fmt.Sprintf("%T", decode[wire.Home](t, `{"paint":`+text+`}`).Paint), want)
	}
}

func TestUnionsBuiltInGo(t *testing.T) {
	home := wire.Home{Pets: []wire.PetValue{&wire.Dog{}, &wire.Unknown{Value: []byte(`{"kind":"newt"}`)}}, Limit: wire.StringList{"a"}}
	wantJSON(t, home, `{"pets":[{"kind":"dog"},{"kind":"newt"}],"limit":["a"]}`)
}

// nested puts what tells the variants apart last at every level, which is the worst for looking ahead.
func nested(depth int) (cats, circles string) {
	return strings.Repeat(`{"friend":`, depth) + `{"kind":"dog"}` + strings.Repeat(`,"kind":"cat"}`, depth),
		strings.Repeat(`{"inner":`, depth) + `{"side":1}` + strings.Repeat(`,"radius":1}`, depth)
}

func TestDeeplyNestedUnions(t *testing.T) {
	cats, circles := nested(20)
	pet, shape := decode[wire.Pet](t, cats).Value, wire.CircleInner(decode[wire.Circle](t, circles))
	for range 20 {
		pet, shape = pet.(*wire.Cat).Friend, shape.(*wire.Circle).Inner
	}
	equal(t, pet, wire.PetValue(&wire.Dog{Kind: "dog"}))
	equal(t, shape, wire.CircleInner(&wire.Square{Side: 1}))
}

// The bytes a second should not fall with the depth.
func BenchmarkNestedUnions(b *testing.B) {
	for _, depth := range []int{90, 900, 9000} {
		cats, circles := nested(depth)
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			b.SetBytes(int64(len(cats) + len(circles)))
			for b.Loop() {
				if new(wire.Pet).UnmarshalJSON([]byte(cats)) != nil || new(wire.Circle).UnmarshalJSON([]byte(circles)) != nil {
					b.Fatal("not decoded")
				}
			}
		})
	}
}
