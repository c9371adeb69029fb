package property

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/internal/jsonvalue"
	"github.com/dfogen/dfogen/out/strict"
	"github.com/dfogen/dfogen/runtime/codec"
)

const noViolation = "none"

// violation reads the strict rules from the contract's own files, on generic
// JSON. It returns the pointer of the first violation.
func violation(s *load.Schema, value any, at string) string {
	c := embedded().Contract
	name := s.Ref
	if name != "" {
		s = c.Schemas[name]
	}
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	switch {
	case s.Discriminator != nil && isObject:
		tag, ok := object[s.Discriminator.Property].(string)
		if !ok {
			return at + "/" + s.Discriminator.Property
		}
		if variant := s.Discriminator.Mapping[tag]; variant != "" {
			return violation(&load.Schema{Ref: variant}, value, at)
		}
	case s.Discriminator != nil || !hasType(value, s.Types[0]), isList && len(list) == 0 && at == "/parts":
		return at
	}
	for i, item := range list {
		if found := violation(s.Items, item, fmt.Sprint(at, "/", i)); found != noViolation {
			return found
		}
	}
	for _, e := range c.Strict.Required {
		if member, ok := strings.CutPrefix(e.Pointer, "/components/schemas/"+name+"/properties/"); ok {
			if found := violation(s.Properties[member], object[member], at+"/"+member); found != noViolation {
				return found
			}
		}
	}
	return noViolation
}

func hasType(value any, want string) bool {
	switch v := value.(type) {
	case map[string]any:
		return want == "object"
	case []any:
		return want == "array"
	case string:
		return want == "string"
	case bool:
		return want == "boolean"
	case json.Number:
		r, ok := new(big.Rat).SetString(string(v))
		return want == "number" || want == "integer" && ok && r.IsInt() && r.Num().IsInt64()
	}
	return false
}

func checker[T any](check func(T) error) func([]byte) error {
	return func(data []byte) error {
		var v T
		if err := codec.Unmarshal(data, &v); err != nil {
			return &codec.Violation{} // the root is of another type
		}
		return check(v)
	}
}

var checkAnswer = checker(strict.SearchResolveResponse)

func replySchema(operation string) *load.Schema {
	all := roots()
	return all[slices.IndexFunc(all, func(r root) bool { return r.name == operation+" reply" })].schema
}

func wantSameViolation(t *testing.T, s *load.Schema, data []byte, check func([]byte) error) string {
	t.Helper()
	got, want := noViolation, violation(s, must(jsonvalue.Parse(data)), "")
	if v, ok := errors.AsType[*codec.Violation](check(data)); ok {
		got = v.Pointer
	}
	if got != want {
		t.Fatalf("violation at %q, want %q, in %s", got, want, data)
	}
	return got
}

func TestCheckersAgreeWithTheRules(t *testing.T) {
	for _, c := range []struct {
		operation string
		check     func([]byte) error
		verdicts  int // the fewest different ones that make the test worth its name
	}{
		{"Search.Resolve", checkAnswer, 25},
		{"Datasets.GetSnapshot", checker(strict.Manifest), 12},
		{"Datasets.GetOperation", checker(strict.OperationResource), 5},
	} {
		v := &values{Rand: rand.New(rand.NewPCG(3, 0)), schemas: embedded().Contract.Schemas, damage: 0.06}
		schema, seen := replySchema(c.operation), map[string]bool{}
		for range 50 * c.verdicts {
			seen[wantSameViolation(t, schema, must(json.Marshal(v.of(schema, 3))), c.check)] = true
		}
		if len(seen) < c.verdicts {
			t.Errorf("%s: only these verdicts came up: %v", c.operation, seen)
		}
	}
}
