package golden

import (
	"fmt"
	"testing"

	"github.com/dfogen/dfogen/golden/getters/out/wire"
)

func TestGettersAreZeroForWhatIsMissing(t *testing.T) {
	for _, atlas := range []*wire.Atlas{nil, {}, {Capital: &wire.Town{}}} {
		equal(t, atlas.GetCapital().GetCentre().GetXField(), 0)
		equal(t, atlas.GetCapital().GetMayor(), "")
		equal(t, atlas.GetCapital().GetSize(), "")
		equal(t, len(atlas.GetFeatures()), 0)
	}
	null := decode[wire.Town](t, `{"mayor":null}`)
	equal(t, null.GetMayor(), "")
}

func TestGettersReadTheirFields(t *testing.T) {
	town := decode[wire.Town](t, `{"centre":{"x":3,"get_x":"three"},"size":"small","mayor":"Ada","zone":"urban"}`)
	equal(t, town.GetCentre() == &town.Centre, true)
	equal(t, town.GetCentre().GetXField(), 3)
	equal(t, town.GetCentre().GetGetX(), "three")
	equal(t, town.GetSize(), wire.TownSizeSmall)
	equal(t, town.GetMayor(), "Ada")
	equal(t, town.GetZone(), string(wire.TownZoneUrban))
}

func TestUnionsShareGetters(t *testing.T) {
	atlas := decode[wire.Atlas](t, `{"marker":{"flag":true,"label":["a","b"]},"features":[
		{"kind":"town","label":"Ely","centre":{"x":1}}, {"kind":"lake","label":null},
		{"kind":"hill","label":"Tor","centre":{"x":2}}, {"kind":"cave","label":7,"centre":[]}, {"kind":"bog","centre":null}]}`)
	var got []string
	for _, f := range atlas.Features {
		got = append(got, fmt.Sprintf("%s %q %d %t", f.GetKind(), f.GetLabel(), f.GetCentre().GetXField(), f.GetCentre() != nil))
	}
	equal(t, fmt.Sprint(got), `[town "Ely" 1 true lake "" 0 false hill "Tor" 2 true cave "" 0 false bog "" 0 false]`)
	equal(t, fmt.Sprint(atlas.Marker.GetLabelAsStringList()), "[a b]")

	for _, unknown := range []*wire.Unknown{nil, {}, {Value: []byte(`["label"]`)}} {
		equal(t, unknown.GetLabel(), "")
	}
}
