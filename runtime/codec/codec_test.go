package codec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/dfogen/dfogen/internal/jsonvalue"
	"github.com/dfogen/dfogen/runtime/codec"
)

// The rules for each kind of schema are tested on generated types, in golden/.
type node struct {
	Name  string          `json:"name"`
	Score float64         `json:"score"`
	Next  *node           `json:"next,omitzero"`
	Raw   json.RawMessage `json:"raw,omitzero"`
	Extra codec.Extra
}

func TestMalformedJSON(t *testing.T) {
	deep := func(open string) string { return strings.Repeat(open, codec.MaxDepth+1) }
	for text, want := range map[string]string{
		``: "unexpected end", `{"name":"a"`: "unexpected end", `{"name":"a",}`: "byte 13", `{} x`: "after top-level",
		`{}{}`: "after top-level", "{}\x00": "after top-level", `{"score":01}`: "byte 11", `{"x":[1,]}`: "byte 9", `{"name":nul}`: "literal null",
		`[1,`: "unexpected end", "{\"name\":\"\xff\"}": "UTF-8", "{\"x\":\"\xff\"}": "UTF-8",
		deep(`{"next":`): "max depth", `{"raw":` + deep(`[`): "max depth",
	} {
		v := node{Name: "before"}
		err := codec.Unmarshal([]byte(text), &v)
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 200 || v.Name != "before" {
			t.Errorf("%.30q: got %.300v and name %q, want a short error with %q and no change", text, err, v.Name, want)
		}
	}
}

func TestRootOfTheWrongType(t *testing.T) {
	v := node{Name: "before"}
	for text, want := range map[string]string{`[]`: "array", `null`: "null", `1`: "number"} {
		if kind, ok := errors.AsType[*codec.KindError](codec.Unmarshal([]byte(" "+text+" "), &v)); !ok || kind.Got != want {
			t.Errorf("%s: got %v", text, kind)
		}
	}
	if err := codec.UnmarshalJSON([]byte(`null`), &v); err != nil || v.Name != "before" {
		t.Errorf("null gave %v and %+v", err, v)
	}
}

func TestValuesThatJSONCannotHold(t *testing.T) {
	loop := &node{}
	loop.Next = loop
	for want, v := range map[string]any{
		`"score": JSON has no NaN`: node{Score: math.NaN()}, "+Inf": node{Score: math.Inf(1)}, "UTF-8": node{Name: "\xff"},
		`"raw": codec: malformed`: node{Raw: []byte(`1,"injected":2`)}, "hold itself": loop, "unsupported type": make(chan int),
	} {
		if _, err := codec.Marshal(v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestMoreMembersThanBits(t *testing.T) {
	fields := []reflect.StructField{{Name: "Extra", Type: reflect.TypeFor[codec.Extra]()}}
	var members []string
	for i := range 150 {
		fields = append(fields, reflect.StructField{
			Name: fmt.Sprint("F", i), Type: reflect.TypeFor[[]int64](), Tag: reflect.StructTag(fmt.Sprintf(`json:"f%d" wire:"nullable"`, i)),
		})
		if value := []string{"", "null", "[]", "0"}[i%4]; value != "" {
			members = append(members, fmt.Sprintf(`"f%d":%s`, i, value))
		}
	}
	text := []byte("{" + strings.Join(members, ",") + "}")
	v := reflect.New(reflect.StructOf(fields)).Interface()
	if err := codec.Unmarshal(text, v); err != nil {
		t.Fatal(err)
	}
	got, _ := codec.Marshal(v)
	if diff := jsonvalue.Diff(text, got); diff != "" {
		t.Error(diff)
	}
	// The last of two members counts there too.
	if err := codec.Unmarshal([]byte(`{"f100":[1],"f100":"x","f101":"x","f101":null,"f102":null,"f102":[2]}`), v); err != nil {
		t.Fatal(err)
	}
	if got, _ := codec.Marshal(v); string(got) != `{"f100":"x","f101":null,"f102":[2]}` {
		t.Errorf("got %s", got)
	}
}

func TestLittleJSONCannotAskForMuchMemory(t *testing.T) {
	type large struct {
		Cells [1 << 17]int64 `json:"cells"` // a mebibyte
		Extra codec.Extra
	}
	for n, want := range map[int]error{2: nil, 1000: codec.ErrTooLarge} {
		if err := codec.Unmarshal([]byte("["+strings.Repeat("{},", n)+"{}]"), new([]*large)); !errors.Is(err, want) {
			t.Errorf("%d items: got %v, want %v", n, err, want)
		}
	}
}

func TestOptInAnOrdinaryStruct(t *testing.T) {
	var v struct {
		A, B, C codec.Opt[int64] `json:",omitzero"`
	}
	const text = `{"A":0,"B":null}`
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(v)
	if printed := fmt.Sprint(v, v.A.Or(1), v.B.Or(1)); string(got) != text || printed != "{0 null absent} 0 1" {
		t.Errorf("got %s and %s", got, printed)
	}
}

func roundTripOpt[T any](t *testing.T, value T, want string) {
	t.Helper()
	var back codec.Opt[T]
	got, err := json.Marshal(codec.Some(value))
	if err := errors.Join(err, json.Unmarshal(got, &back)); err != nil || string(got) != want || !reflect.DeepEqual(back.Value(), value) {
		t.Errorf("%T: got %s, %v and %v, want %s", value, got, back, err, want)
	}
}

func TestOptOfAnyType(t *testing.T) {
	type point struct {
		X int `json:"x,omitempty"`
		Y int `json:"y,string"`
	}
	roundTripOpt(t, 5, `5`)
	roundTripOpt(t, uint8(5), `5`)
	roundTripOpt(t, float32(0.1), `0.1`)
	roundTripOpt(t, json.Number("1.50"), `1.50`)
	roundTripOpt(t, []byte("ab"), `"YWI="`)
	roundTripOpt(t, map[int]any{1: "a"}, `{"1":"a"}`)
	roundTripOpt(t, time.Date(2025, 1, 2, 0, 0, 0, 0, time.UTC), `"2025-01-02T00:00:00Z"`)
	roundTripOpt(t, point{Y: 2}, `{"y":"2"}`)
}

func TestAPlainStruct(t *testing.T) {
	type plain struct {
		Name   string          `json:"name"`
		Count  int             `json:"count,omitempty"`
		Small  int8            `json:"small"`
		Limit  codec.Opt[bool] `json:"limit"`
		Node   *node           `json:"node"`
		Secret string          `json:"-"`
	}
	var v plain
	err := codec.Unmarshal([]byte(`{"name":"a","count":"x","small":300,"limit":null,"node":{"new":1},"-":"s","Secret":"s","other":[]}`), &v)
	got, _ := codec.Marshal(&v.Node)
	v.Node = nil
	rest, _ := codec.Marshal(v)
	if want := `{"new":1} {"name":"a","small":0,"limit":null,"node":null}`; err != nil || string(got)+" "+string(rest) != want || v.Secret != "" || !v.Limit.IsNull() {
		t.Errorf("got %s %s from %+v, and %v", got, rest, v, err)
	}
}
