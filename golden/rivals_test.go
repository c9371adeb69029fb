package golden

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/golden/rivals/out/api"
	"github.com/dfogen/dfogen/golden/rivals/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

func TestVariantsAreJudgedInDepth(t *testing.T) {
	for text, want := range map[string]string{
		// A const in a member, or in the items of a member.
		`"dock":{"drive":{"make":"motor","watts":9}}`:                  "*MotorDock",
		`"dock":{"drive":{"make":"sail"}}`:                             "*SailDock",
		`"dock":{"drive":{"make":"motor","watts":"many"},"new":1}`:     "*MotorDock",
		`"dock":{"drive":{"make":"oar"}}`:                              "*Unknown",
		`"dock":{"drive":{"make":"sail"},"drive":{"make":"motor"}}`:    "*MotorDock",
		`"boat":{"drives":[{"make":"motor"}]}`:                         "*Ferry",
		`"boat":{"drives":[],"main":{"make":"motor"}}`:                 "*Ferry",
		`"boat":{"drives":[{"make":"motor"},{"make":"oar"}],"new":[]}`: "*Ferry",
		`"tides":[[],[1]]`: "IntListList",
		// An enum that a member narrows, and a boolean const.
		`"mark":{"flag":2}`: "*Beacon", `"mark":{"flag":1.0}`: "*Buoy", `"mark":{"flag":4}`: "*Reef",
		`"mark":{"flag":3,"sunk":true}`: "*Wreck", `"mark":{"flag":3,"sunk":false}`: "*Reef",
		// A const and a bound that an allOf states before or after the member's type.
		`"hull":{"wood":"oak"}`: "*Keel", `"hull":{"wood":"elm","planks":3}`: "*Raft", `"hull":{"wood":"oak","planks":1}`: "*Raft",
		// Bounds, patterns and closed objects.
		`"load":{"cargo":["TEA"],"tons":1}`: "*Short", `"load":{"cargo":["TEA"],"tons":10}`: "*Long", `"load":{"cargo":["tea"]}`: "*Long",
		`"load":{"cargo":["TEA","RUM","TIN"]}`: "*Long", `"load":{"cargo":[],"new":1}`: "*Long", `"depth":3`: "Int", `"depth":-3`: "Float",
		// A list and a map that share the type IntOrString are not held to each other's bounds.
		`"log":[9]`: "IntOrStringList", `"log":{"a":10}`: "IntOrStringMap",
		// An optional discriminator is needed only when the rest leaves a doubt.
		`"crew":{"licence":"A"}`: "*Pilot", `"crew":{}`: "*Cook", `"crew":{"licence":true}`: "*Unknown", `"crew":{"role":"cook","licence":"A"}`: "*Cook",
		// Of several valid variants, the one that has a field for every member, or else the one that a const names.
		`"rig":{"make":"sail","masts":2}`: "*Rig", `"rig":{"make":"sail","new":2}`: "*Sail", `"rig":{"make":"sail"}`: "*Sail", `"rig":{"new":2}`: "RawMap",
		// A response lacks writeOnly members, and a request readOnly ones.
		`"spot":{"name":"n","serial":1,"built":"","note":null}`: "*Berth", `"spot":{"name":"n","pin":"1"}`: "*Berth",
		`"spot":{"name":"n","rope":true}`: "*Mooring",
	} {
		v, got := decode[wire.Harbour](t, "{"+text+"}"), ""
		for _, held := range []any{v.Dock, v.Boat, v.Tides, v.Mark, v.Load, v.Depth, v.Crew, v.Rig, v.Hull, v.Log, v.Spot} {
			if held != nil {
				got += strings.Replace(fmt.Sprintf("%T", held), "wire.", "", 1)
			}
		}
		if got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestANarrowedEnumIsFilledIn(t *testing.T) {
	wantJSON(t, []any{wire.Buoy{}, wire.Beacon{}, wire.Reef{Flag: wire.Flag4}}, `[{"flag":1},{"flag":2},{"flag":4}]`)
}

// links is a Link at every level. Each level is also tried as a Chain, which holds itself through no union.
func links(depth int) []byte {
	return []byte(`{"link":` + strings.Repeat(`{"next":`, depth) + `null` + strings.Repeat(`,"link":true}`, depth) + `}`)
}

func TestRivalsAtEveryLevel(t *testing.T) {
	var v wire.Harbour
	if err := codec.Unmarshal(links(9000), &v); err != nil {
		t.Fatal(err)
	}
	depth := 0
	for link, ok := v.Link.(*wire.Link); ok; link, ok = link.Next.(*wire.Link) {
		depth++
	}
	equal(t, depth, 9000)
}

// The bytes a second should not fall with the depth.
func BenchmarkRivalsAtEveryLevel(b *testing.B) {
	for _, depth := range []int{90, 900, 9000} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			data := links(depth)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if err := codec.Unmarshal(data, new(wire.Harbour)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestRequestsLeaveOutReadOnlyMembers(t *testing.T) {
	served := decode[wire.Berth](t, `{"name":"n","serial":7,"built":"2025-01-02T03:04:05Z","note":null}`)
	served.Pin = "1"
	for _, berth := range []*wire.Berth{served, {Name: "n", Pin: "1"}, {Name: "n", Pin: "1", Serial: 7, Note: codec.Some("x")}} {
		s := &script{responses: []*rest.Response{reply(204, "")}}
		if err := api.New(s).Desk.Book(t.Context(), &wire.Booking{At: berth, Bags: []string{}}); err != nil {
			t.Fatal(err)
		}
		equal(t, string(s.sent[0].Body), `{"at":{"name":"n","pin":"1"},"bags":[]}`)
	}
	wantJSON(t, wire.Berth{Name: "n", Serial: 7}, `{"name":"n","pin":"","serial":7}`)
}

func TestANilRequiredMemberIsNotSent(t *testing.T) {
	emptied := decode[wire.Booking](t, `{"at":{"name":"n","rope":true},"bags":[]}`)
	emptied.At = nil
	for want, booking := range map[string]*wire.Booking{
		"wire.Booking.At is required":    {},
		"Booking.At is required, and is": emptied,
		"wire.Booking.Bags is required":  {At: &wire.Berth{}},
		`"at": a wire.BookingAt is nil`:  {At: (*wire.Berth)(nil)},
		`"also": a wire.BookingAlsoItem`: {At: &wire.Berth{}, Also: []wire.BookingAlsoItem{nil}},
	} {
		s := new(script)
		err := api.New(s).Desk.Book(t.Context(), booking)
		if wantFault(t, err, rest.InvalidArgument, ""); len(s.sent) > 0 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v after %d requests, want %q", err, len(s.sent), want)
		}
	}

	s := &script{responses: []*rest.Response{reply(204, "")}}
	if err := api.New(s).Desk.Book(t.Context(), decode[wire.Booking](t, `{}`)); err != nil {
		t.Errorf("a decoded value is sent as it came, but got %v", err)
	}
}

func TestModelsPrintAsJSON(t *testing.T) {
	const text = `{"crew":{"role":"mate"},"dock":{"drive":{"make":"sail"}},"new":[1]}`
	v := decode[wire.Harbour](t, text)
	equal(t, fmt.Sprintf("%v %+v", v, []wire.Harbour{*v}), text+" ["+text+"]")
	equal(t, fmt.Sprint(v.Crew, v.Extra, (*wire.Harbour)(nil)), `{"role":"mate"} {"new":[1]} <nil>`)
	equal(t, fmt.Sprint(wire.IntListList{{1}}), `[[1]]`)
	equal(t, fmt.Sprint(wire.Long{Cargo: []string{"\xff"}, Tons: codec.Some(math.NaN())}), "{\"cargo\":[\"\uFFFD\"],\"tons\":NaN}")
	equal(t, fmt.Sprint(wire.Unknown{Value: json.RawMessage(`{`)}), `"{"`)
}
