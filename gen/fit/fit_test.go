package fit_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/internal/edit"
	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

type object = map[string]any

const (
	schemas      = load.OpenAPIFile + "#/components/schemas/"
	selectorPath = "/api/datasets/{id}/{content_version}/file"
	snapshotPath = "/api/datasets/{id}/{content_version}"
)

func route(path string, below ...string) string {
	return load.OpenAPIFile + "#" + openapi.Pointer(append([]string{"paths", path}, below...)...)
}

func move(path, to string) edit.Edit { return edit.Replace(`"`+path+`":`, `"`+to+`":`) }

func all(edits ...edit.Edit) edit.Edit {
	return func(c edit.Contract) {
		for _, e := range edits {
			e(c)
		}
	}
}

// gain gives a component a new member.
func gain(component, member string, required bool) edit.Edit {
	return func(c edit.Contract) {
		schema := c.Schemas()[component].(object)
		schema["properties"].(object)[member] = object{"type": "string"}
		if names, _ := schema["required"].([]any); required {
			schema["required"] = append(names, member)
		}
	}
}

// gainParameter gives an operation a new parameter.
func gainParameter(path, method, in string, required bool) edit.Edit {
	return func(c edit.Contract) {
		op := c[load.OpenAPIFile].(object)["paths"].(object)[path].(object)[method].(object)
		list, _ := op["parameters"].([]any)
		op["parameters"] = append(list, object{"name": "tenant", "in": in, "required": required, "schema": object{"type": "string"}})
	}
}

// loosen makes a member optional, or nullable, or both.
func loosen(component, member string, optional, nullable bool) edit.Edit {
	return func(c edit.Contract) {
		schema := c.Schemas()[component].(object)
		if names, _ := schema["required"].([]any); optional && names != nil {
			schema["required"] = slices.DeleteFunc(names, func(name any) bool { return name == member })
		}
		if properties := schema["properties"].(object); nullable {
			properties[member] = object{"anyOf": []any{properties[member], object{"type": "null"}}}
		}
	}
}

// looseMembers lists each member of a response that is not strict, as a component and a name.
func looseMembers(m *model.Model) (members [][2]string) {
	for _, name := range slices.Sorted(maps.Keys(m.Components)) {
		if d := m.Components[name]; d.Form == model.Struct && (d.ReturnedBy != nil || name == "ProblemDetails") && d.Schema.Properties != nil {
			for _, f := range d.Fields {
				if !f.Strict {
					members = append(members, [2]string{name, f.JSON})
				}
			}
		}
	}
	return members
}

func loosenAll(m *model.Model, optional, nullable bool) edit.Edit {
	var edits []edit.Edit
	for _, member := range looseMembers(m) {
		edits = append(edits, loosen(member[0], member[1], optional, nullable))
	}
	return all(edits...)
}

// check holds a model against all that the client needs, as generate does.
func check(m *model.Model) fit.Report {
	r := fit.Plan(m)
	r.Verify(m)
	return r
}

// wantFit checks that the client fits a model without these flows, and that the compiler agrees.
func wantFit(t *testing.T, m *model.Model, leftOut ...string) fit.Report {
	t.Helper()
	r := check(m)
	if err := m.Faults.Err(); err != nil || r.Misfits != nil || !slices.Equal(r.LeftOut, leftOut) {
		t.Fatalf("got the faults %v and the misfits %q, and left out %q", err, r.Misfits, r.LeftOut)
	}
	if err := compile(t, m, r); err != nil {
		t.Fatal("it fits, and does not compile:", err)
	}
	return r
}

func wantMisfit(t *testing.T, m *model.Model, flow, reason string) {
	t.Helper()
	misfits := check(m).Misfits
	if !slices.ContainsFunc(misfits, func(m fit.Misfit) bool { return m.Flow == flow && strings.Contains(m.Reason, reason) }) {
		t.Errorf("got %q, want a misfit of %s with %q", misfits, flow, reason)
	}
}

