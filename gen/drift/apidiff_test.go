package drift_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/internal/edit"
	"github.com/dfogen/dfogen/internal/gotypes"
	"github.com/dfogen/dfogen/internal/upstream"
)

var seeds = flag.Int("seeds", 100, "the number of randomly edited contracts")

func moduleOf(t *testing.T, m *model.Model) *apidiff.Module {
	return &apidiff.Module{Path: gotypes.Root, Packages: gotypes.Check(t, m)}
}

// agreeWithApidiff checks that the report names each symbol that apidiff calls
// incompatible, or the type that it goes with. It returns how many there are.
func agreeWithApidiff(t *testing.T, was, now *model.Model, wasModule *apidiff.Module) (incompatible int) {
	t.Helper()
	report, symbols := drift.Compare(was, now), was.Symbols()
	reported := map[string]bool{}
	for _, c := range report.Changes {
		for _, id := range c.Reach.Broken {
			reported[id] = symbols[id].Role == model.RoleGetter // A getter is not listed beside its field.
		}
	}
	for _, c := range report.Changes {
		for _, b := range c.Breaks {
			reported[b.Symbol] = true
			if !c.Is(drift.BreaksBuild) {
				t.Errorf("%s breaks %s and is not in breaks-build", c.Name, b.Symbol)
			}
		}
	}
	for _, k := range was.Rules {
		// A fact from a rule's vectors is meant to follow the contract, so its value may change.
		reported["rules."+k.Name] = reported["rules."+k.Name] || k.Meaning != ""
	}
	for _, c := range apidiff.ModuleChanges(wasModule, moduleOf(t, now)).Changes {
		if c.Compatible {
			continue
		}
		incompatible++
		s := symbols[symbolIn(c.Message)]
		if s == nil || !reported[s.ID] && (s.Parent == nil || !reported[s.Parent.ID]) {
			t.Errorf("the report misses %q", c.Message)
		}
	}
	if t.Failed() {
		text, _ := report.Render("text", false)
		t.Logf("%s", text)
	}
	return incompatible
}

// symbolIn returns the ID of the symbol that a message of apidiff is about.
func symbolIn(message string) string {
	name, what, _ := strings.Cut(strings.NewReplacer("./", "", "(*", "", ")", "").Replace(message), ": ")
	name, _, _ = strings.Cut(name, ", method set of ")
	if union, ok := strings.CutPrefix(what, "no longer implements "); ok {
		return union + ".(" + name + ")"
	}
	if strings.HasPrefix(what, "old is comparable") {
		return name + ".(==)"
	}
	return name
}

func TestApidiffOnTheRealPair(t *testing.T) {
	t.Parallel()
	a, b := edit.Read(t, os.DirFS(upstream.Dir(t))).Model(t), edit.Read(t, os.DirFS(upstream.NextDir(t))).Model(t)
	if agreeWithApidiff(t, a, b, moduleOf(t, a)) == 0 || agreeWithApidiff(t, b, a, moduleOf(t, b)) == 0 {
		t.Error("apidiff found nothing to compare with")
	}
}

func TestApidiffOnRandomEdits(t *testing.T) {
	t.Parallel()
	base := wells(t)
	was := base.Model(t)
	wasModule, ran, breaking := moduleOf(t, was), 0, 0
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ran++
			breaking += min(agreeWithApidiff(t, was, mutate(base, uint64(seed)), wasModule), 1)
		})
	}
	if breaking < ran/3 {
		t.Errorf("only %d of %d edited contracts break the build", breaking, ran)
	}
}

// mutate makes up to three random edits that leave a contract loadable.
func mutate(base edit.Contract, seed uint64) *model.Model {
	rng := rand.New(rand.NewPCG(seed, 0))
	for {
		c := base.With()
		for range 1 + rng.IntN(3) {
			randomEdit(c, rng)(c)
		}
		if loaded, err := load.Load(c.FS()); err == nil {
			return model.Build(loaded)
		}
	}
}

func pick[T any](rng *rand.Rand, items []T) T { return items[rng.IntN(len(items))] }

func randomEdit(c edit.Contract, rng *rand.Rand) edit.Edit {
	var all, typed, objects []string
	for _, file := range slices.Sorted(maps.Keys(c)) {
		eachPlace(c[file], file+"#", func(place string, value any) {
			if !strings.HasPrefix(schemas, place+"/") { // Later edits need the components.
				all = append(all, place)
			}
			if members, ok := value.(map[string]any); ok && (members["type"] != nil || members["$ref"] != nil) {
				typed = append(typed, place)
			} else if ok && strings.HasSuffix(place, "/properties") {
				objects = append(objects, place)
			}
		})
	}
	components := slices.Sorted(maps.Keys(c.Schemas()))
	component := pick(rng, components)
	schema := pick(rng, []string{
		`{}`, `{"type": "integer"}`, `{"type": ["string", "null"]}`, `{"type": "string", "format": "date"}`, `{"enum": ["wet", "Wet", "up"]}`,
		`{"const": "hand"}`, `{"type": "object"}`, `{"type": ["string", "number"]}`, `{"prefixItems": [{"type": "number"}, {"type": "string"}]}`,
		`{"properties": {"id": {"enum": [1, 2]}}}`, ref(component), `{"items": ` + ref(component) + `}`,
		`{"anyOf": [` + ref(component) + `, ` + ref(pick(rng, components)) + `]}`,
	})
	name := pick(rng, []string{"Other", "String", "Unknown", "WellState", "SurveyAuthor", "WellPump", "ID", "Extra", "kind", "id_"})
	switch rng.IntN(10) {
	case 0, 1, 2:
		return remove(pick(rng, all))
	case 3, 4, 5:
		return set(pick(rng, typed), schema)
	case 6:
		return set(pick(rng, objects)+"/"+name, schema)
	case 7:
		return set(schemas+name, schema)
	case 8:
		return rename(component, name+component[:rng.IntN(2)])
	}
	operations := slices.DeleteFunc(all, func(place string) bool { return !strings.HasSuffix(place, "/operationId") })
	op := strings.TrimSuffix(pick(rng, operations), "operationId")
	return pick(rng, []edit.Edit{
		set(op+"operationId", `"`+name+`"`), set(op+"tags", `["`+name+`"]`),
		set(op+"parameters", `[{"name": "cursor", "in": "query", "schema": `+schema+`}]`),
		set(op+"requestBody", `{"content": {"application/json": {"schema": `+schema+`}}}`),
		set(op+"responses", `{"200": {"description": ""}, "202": {"description": "", "content": {"application/json": {"schema": `+schema+`}}}}`),
	})
}

// eachPlace visits what lies within a JSON value, in a fixed order.
func eachPlace(value any, at string, visit func(place string, value any)) {
	within := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		within = value
	case []any:
		for i, item := range value {
			within[fmt.Sprint(i)] = item
		}
	}
	for _, key := range slices.Sorted(maps.Keys(within)) {
		place := at + "/" + strings.ReplaceAll(key, "/", "~1")
		visit(place, within[key])
		eachPlace(within[key], place, visit)
	}
}
