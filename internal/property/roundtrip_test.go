package property

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/internal/jsonvalue"
	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var embedded = sync.OnceValue(func() *model.Model { return model.Build(must(load.Load(contract.FS))) })

// root is the body of a request or a reply, with the Go type that api gives it.
type root struct {
	name   string
	schema *load.Schema
	typ    reflect.Type
}

func roots() (all []root) {
	client := reflect.ValueOf(api.New(nil)).Elem()
	for _, op := range embedded().Operations() {
		method := client.FieldByName(op.Group.Name).MethodByName(op.Name).Type()
		if op.Body != nil {
			all = append(all, root{op.FullName() + " body", op.Body.Schema, method.In(method.NumIn() - 1)})
		}
		for _, o := range op.Outcomes {
			typ := method.Out(0)
			if op.ResultType != "" && o.Payload == model.JSONPayload {
				field, _ := typ.Elem().FieldByName(o.Field)
				typ = field.Type
			}
			if o.Payload == model.JSONPayload {
				all = append(all, root{op.FullName() + " reply", o.Schema, typ})
			}
		}
	}
	return all
}

// roundTrip decodes data into *v and checks that it encodes as it was. It reports false for a root of another type.
func roundTrip(t *testing.T, data []byte, v any) bool {
	t.Helper()
	if err := codec.Unmarshal(data, v); errors.As(err, new(*codec.KindError)) {
		return false
	} else if err != nil {
		t.Fatalf("%v: %s", err, data)
	}
	if diff := jsonvalue.Diff(data, must(codec.Marshal(v))); diff != "" {
		t.Fatalf("%T changed %s\n%s", v, data, diff)
	}
	return true
}

func TestEveryBodyRoundTrips(t *testing.T) {
	for i, r := range roots() {
		t.Run(r.name, func(t *testing.T) {
			v := &values{Rand: rand.New(rand.NewPCG(1, uint64(i))), schemas: embedded().Contract.Schemas}
			for n := range 24 {
				v.damage = []float64{0, 0.02, 0.2}[n%3]
				data, decoded := must(json.Marshal(v.of(r.schema, 0))), reflect.New(r.typ)
				fits := roundTrip(t, data, decoded.Interface())
				if v.damage == 0 && string(data) != "null" && (!fits || Untyped(decoded) != "") {
					t.Fatalf("a valid value is not fully typed (%s): %s", Untyped(decoded), data)
				}
			}
		})
	}
}

func TestRecordedBodiesRoundTrip(t *testing.T) {
	n := 0
	for _, file := range must(filepath.Glob(filepath.Join(upstream.Dir(t), "scenarios", "*.json"))) {
		var record struct {
			Exchanges []struct {
				Request  struct{ Path string }
				Response struct{ JSON json.RawMessage }
			}
		}
		if err := json.Unmarshal(must(os.ReadFile(file)), &record); err != nil {
			t.Fatal(err)
		}
		for _, e := range record.Exchanges {
			target := map[string]any{"/search/resolve": new(wire.SearchResolveResponse), "/datasets": new(wire.Manifest)}[e.Request.Path]
			if target != nil && e.Response.JSON != nil && roundTrip(t, e.Response.JSON, target) {
				n++
			}
		}
	}
	if n < 50 {
		t.Errorf("only %d bodies were tried", n)
	}
}

// FuzzAnswer holds the decoder to encoding/json's verdict on syntax, and to the two properties.
func FuzzAnswer(f *testing.F) {
	schema := replySchema("Search.Resolve")
	for seed := range uint64(12) {
		v := &values{Rand: rand.New(rand.NewPCG(2, seed)), schemas: embedded().Contract.Schemas, damage: 0.05}
		f.Add(must(json.Marshal(v.of(schema, 5))))
	}
	f.Add([]byte(`{"kind":"declined","kind":"resolution","parts":[{"status":"no_data","no_data":{"reason":"\ud83d\ude00"}},1e2]} `))
	f.Fuzz(func(t *testing.T, data []byte) {
		var answer wire.SearchResolveResponse
		if !json.Valid(data) || !utf8.Valid(data) {
			if err := codec.Unmarshal(data, &answer); err == nil || errors.As(err, new(*codec.KindError)) {
				t.Fatalf("malformed JSON gave %v", err)
			}
		} else if roundTrip(t, data, &answer) {
			wantSameViolation(t, schema, data, checkAnswer)
		}
	})
}
