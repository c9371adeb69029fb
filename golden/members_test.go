package golden

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/golden/members/out/wire"
	names "github.com/dfogen/dfogen/golden/names/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/codecimpl"
)

func TestBuiltInGo(t *testing.T) {
	wantJSON(t, wire.Order{}, `{"kind":"order","version":2,"id":0,"note":null,"buyer":{"name":""}}`)

	order := wire.Order{Kind: "quote", Bundle: codec.Some(false), Label: codec.Null[string](), Note: codec.Some("")}
	codec.SetNull(&order, &order.Payer)
	order.Extra.Set("more", json.RawMessage(`[1]`))
	wantJSON(t, order, `{"kind":"quote","version":2,"id":0,"note":"","buyer":{"name":""},
		"bundle":false,"label":null,"payer":null,"more":[1]}`)
}

func TestAbsentNullZeroAndWrongType(t *testing.T) {
	const absent, null, present, wrong = codec.Absent, codec.IsNull, codec.Present, codec.WrongType
	for text, want := range map[string][6]codec.State{
		`{}`: {absent, absent, absent, absent, absent, absent},
		`{"kind":null,"id":null,"note":null,"bundle":null,"buyer":null,"payer":null}`: {wrong, wrong, null, wrong, wrong, null},
		`{"kind":"","id":0,"note":"","bundle":false,"buyer":{},"payer":{}}`:           {present, present, present, present, present, present},
		`{"kind":1,"id":"0","note":[],"bundle":0,"buyer":[],"payer":"x"}`:             {wrong, wrong, wrong, wrong, wrong, wrong},
	} {
		v := decode[wire.Order](t, text)
		equal(t, [6]codec.State{
			codec.StateOf(v, &v.Kind), codec.StateOf(v, &v.ID), codec.StateOf(v, &v.Note),
			codec.StateOf(v, &v.Bundle), codec.StateOf(v, &v.Buyer), codec.StateOf(v, &v.Payer),
		}, want)
	}
}

func TestIntegers(t *testing.T) {
	for token, want := range map[string]int64{
		"1.0": 1, "1e2": 100, "-1200e-2": -12, "0.05E+2": 5, "9223372036854775807.0": 1<<63 - 1, "-9223372036854775808": -1 << 63,
		"1.5": 0, "true": 0, `"12"`: 0, "20496382304121724020": 0, "9223372036854775808": 0, "1e-1": 0, "1e400": 0, "1.0000000000000000001": 0,
	} {
		v := decode[wire.Order](t, `{"id":`+token+`}`)
		if v.ID != want || (codec.StateOf(v, &v.ID) == codec.Present) != (want != 0) {
			t.Errorf("%s read as %d, %v", token, v.ID, codec.StateOf(v, &v.ID))
		}
	}
}

func TestWhatTheCallerSetsReplacesWhatWasKept(t *testing.T) {
	const text = `{"id":"seven","bundle":"no","price":0.1000000000000000000001,"payer":null,"label":"x","new":{"a":1e999}}`
	original := decode[wire.Order](t, text)
	equal(t, original.Price, codec.Some(0.1))
	equal(t, maps.Collect(original.Extra.All()), map[string]json.RawMessage{
		"id": []byte(`"seven"`), "bundle": []byte(`"no"`), "new": []byte(`{"a":1e999}`),
	})

	edited := *original
	edited.ID, edited.Bundle, edited.Price = 7, codec.Some(false), codec.Some(0.5)
	edited.Payer, edited.Label = &wire.Party{Name: "P"}, codec.Opt[string]{}
	edited.Extra.Set("new", nil)
	codec.SetNull(&edited, &edited.Anything)
	wantJSON(t, edited, `{"id":7,"bundle":false,"price":0.5,"payer":{"name":"P"},"anything":null}`)
	wantJSON(t, original, text)
}

func TestTheLastOfTwoMembersCounts(t *testing.T) {
	v := decode[wire.Order](t, `{"id":1,"id":"x","note":2,"note":"","buyer":{"name":"A"},"buyer":{},"payer":{},"payer":null,"z":1,"z":2}`)
	equal(t, v.ID, 0)
	equal(t, v.Note, codec.Some(""))
	equal(t, v.Buyer.Name, "")
}

func TestDecodedValueDoesNotAliasItsInput(t *testing.T) {
	const text = `{"note":"kept","anything":["kept"],"other":"kept"}`
	data := []byte(text)
	var v wire.Order
	if err := v.UnmarshalJSON(data); err != nil {
		t.Fatal(err)
	}
	clear(data)
	_ = append(v.Anything, "overwrites nothing"...)
	wantJSON(t, v, text)
}

func TestTimestampsKeepTheirSpelling(t *testing.T) {
	v := decode[wire.Order](t, `{"placed_at":"2026-01-02T03:04:05.100+00:00"}`)
	at, err := v.PlacedAt.Value().Time()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, at, time.Date(2026, 1, 2, 3, 4, 5, 1e8, time.UTC))
	equal(t, codec.DateTimeOf(at), "2026-01-02T03:04:05.1Z")
	day, _ := codec.DateOf(at).Time()
	equal(t, day, at.Truncate(24*time.Hour))
}

func TestOddMemberNames(t *testing.T) {
	v := decode[names.Unknown](t, `{"":"1","-":"2","a,b":"3","a-b":"4","a_b":"5","q\"\u0060":"6","\u540d":"7","extra":"8"}`)
	equal(t, v.Empty.Value()+v.Minus.Value()+v.AB2.Value()+v.AB3.Value()+v.AB.Value()+v.Q.Value()+v.X名.Value()+v.ExtraMember.Value(), "12345678")
}

func TestGoCmpTellsDecodedValuesApart(t *testing.T) {
	distinct(t, decode[wire.Order], `{}`, `{"payer":null}`, `{"payer":{}}`, `{"payer":{"name":""}}`, `{"id":0}`, `{"id":null}`, `{"note":null}`, `{"kind":""}`)

	built := &wire.Order{Kind: "order", Version: 2}
	decoded := decode[wire.Order](t, `{"kind":"order","version":2,"id":0,"note":"","buyer":{"name":""},"payer":null}`)
	built.Note = codec.Some("")
	equal(t, cmp.Equal(decoded, built), false)
	codec.SetNull(built, &built.Payer)
	equal(t, decoded, built)
}

func TestAFieldIsNotTakenForItsParent(t *testing.T) {
	v := decode[wire.Order](t, `{"buyer":{}}`)
	equal(t, codec.StateOf(&v.Buyer, &v.Buyer.Name), codec.Absent)
	for name, misuse := range map[string]func(){
		"StateOf":        func() { codec.StateOf(v, &v.Buyer.Name) },
		"SetNull":        func() { codec.SetNull(v, &v.Buyer.Name) },
		"Require":        func() { _ = codecimpl.Require(v, &v.Buyer.Name) },
		"not of a model": func() { codec.StateOf(&v.ID, &v.ID) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() { equal(t, strings.Contains(fmt.Sprint(recover()), "is not a field of this"), true) }()
			misuse()
		})
	}
	wantJSON(t, v, `{"buyer":{}}`)
}