func TestTheEmbeddedContractFits(t *testing.T) { wantFit(t, edit.Read(t, contract.FS).Model(t)) }

func TestChangesThatAreFollowed(t *testing.T) {
	t.Parallel()
	embedded := edit.Read(t, contract.FS)
	m := embedded.Model(t)
	t.Run("every loose member optional", func(t *testing.T) { wantFit(t, embedded.With(loosenAll(m, true, false)).Model(t)) })
	t.Run("every loose member nullable", func(t *testing.T) { wantFit(t, embedded.With(loosenAll(m, false, true)).Model(t)) })
	t.Run("every loose member both", func(t *testing.T) { wantFit(t, embedded.With(loosenAll(m, true, true)).Model(t)) })
	t.Run("open members get schemas", func(t *testing.T) {
		nullable := func(name string) string {
			return `{"anyOf": [{"$ref": "#/components/schemas/` + name + `"}, {"type": "null"}]}`
		}
		wantFit(t, embedded.With(
			edit.Set(schemas+"OperationResource/properties/manifest", nullable("Manifest")),
			edit.Set(schemas+"OperationResource/properties/error", nullable("ProblemDetails")),
			edit.Set(schemas+"DefinitionModel/properties/identity", `{"$ref": "#/components/schemas/BaseIdentity"}`),
			edit.Set(schemas+"CanonicalDefinition/properties/identity", `{"$ref": "#/components/schemas/BaseIdentity"}`),
			edit.Set(schemas+"ArtifactEntryModel/properties/rendering", `{"$ref": "#/components/schemas/MintOptions"}`),
			edit.Set(schemas+"Manifest/properties/trace", `{"type": "object", "properties": {"party_totals_left_out": {"type": "array"}}}`),
		).Model(t))
	})
	t.Run("the old spelling of the cut goes", func(t *testing.T) {
		d := wantFit(t, embedded.With(
			edit.Remove(schemas+"MintOptions/properties/without_party_totals"),
			edit.Remove(schemas+"RootRendering/properties/without_party_totals"),
		).Model(t)).Dialect
		if want := (fit.Cut{Member: "party_totals"}); d.Cut != want || d.RootCut != want || d.RootCutRefused != "without_party_totals" {
			t.Errorf("got the cuts %v and %v", d.Cut, d.RootCut)
		}
	})
	t.Run("the new spelling goes, and routes move", func(t *testing.T) {
		d := wantFit(t, embedded.With(
			edit.Remove(schemas+"MintOptions/properties/party_totals"),
			move(selectorPath, snapshotPath+"/download"),
			move("/api/datasets", "/api/builds"),
			edit.Replace(`"datasets_get_derived_link"`, `"datasets_get_derived_bytes"`),
		).Model(t)).Dialect
		if d.Cut != (fit.Cut{Member: "without_party_totals", Value: true}) {
			t.Errorf("got the cut %v", d.Cut)
		}
		for _, want := range []string{"datasets_get_version_file " + snapshotPath + "/download", "datasets_get_derived_bytes /api/datasets/derived/", "datasets_mint /api/builds"} {
			if !slices.ContainsFunc(d.Routes, func(r fit.Route) bool { return strings.HasPrefix(r.Operation+" "+r.Path, want) }) {
				t.Errorf("got %v, want %s", d.Routes, want)
			}
		}
	})
	t.Run("optional parameters and members come", func(t *testing.T) {
		wantFit(t, embedded.With(
			gainParameter("/api/datasets", "post", "header", false),
			gainParameter(snapshotPath, "get", "query", false),
			gainParameter("/api/search/resolve", "post", "query", false),
			gainParameter("/api/datasets/{id}/versions", "get", "query", false),
			gain("MintRequest", "purpose", false),
			// The server gives these, and the client passes them on.
			gain("BaseIdentity", "vintage", true), gain("Assumption", "weight", true), gain("ParsedPart", "language", true),
		).Model(t))
	})
	t.Run("a path value has the name of a package, and its operation gains a parameter", func(t *testing.T) {
		wantFit(t, embedded.With(
			gainParameter(snapshotPath, "get", "query", false),
			edit.Replace(`{content_version}`, `{api}`), edit.Replace(`"name":"content_version"`, `"name":"api"`),
		).Model(t))
	})
	t.Run("a new kind of part and of answer", func(t *testing.T) {
		variant := func(tag, name, beside string) edit.Edit {
			ref := func(name string) string { return `{"$ref":"#/components/schemas/` + name + `"}` }
			return all(
				edit.Replace(ref(beside), ref(beside)+","+ref(name)),
				edit.Replace(`:"#/components/schemas/`+beside+`"},"propertyName"`, `:"#/components/schemas/`+beside+`","zeta":"#/components/schemas/`+name+`"},"propertyName"`),
				edit.Set(schemas+name, `{"type": "object", "required": ["`+tag+`"], "properties": {"`+tag+`": {"const": "zeta", "type": "string"}}}`))
		}
		wantFit(t, embedded.With(variant("status", "DeferredPart", "UnsupportedPart"), variant("kind", "EssayAnswer", "Resolution")).Model(t))
	})
	t.Run("types that the client never names are renamed", func(t *testing.T) {
		wantFit(t, embedded.With(edit.Rename("CitationSource", "Cited"), edit.Rename("NoDataOption", "Offer"), edit.Rename("DatasetHead", "Tip")).Model(t))
	})
}

