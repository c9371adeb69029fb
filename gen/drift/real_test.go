package drift_test

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/internal/edit"
	"github.com/dfogen/dfogen/internal/upstream"
)

// withProse models a folder as it is written.
func withProse(t *testing.T, fsys fs.FS) *model.Model {
	c, err := load.Load(fsys)
	if err != nil {
		t.Fatal(err)
	}
	return model.Build(c)
}

func TestRealPair(t *testing.T) {
	t.Parallel()
	was := withProse(t, os.DirFS(upstream.Dir(t)))
	now := withProse(t, os.DirFS(upstream.NextDir(t)))
	if changes := digest(drift.Compare(withProse(t, contract.FS), now)); changes != nil {
		t.Errorf("the pinned contract differs from its source: %q", changes)
	}
	report := drift.Compare(was, now)
	want := []string{
		"clients+build removed operation GET /api/datasets/schema | api.DatasetsService.GetSchema | wire.DatasetsGetSchemaResponse",
		"clients+build removed operation GET /api/search/schema | api.SearchService.GetSchema | wire.SearchGetSchemaResponse",
		"clients+build changed response GET /api/graph/schema 200 | api.GraphService.GetSchema",
		"build renamed schema GraphSchema | wire.GraphSchema",
		"build changed member CodeBlock.code | wire.CodeBlock.Code",
		"build changed member CodeItem.code | wire.CodeItem.Code",
		"build changed member Manifest.trace | wire.Manifest.Trace",
		"build changed member OptionsEnvelope.trace | wire.OptionsEnvelope.Trace",
		"build changed member Slot.binding | wire.Slot.Binding | wire.SlotBinding",
		"build removed code entities_unbound | codes.EntitiesUnbound",
	}
	breaking := slices.DeleteFunc(digest(report), func(line string) bool { return strings.HasPrefix(line, "compatible") })
	if diff := cmp.Diff(want, breaking); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if text := render(t, report, "text", false); strings.Count(text, "\n") > 45 {
		t.Errorf("the report is more than a screen:\n%s", text)
	}
}

func TestTheReportLeadsWithAFlowThatNoLongerFits(t *testing.T) {
	t.Parallel()
	base := edit.Read(t, contract.FS)
	was := base.Model(t)
	for name, test := range map[string]struct {
		edit   edit.Edit
		flow   string
		symbol string // the break that is marked as one that the client needs
	}{
		"a member that it reads":   {remove(schemas + "Manifest/properties/content_version"), "fetch", "wire.Manifest.ContentVersion"},
		"a new required member":    {set(schemas+"MintRequest/required/-", `"purpose"`), "fetch", ""},
		"an optional flow's route": {remove(paths + "datasets~1heads"), "stored versions", ""},
		"what it does not use":     {remove(schemas + "CodeBlock/properties/code"), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			report, marked := drift.Compare(was, base.With(test.edit).Model(t)), ""
			for _, c := range report.Changes {
				for _, b := range c.Breaks {
					if b.Runtime {
						marked += b.Symbol
					}
				}
			}
			first, _, _ := strings.Cut(render(t, report, "text", false), "\n")
			if strings.Contains(first, "no longer fits") != (test.flow != "") || !strings.Contains(first, test.flow) || marked != test.symbol {
				t.Errorf("%q is marked in:\n%s", marked, render(t, report, "text", false))
			}
		})
	}
}

func TestCostOfOperationsThatShareTypesIsLinear(t *testing.T) {
	cost := func(n int) float64 {
		var edits []edit.Edit
		for i := range n {
			edits = append(edits, set(fmt.Sprint(schemas, "Link", i), `{"properties": {"next": `+ref(fmt.Sprint("Link", (i+1)%n))+`}}`),
				set(fmt.Sprint(paths, "link", i), `{"get": {"responses": {"200": {"description": "", "content": {"application/json": {"schema": `+ref("Link0")+`}}}}}}`))
		}
		base := wells(t).With(edits...)
		was, now := base.Model(t), base.With(set(schemas+"Link7/properties/more", `{}`)).Model(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if got := len(drift.Compare(was, now).Changes[0].Operations); got != n {
			t.Errorf("%d operations, want %d", got, n)
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if small, large := cost(100), cost(800); large > 10*small {
		t.Errorf("8 times the contract takes %.1f times the memory", large/small)
	}
}

// The work is measured in allocations, which a busy machine does not change.
func TestCostIsLinear(t *testing.T) {
	cost := func(n int) float64 {
		// A chain of schemas of which each is renamed and changed, and an enum that loses every value.
		chain := func(prefix, typ string) *model.Model {
			var values []string
			edits := []edit.Edit{set(schemas+"Order/properties/next", ref(prefix+"0"))}
			for i := range n {
				values = append(values, fmt.Sprintf(`"%s%d"`, prefix, i))
				edits = append(edits, set(fmt.Sprint(schemas, prefix, i),
					fmt.Sprintf(`{"properties": {"size": {"type": %q}, "next": %s}}`, typ, ref(fmt.Sprint(prefix, (i+1)%n)))))
			}
			return wells(t).With(append(edits, set(schemas+"Order/properties/lining/enum", "["+strings.Join(values, ",")+"]"))...).Model(t)
		}
		was, now := chain("Link", "number"), chain("Ring", "integer")
		return testing.AllocsPerRun(1, func() {
			if got := len(drift.Compare(was, now).Changes); got != 4*n {
				t.Errorf("%d changes, want %d", got, 4*n)
			}
		})
	}
	if small, large := cost(100), cost(800); large > 10*small {
		t.Errorf("8 times the contract takes %.1f times the work", large/small)
	}
}
