package property

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// values makes JSON from schemas, without the model or the codec.
type values struct {
	*rand.Rand
	schemas map[string]*load.Schema
	damage  float64 // the chance that a value is junk, or that a member is lost or added
}

var junk = []string{
	`null`, `true`, `1.5`, `2020.0`, `"text"`, `""`, `[]`, `{}`, `[null,{"a":[]}]`, `{"kind":"new","status":"new"}`,
	`20496382304121724020`, `0.12345678901234567890123`, `1e999`, `-0`,
}

func pick[T any](v *values, all []T) T { return all[v.IntN(len(all))] }

func (v *values) damaged() bool { return v.Float64() < v.damage }

func (v *values) of(s *load.Schema, depth int) any {
	const deep = 9 // past this, only what is required
	switch alternatives := slices.Concat(s.AnyOf, s.OneOf); {
	case v.damaged():
		return json.RawMessage(pick(v, junk))
	case s.Ref != "":
		return v.of(v.schemas[s.Ref], depth)
	case len(alternatives) > 0:
		return v.of(pick(v, alternatives), depth)
	case s.Const != nil:
		return s.Const
	case len(s.Enum) > 0:
		return pick(v, s.Enum)
	case len(s.Types) == 0:
		return json.RawMessage(pick(v, junk))
	}
	some := 0
	if depth < deep {
		some = v.IntN(3)
	}
	switch pick(v, s.Types) {
	case "object":
		return v.object(s, depth, some)
	case "array":
		items := []any{}
		for _, item := range s.PrefixItems {
			items = append(items, v.of(item, depth+1))
		}
		for i := 0; i < some && s.Items != nil; i++ {
			items = append(items, v.of(s.Items, depth+1))
		}
		return items
	case "string":
		return pick(v, []string{"", "country/DEU", "a \"quoted\"\n\u2028 é 😀 <&>"})
	case "integer":
		return json.Number(pick(v, []string{"0", "-7", "2020.0", "1e3", "9007199254740993"}))
	case "number":
		return json.Number(pick(v, []string{"0", "-0.5", "1e-7", "0.30000000000000004"}))
	case "boolean":
		return v.IntN(2) == 0
	}
	return nil
}

func (v *values) object(s *load.Schema, depth, some int) map[string]any {
	members := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		// A discriminator is always sent, even where its default makes it optional.
		needed := slices.Contains(s.Required, name) || s.Properties[name].Const != nil
		if (needed || some > 0 && v.IntN(2) == 0) && !v.damaged() {
			members[name] = v.of(s.Properties[name], depth+1)
		}
	}
	// Beside properties, members of any value have no field, so they are made only as damage.
	if s.Additional != nil && !s.Additional.Never && (len(s.Properties) == 0 || s.Additional.Ref != "" || len(s.Additional.Types) > 0) {
		for _, name := range []string{"k1", "k/2"}[:some] {
			members[name] = v.of(s.Additional, depth+1)
		}
	}
	if v.damaged() {
		members["added"] = json.RawMessage(pick(v, junk))
	}
	return members
}
