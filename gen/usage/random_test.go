package usage_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/internal/edit"
)

var seeds = flag.Int("seeds", 40, "the number of random renames of the small contract; the real one gets a twentieth")

// useOfEverything returns a service that names each type, constant, function,
// field and method of an SDK. Every line states the type that it expects, so a
// wrong rewrite does not compile. Unless it writes too, it only reads fields.
func useOfEverything(m *model.Model, writes bool) string {
	var out strings.Builder
	out.WriteString(`package service

import (
	"context"
	"encoding/json"
	"iter"

	"example.com/sdk/api"
	"example.com/sdk/codes"
	"example.com/sdk/rules"
	"example.com/sdk/strict"
	"example.com/sdk/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

var _ = []any{context.TODO, json.Valid, iter.Pull[int], codec.Some[int], rest.Reply{}}
var client *api.Client
`)
	symbols := m.Symbols()
	for _, id := range slices.Sorted(maps.Keys(symbols)) {
		s, parts := symbols[id], strings.SplitN(id, ".", 3)
		owner := parts[0] + "." + parts[1]
		switch form, _, _ := strings.Cut(s.Type, " "); {
		case s.Type == "variant":
			fmt.Fprintf(&out, "var _ %s = *new%s\n", owner, parts[2])
		case s.Type == "comparable", s.Role == model.RoleGetter && (s.Reads.Parent != s.Parent || !strings.HasSuffix(id, "Get"+s.Reads.ID[len(owner)+1:])):
		case form == "struct" || form == "interface" || form == "type":
			fmt.Fprintf(&out, "var _ %s\n", id)
		case form == "const":
			fmt.Fprintf(&out, "const _ %s = %s\n", strings.Join(model.Mentions(s.Type), ""), id)
		case len(parts) == 2:
			fmt.Fprintf(&out, "var _ %s = %s\n", s.Type, id)
		case s.Role == model.RoleCall || s.Role == model.RolePages:
			fmt.Fprintf(&out, "var _ %s = client.%s.%s\n", s.Type, strings.TrimSuffix(parts[1], "Service"), parts[2])
		case writes && s.Role == model.RoleMember:
			fmt.Fprintf(&out, "func _(v *%s, x %s) { v.%s, *v = x, %[1]s{%[3]s: v.%[3]s} }\n", owner, s.Type, parts[2])
		default:
			fmt.Fprintf(&out, "func _(v %s) %s { return v.%s }\n", owner, s.Type, parts[2])
		}
	}
	return out.String()
}

func pick[T any](rng *rand.Rand, items []T) T { return items[rng.IntN(len(items))] }

// randomRename renames a component, a member, a parameter, an operation or a
// tag. With loosen, it may make a scalar member nullable instead.
func randomRename(c edit.Contract, m *model.Model, rng *rand.Rand, loosen bool) {
	suffix, op := fmt.Sprint(pick(rng, []string{"alpha", "beta", "gamma"}), rng.IntN(1000)), pick(rng, m.Operations())
	at, name := "served/openapi.json#"+op.Source.Pointer, pick(rng, slices.Sorted(maps.Keys(c.Schemas())))
	schema, _ := c.Schemas()[name].(map[string]any)
	members, _ := schema["properties"].(map[string]any)
	var fields []*model.Field
	if d := m.Components[name]; d != nil {
		fields = slices.DeleteFunc(slices.Clone(d.Fields), func(f *model.Field) bool {
			return f.Strict || f.Const != nil || members[f.JSON] == nil || f.JSON == "next_cursor"
		})
	}
	switch kind := rng.IntN(7); {
	case kind == 0:
		set(at+"/operationId", `"`+op.Source.ID+"_"+suffix+`"`)(c)
	case kind == 1:
		for _, other := range op.Group.Operations {
			set("served/openapi.json#"+other.Source.Pointer+"/tags", `["`+suffix+`"]`)(c)
		}
	case kind == 2 && len(op.Params) > 0 && op.Pager == nil:
		p := pick(rng, op.Params).Source
		set("served/openapi.json#"+p.Pointer+"/name", `"`+p.Name+"_"+suffix+`"`)(c)
	case kind >= 5 && len(fields) > 0 && loosen:
		if f := pick(rng, fields); f.Type.Kind == model.String || f.Type.Kind == model.Int || f.Type.Kind == model.Bool {
			members[f.JSON] = map[string]any{"anyOf": []any{members[f.JSON], map[string]any{"type": "null"}}}
		}
	case kind >= 5 && len(fields) > 0:
		f := pick(rng, fields)
		members[f.JSON+"_"+suffix] = members[f.JSON]
		delete(members, f.JSON)
		required, _ := schema["required"].([]any)
		if i := slices.Index(required, any(f.JSON)); i >= 0 {
			required[i] = f.JSON + "_" + suffix
		}
	default:
		rename(name, "Renamed"+suffix)(c)
	}
}

func TestRandomRenames(t *testing.T) {
	t.Parallel()
	small := wells(t).With(
		set(schemas+"Order/properties/where", `{"anyOf": [{"type": "string"}, {"items": `+ref("Place")+`}]}`),
		set(paths+"wells/post/responses/202", `{"description": "", "content": {"application/json": {"schema": `+ref("Layer")+`}}}`))
	for name, test := range map[string]struct {
		base         edit.Contract
		seeds, edits int
	}{"small": {small, *seeds, 2}, "real": {edit.Read(t, contract.FS), *seeds / 20, 30}} {
		was, edits := test.base.Model(t), 0
		for _, writes := range []bool{true, false} {
			m := load(t, sdkOf(was), map[string]string{"a.go": useOfEverything(was, writes)})
			for seed := range (test.seeds + 1) / 2 {
				t.Run(fmt.Sprint(name, "/writes=", writes, "/", seed), func(t *testing.T) {
					rng, c := rand.New(rand.NewPCG(uint64(seed), uint64(len(fmt.Sprint(writes))))), test.base.With()
					for range test.edits {
						randomRename(c, was, rng, !writes)
					}
					report := drift.Compare(was, c.Model(t))
					plan := m.Assess(&report)
					edits += len(plan.Edits)
					wantCompiles(t, m, plan, report)
				})
			}
		}
		if edits < test.seeds {
			t.Errorf("%s: only %d edits were tried", name, edits)
		}
	}
}