func TestOptionalFlowsAreLeftOut(t *testing.T) {
	t.Parallel()
	embedded := edit.Read(t, contract.FS)
	removals := map[string]edit.Edit{
		"analysis":        edit.Remove(route("/api/datasets/analysis")),
		"stored versions": edit.Remove(route("/api/datasets/heads")),
		"lookup":          edit.Remove(route("/api/graph/resolve")),
		"pin":             edit.Remove(route(snapshotPath + "/pin")),
	}
	for _, flow := range fit.OptionalFlows() {
		t.Run(flow, func(t *testing.T) { wantFit(t, embedded.With(removals[flow]).Model(t), flow) })
	}
	t.Run("all, and the derived routes", func(t *testing.T) {
		const derived = "/api/datasets/derived/{id}/{content_version}"
		edits := append(slices.Collect(maps.Values(removals)), edit.Remove(route(derived)), edit.Remove(route(derived+"/file")), edit.Remove(route(derived+"/files/{digest}")))
		r := wantFit(t, embedded.With(edits...).Model(t), fit.OptionalFlows()...)
		if !slices.ContainsFunc(r.Dialect.Routes, func(r fit.Route) bool { return r.Name == "DerivedManifest" && r.Path == derived }) {
			t.Errorf("got %v, want the documented route of a derived manifest", r.Dialect.Routes)
		}
	})
}

// harm is an edit that the client cannot follow, with the flow that it breaks and some words of the reason.
type harm struct {
	edit         edit.Edit
	flow, reason string
}

