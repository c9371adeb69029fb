package property

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// values makes JSON from schemas, without the model or the codec.
type values struct {
	*rand.Rand
	schemas map[string]*load.Schema
	damage  float64 // the chance that a value is junk, or that a member is lost or added
	bounded bool    // values keep to their bounds and patterns, where a simple choice can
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
	case s.Const != nil:
		return s.Const
	case len(s.Enum) > 0:
		return pick(v, s.Enum)
	case depth > 3*deep:
		return nil // The schema requires itself.
	case s.Ref != "":
		return v.of(v.schemas[s.Ref], depth)
	case len(alternatives) > 0:
		return v.of(pick(v, alternatives), depth)
	case len(s.AllOf) > 0:
		return v.allOf(s, depth)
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
		for i := 0; i < max(some, int(v.bound(s, "minItems"))) && s.Items != nil; i++ {
			items = append(items, v.of(s.Items, depth+1))
		}
		return items
	case "string":
		return v.text(s)
	case "integer":
		return v.number(s, "0", "-7", "2020.0", "1e3", "9007199254740993")
	case "number":
		return v.number(s, "0", "-0.5", "1e-7", "0.30000000000000004")
	case "boolean":
		return v.IntN(2) == 0
	}
	return nil
}

// bound returns a keyword's number, or zero if there is none to keep to.
func (v *values) bound(s *load.Schema, keyword string) float64 {
	if n, err := strconv.ParseFloat(string(s.Constraints[keyword]), 64); err == nil && v.bounded {
		return n
	}
	return 0
}

func (v *values) text(s *load.Schema) string {
	var pattern string
	if v.bounded && json.Unmarshal(s.Constraints["pattern"], &pattern) == nil {
		for _, text := range []string{"1234", "name", "USD", "a-00000000-0000-4000-8000-000000000000"} {
			if matches, _ := regexp.MatchString(pattern, text); matches {
				return text
			}
		}
	}
	if fewest := int(v.bound(s, "minLength")); fewest > 0 || v.bound(s, "maxLength") > 0 {
		return strings.Repeat("é", fewest+v.IntN(2))
	}
	return pick(v, []string{"", "country/DEU", "a \"quoted\"\n\u2028 é 😀 <&>"})
}

func (v *values) number(s *load.Schema, usual ...json.Number) json.Number {
	switch {
	case v.bounded && s.Constraints["minimum"] != nil:
		return json.Number(s.Constraints["minimum"])
	case v.bounded && s.Constraints["exclusiveMinimum"] != nil:
		return json.Number(fmt.Sprint(v.bound(s, "exclusiveMinimum") + 1))
	}
	return pick(v, usual)
}

// allOf joins the members of the parts, or returns a value of the first if they are not objects.
func (v *values) allOf(s *load.Schema, depth int) any {
	members := map[string]any{}
	for _, part := range s.AllOf {
		value := v.of(part, depth)
		object, ok := value.(map[string]any)
		if !ok {
			return value
		}
		maps.Copy(members, object)
	}
	maps.Copy(members, v.object(s, depth, 1))
	return members
}

func (v *values) object(s *load.Schema, depth, some int) map[string]any {
	members := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		// An optional discriminator is sent, unless a validator will say whether the value can do without it.
		needed := slices.Contains(s.Required, name) || s.Properties[name].Const != nil && (!v.bounded || v.IntN(16) > 0)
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
