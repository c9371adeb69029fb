package golden

import (
	"testing"

	"github.com/dfogen/dfogen/golden/collections/out/wire"
	enums "github.com/dfogen/dfogen/golden/enums/out/wire"
	recursion "github.com/dfogen/dfogen/golden/recursion/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

func TestWrongItemsReadAsAbsentAndComeBack(t *testing.T) {
	v := decode[wire.Sheet](t, `{"names":[1,"a",null,"b",{}],"tags":[0],"gaps":[null,1,"x"],
		"grid":[[1,"x",9007199254740993],7,[true],[]],"totals":{"a":1,"b":"x","c":1e-999},"keyed":{"k":1,"k":"x"}}`)
	equal(t, v.Names, []string{"a", "b"})
	equal(t, v.Tags, []string{})
	equal(t, v.Gaps, []codec.Opt[int64]{codec.Null[int64](), codec.Some[int64](1)})
	equal(t, v.Grid, [][]float64{{1, 9007199254740992}, {}, {}})
	equal(t, v.Totals, map[string]float64{"a": 1, "c": 0})
	equal(t, v.Keyed, map[string]int64{})

	v.Names[0], v.Tags, v.Gaps, v.Grid, v.Keyed = "edited", []string{"new"}, nil, v.Grid[:1], nil
	v.Totals["b"] = 2
	wantJSON(t, v, `{"names":[1,"edited",null,"b",{}],"tags":["new"],"grid":[[1,"x",9007199254740993]],"totals":{"a":1,"b":2,"c":1e-999}}`)
}

func TestTuples(t *testing.T) {
	equal(t, decode[wire.Sheet](t, `{"years":[2020,2023.0]}`).Years, codec.Some([2]int64{2020, 2023}))
	for _, wrong := range []string{`[]`, `[1]`, `[1,2,3]`, `[1,"2"]`, `{}`} {
		equal(t, decode[wire.Sheet](t, `{"years":`+wrong+`}`).Years, codec.Opt[[2]int64]{})
	}
	for text, want := range map[string]float64{`["a",1.5]`: 1.5, `[0,2, "more"]`: 2, `["a"]`: 0, `[]`: 0} {
		equal(t, decode[wire.Sheet](t, `{"point":`+text+`}`).Point.Item1, want)
	}
}

func TestAdditionalMembers(t *testing.T) {
	v := decode[wire.Scores](t, `{"title":"T","ann":3,"bo":"x"}`)
	equal(t, v.Additional, map[string]int64{"ann": 3})
	v.Additional["title"] = 1
	if _, err := v.MarshalJSON(); err == nil {
		t.Error("wrote title twice")
	}
}

func TestComponentsThatAreNotObjects(t *testing.T) {
	equal(t, decode[wire.Tags](t, `["a",1]`).Value, []string{"a"})
	equal(t, len(decode[recursion.Tree](t, `[[],[[],"x"],1]`).Value[1].Value), 1)
	wantJSON(t, wire.Tags{}, `[]`)
}

func TestEnums(t *testing.T) {
	equal(t, enums.AnimalValues(), []enums.Animal{enums.AnimalDogValue, enums.AnimalCat})
	equal(t, decode[enums.Animal](t, `"cat"`).Known(), true)
	equal(t, decode[enums.Animal](t, `"newt"`).Known(), false)
	equal(t, *decode[enums.Level](t, `-1.0`), enums.LevelMinus1)
	equal(t, decode[enums.Cage](t, `{"size":null}`).Size.IsNull(), true)
}

func TestGoCmpSeesWhatWasLeftOut(t *testing.T) {
	distinct(t, decode[wire.Sheet], `{"names":[],"tags":[]}`, `{"names":[1],"tags":[]}`, `{"names":[2],"tags":[]}`, `{"names":[],"tags":[1]}`,
		`{"grid":[["x"],[]]}`, `{"grid":[[],["x"]]}`, `{"totals":{}}`, `{"totals":{"a":"x"}}`, `{"point":["a",1]}`, `{"point":["a",1,2]}`)
}

// What was left out of both lists is kept at one place, which must not make the comparison depend on a map's order.
func TestAListThatCameTwiceEqualsItself(t *testing.T) {
	const text = `{"names":[1],"names":[2]}`
	for range 50 {
		equal(t, decode[wire.Sheet](t, text), decode[wire.Sheet](t, text))
	}
}