var harms = map[string]harm{
	"the file selector goes":       {edit.Remove(route(selectorPath)), "refs", "the route GET " + selectorPath},
	"the files route goes":         {edit.Remove(route(snapshotPath + "/files/{digest}")), "fetch", "is gone"},
	"a derived route goes":         {edit.Remove(route("/api/datasets/derived/{id}/{content_version}/file")), "refs", "datasets_get_derived_file) is gone"},
	"the polling route goes":       {edit.Remove(route("/api/datasets/operations/{operation_id}")), "fetch", "is gone"},
	"the selector's values swap":   {move(selectorPath, "/api/datasets/{content_version}/{id}/download"), "refs", "takes other values"},
	"the snapshot's values swap":   {move(snapshotPath, "/api/snapshots/{content_version}/{id}"), "refs", "takes other values"},
	"a format is renamed":          {edit.Set(route(selectorPath, "get", "parameters", "0", "schema"), `{"enum": ["arrow"]}`), "refs", "is refused"},
	"a query key is renamed":       {edit.Replace(`"name":"bundle"`, `"name":"zipped"`), "refs", `no query parameter "bundle"`},
	"a layout is renamed":          {edit.Set(schemas+"MintOptions/properties/layout", `{"const": "wide", "type": "string"}`), "fetch", "/options/layout"},
	"an option is renamed":         {all(edit.Remove(schemas+"MintOptions/properties/bundle"), gain("MintOptions", "zipped", false)), "fetch", "'bundle' not allowed"},
	"both spellings of the cut go": {all(edit.Remove(schemas+"MintOptions/properties/party_totals"), edit.Remove(schemas+"MintOptions/properties/without_party_totals")), "fetch", "leaves party totals out"},
	"a year becomes text":          {edit.Set(schemas+"WindowRange/properties/start_year", `{"type": "string"}`), "fetch", "start_year"},
	"a page gets smaller":          {edit.Replace(`"maximum":500`, `"maximum":50`), "refs", `parameter "limit" is refused`},
	"a lookup takes fewer names":   {edit.Set(schemas+"graph_api__resolve_models__ResolveRequest/properties/texts/maxItems", "10"), "lookup", "/texts"},
	"stored is renamed":            {edit.Replace(`"stored"`, `"held"`), "analysis", "/latest"},
	"a build needs a member":       {gain("MintRequest", "purpose", true), "fetch", "missing property 'purpose'"},
	"a pin needs a member":         {gain("PinRequest", "reason", true), "pin", "missing property 'reason'"},
	"a step needs a member":        {gain("StepNode", "label", true), "analysis", "missing property 'label'"},
	"a choice needs a member":      {gain("ResubmitCandidate", "rank", true), "search", "missing property 'rank'"},
	"a window needs a member":      {gain("WindowLatest", "depth", true), "fetch", "missing property 'depth'"},
	"all years need a member":      {gain("WindowAll", "depth", true), "fetch", "missing property 'depth'"},
	"a build needs a header":       {gainParameter("/api/datasets", "post", "header", true), "fetch", `required header parameter "tenant"`},
	"the heads need a parameter":   {gainParameter("/api/datasets/heads", "get", "query", true), "stored versions", `required query parameter "tenant"`},
	"a file needs a parameter":     {gainParameter(selectorPath, "get", "query", true), "refs", `required query parameter "tenant"`},
	"a member that is read goes":   {edit.Remove(schemas + "NoDataOption/properties/label"), "search", "wire.NoDataOption.GetLabel is gone"},
	"a member changes its type":    {edit.Set(schemas+"ArtifactEntryModel/properties/bytes", `{"type": "string"}`), "fetch", "GetBytes is func() string, and the client needs func() int64"},
	"a named type is renamed":      {edit.Rename("WindowRange", "WindowSpan"), "fetch", "wire.WindowRange is gone"},
	"a code is renamed":            {edit.Replace(`"code":"digest_mismatch"`, `"code":"digest_differs"`), "fetch", "codes.DigestMismatch is gone"},
	"the rule of tables goes":      {edit.Remove("rules/reading-order.json"), fit.Tables, "rules.ReadingOrderColumns is gone"},
}

func TestChangesThatAreRefused(t *testing.T) {
	t.Parallel()
	embedded := edit.Read(t, contract.FS)
	for name, h := range harms {
		t.Run(name, func(t *testing.T) { wantMisfit(t, embedded.With(h.edit).Model(t), h.flow, h.reason) })
	}
}

// harmless returns a few random edits that the client must follow.
func harmless(random *rand.Rand, m *model.Model) (edits []edit.Edit) {
	members := looseMembers(m)
	for range 60 {
		member := members[random.IntN(len(members))]
		edits = append(edits, loosen(member[0], member[1], random.IntN(2) == 0, random.IntN(2) == 0))
	}
	components := slices.Sorted(maps.Keys(m.Components))
	for i := range 30 {
		name := components[random.IntN(len(components))]
		if d := m.Components[name]; d.Form == model.Struct && d.Schema.Properties != nil {
			edits = append(edits, gain(name, fmt.Sprint("novelty_", i), d.SentBy == nil && random.IntN(2) == 0))
		}
	}
	operations := m.Operations()
	for _, i := range random.Perm(len(operations))[:20] {
		op := operations[i].Source
		edits = append(edits, gainParameter(op.Path, strings.ToLower(op.Method), []string{"query", "header"}[random.IntN(2)], false))
	}
	return edits
}

// sentMembers lists the members that the client sets in components which only clients send.
func sentMembers(t *testing.T, m *model.Model) (members [][2]string) {
	symbols, err := os.ReadFile("symbols.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Components)) {
		for _, f := range m.Components[name].Fields {
			if d := m.Components[name]; d.SentBy != nil && d.ReturnedBy == nil && strings.Contains(string(symbols), "\nwire."+d.Name+"."+f.Name+"\t") {
				members = append(members, [2]string{name, f.JSON})
			}
		}
	}
	return members
}

// TestRandomEdits edits the contract in many harmless ways at once, and then in each of a few harmful ways too.
func TestRandomEdits(t *testing.T) {
	for name, read := range map[string]func(*testing.T) edit.Contract{
		"embedded": func(t *testing.T) edit.Contract { return edit.Read(t, contract.FS) },
		"upstream": func(t *testing.T) edit.Contract { return edit.Read(t, os.DirFS(upstream.NextDir(t))) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			original := read(t)
			m := original.Model(t)
			sent, called := sentMembers(t, m), fit.Reaches(m, "dfo.Client.FetchRef")
			for seed := range uint64(4) {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					random := rand.New(rand.NewPCG(seed, uint64(name[0])))
					edited, moved := original.With(harmless(random, m)...), called[random.IntN(len(called))].Source
					wantFit(t, edited.With(move(moved.Path, moved.Path+"/v2")).Model(t))

					member, op := sent[random.IntN(len(sent))], called[random.IntN(len(called))].Source
					at, method := member[0]+"/properties/"+member[1], strings.ToLower(op.Method)
					for what, e := range map[string]edit.Edit{
						member[0] + " needs a new member": gain(member[0], "demanded", true),
						at + " takes only a new value":    edit.Set(schemas+at, `{"type": "string", "enum": ["novelty"]}`),
						op.ID + " is gone":                edit.Remove(route(op.Path, method)),
						op.ID + " needs a cookie":         gainParameter(op.Path, method, "cookie", true),
					} {
						if check(edited.With(e).Model(t)).Misfits == nil {
							t.Errorf("the client fits although %s", what)
						}
					}
				})
			}
		})
	}
}

func TestTheEarlierRevisionFits(t *testing.T) {
	r := wantFit(t, edit.Read(t, os.DirFS(upstream.Dir(t))).Model(t), "analysis", "stored versions")
	if r.Dialect.Cut != (fit.Cut{Member: "without_party_totals", Value: true}) {
		t.Errorf("got the cut %v", r.Dialect.Cut)
	}
}

func TestReaches(t *testing.T) {
	m := edit.Read(t, contract.FS).Model(t)
	var ids []string
	for _, op := range fit.Reaches(m, "dfo.Client.FetchSpec") {
		ids = append(ids, op.Source.ID)
	}
	if want := []string{"datasets_get_file", "datasets_get_operation", "datasets_mint", "search_resolve"}; !slices.Equal(ids, want) {
		t.Errorf("a fetch of a spec reaches %q, want %q", ids, want)
	}
	for id, want := range map[string]string{"dfo.Client.Pin": "pin", "recipe.Recipe.Rank": "analysis", "dfo.Client.Search": "", "dfo.Nothing": ""} {
		if got := fit.FlowOf(id); got != want {
			t.Errorf("%s is of the flow %q, want %q", id, got, want)
		}
	}
}
