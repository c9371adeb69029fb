package usage_test

import (
	"fmt"
	"go/format"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/usage"
	"github.com/dfogen/dfogen/internal/edit"
)

func TestEachUse(t *testing.T) {
	t.Parallel()
	const pair = `{"prefixItems": [{"type": "integer"}, {"type": "integer"}], "minItems": 2, "maxItems": 2}`
	base := wells(t).With(set(schemas+"Well/properties/at", pair), set(schemas+"Well/required/-", `"at"`))
	was, now := base.Model(t), base.With(
		remove(schemas+"Place/required"), set(schemas+"Well/required", `["id", "state", "pumps"]`), replace(`["wet","dry","capped"]`, `["wet","dry"]`),
		rename("Layer", "Stratum"), rename("Survey", "Census"), replace(`"yield"`, `"yield_litres"`),
		replace(`"dig"`, `"drill"`), set(paths+"wells~1{id}/get/tags", `["registry"]`), remove(paths+"health"),
	).Model(t)
	files := map[string]string{}
	for _, f := range must(txtar.ParseFile("testdata/uses.txtar")).Files {
		files[f.Name] = string(f.Data)
	}
	m, report := load(t, sdkOf(was), files), drift.Compare(was, now)
	plan := m.Assess(&report)

	left, used := map[string]string{}, map[string]bool{}
	for _, task := range plan.Left {
		left[task.String()] = task.Why
	}
	for _, c := range report.Changes {
		for _, use := range c.Uses {
			used[use.String()] = true
		}
	}
	after := m.after(plan)
	for name, text := range files {
		lines := strings.Split(after[name], "\n")
		for i, before := range strings.Split(text, "\n") {
			at := fmt.Sprintf("%s:%d", name, i+1)
			code, _, _ := strings.Cut(lines[i], " // => ")
			_, want, concerned := strings.Cut(before, " // => ")
			switch {
			case concerned != used[at]:
				t.Errorf("%s is reported as a use: %v", at, used[at])
			case (want == "left") != (left[at] != ""):
				t.Errorf("%s: %s: left with %q", at, code, left[at])
			case want != "left" && !strings.Contains(code, want), want == "" && lines[i] != before:
				t.Errorf("%s is now %s", at, lines[i])
			}
		}
	}
	failures := compile(t, now, after)
	for at, message := range failures {
		if left[at] == "" {
			t.Errorf("%s does not compile, and is not left for a person: %s", at, message)
		}
	}
}

const header = `package service

import (
	"context"

	"example.com/sdk/api"
	"example.com/sdk/wire"
)

`

func usedLines(r drift.Report) (lines []string) {
	for _, c := range r.Changes {
		for _, use := range c.Uses {
			lines = append(lines, fmt.Sprintf("%s %s", use, c.Name))
		}
	}
	return lines
}

func TestWhatTouchesAService(t *testing.T) {
	t.Parallel()
	const order, well = schemas + "Order/properties/", schemas + "Well/properties/"
	base := wells(t)
	was := base.Model(t)
	m := load(t, sdkOf(was), map[string]string{"a.go": header + `func run(ctx context.Context, s api.Sender) {
	c := api.New(s)
	well, _ := c.Wells.Dig(ctx, &wire.Order{Crew: nil})
	_ = well.GetYield()
	_, _ = well.Pumps[0].(*wire.SolarPump)
	_ = api.WellsListParams{} == api.WellsListParams{}
}
`})
	for name, test := range map[string]struct {
		edit  edit.Edit
		want  []string
		fails bool
		left  int
	}{
		"an operation that it calls moves":   {replace(`"/api/wells":`, `"/api/holes":`), []string{"a.go:12 POST /api/wells"}, true, 0},
		"another operation goes":             {remove(paths + "survey"), nil, false, 0},
		"a member is newly required":         {set(schemas+"Order/required/-", `"note"`), []string{"a.go:12 Order.note"}, true, 1},
		"a member that it sets narrows":      {set(order+"crew/maxItems", `1`), []string{"a.go:12 Order.crew"}, true, 1},
		"a member that it never sets goes":   {remove(order + "depth"), nil, false, 0},
		"a member that it reads is retyped":  {set(well+"yield/type", `"string"`), []string{"a.go:13 Well.yield"}, true, 1},
		"a member that it reads by a getter": {set(schemas+"Well/required/-", `"yield"`), nil, false, 0},
		"a member that it never reads":       {set(schemas+"Pump/properties/maker/type", `"integer"`), nil, false, 0},
		"a strict member becomes optional":   {remove(schemas + "Well/required/0"), []string{"a.go:12 Well.id"}, true, 0},
		"a variant leaves its union":         {remove(well + "pumps/items/oneOf/1"), []string{"a.go:14 Well.pumps"}, true, 1},
		"== is lost": {set(paths+"wells/get/parameters/-", `{"name": "n", "in": "query", "schema": {"items": {"type": "string"}}}`),
			[]string{"a.go:15 GET /api/wells query n"}, true, 1},
		"a code's action changes":         {set("actions.json#/codes/0/action", `"stop"`), []string{"a.go:11 too_deep"}, true, 0},
		"a member in use is deprecated":   {set(well+"yield/deprecated", `true`), []string{"a.go:13 Well.yield"}, false, 0},
		"an operation in use, deprecated": {set(paths+"wells/post/deprecated", `true`), []string{"a.go:12 POST /api/wells"}, false, 0},
		"another member is deprecated":    {set(order+"depth/deprecated", `true`), nil, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			report := drift.Compare(was, base.With(test.edit).Model(t))
			plan := m.Assess(&report)
			if diff := cmp.Diff(test.want, usedLines(report)); diff != "" || report.Fails(drift.FailOnUsed) != test.fails || len(plan.Left) != test.left {
				t.Errorf("(-want +got):\n%s\n%s\nleft: %+v", diff, must(report.Render("text", false)), plan.Left)
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const body = "package service\n\nimport \"example.com/sdk/wire\"\n\ntype %s struct {\n\ta wire.Layer // é\n\tb int        // aligned\n}\n"
	const oddName = "odd `name`, @team ##[error].go"
	base := wells(t)
	was, now := base.Model(t), base.With(rename("Layer", "Stratum")).Model(t)
	files := map[string]string{
		"tidy.go":            fmt.Sprintf(body, "tidy"),
		"windows_saved.go":   "\uFEFF" + strings.ReplaceAll(fmt.Sprintf(body, "saved"), "\n", "\r\n"),
		"moved.go":           "//line other.y:70\n" + fmt.Sprintf(body, "moved"),
		oddName:              fmt.Sprintf(body, "odd"),
		"outer_test.go":      strings.Replace(fmt.Sprintf(body, "outer"), "service", "service_test", 1),
		"tagged.go":          "//go:build integration\n\n" + fmt.Sprintf(body, "tagged"),
		"e2e/only_test.go":   "//go:build integration\n\n" + fmt.Sprintf(body, "only"),
		"testdata/ignore.go": fmt.Sprintf(body, "ignore"),
	}
	m, report := load(t, sdkOf(was), files), drift.Compare(was, now)
	plan := m.Assess(&report)
	after := m.after(plan)
	if want := strings.Replace(files["windows_saved.go"], "Layer", "Stratum", 1); after["windows_saved.go"] != want {
		t.Errorf("got %q, want %q", after["windows_saved.go"], want)
	}
	if tidy := after["tidy.go"]; tidy != string(must(format.Source([]byte(tidy)))) || !strings.Contains(tidy, "Stratum") {
		t.Errorf("a formatted file does not stay so:\n%s", tidy)
	}
	var got []string
	for _, e := range plan.Edits {
		got = append(got, e.String())
	}
	for _, task := range plan.Left {
		got = append(got, "left "+task.String())
	}
	want := []string{"moved.go:7", oddName + ":6", "outer_test.go:6", "tidy.go:6", "windows_saved.go:6", "left e2e/only_test.go:8", "left tagged.go:8"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	report.Old, report.New = drift.Revision{Source: "[old](u)", Commit: "1111111"}, drift.Revision{Source: "new", Commit: "2222222"}
	for _, format := range drift.Formats {
		text := string(must(report.Render(format, false)))
		if strings.Contains(text, "##[") || !strings.Contains(text, "1111111") || !strings.Contains(text, "2222222") || !strings.Contains(text, "@team") {
			t.Errorf("%s lacks a commit or a file, or holds a command:\n%s", format, text)
		}
		if prose := regexp.MustCompile("`[^`\n]+`").ReplaceAllString(text, ""); format == "markdown" && strings.ContainsAny(prose, "`[@") {
			t.Errorf("markup outside a code span:\n%s", text)
		}
		if format == "github" && (!strings.Contains(text, "\n::error file=tidy.go,line=6,col=9,title=") || !strings.Contains(text, "file=odd `name`%2C @team")) {
			t.Errorf("the lines are not annotated:\n%s", text)
		}
	}
}

func TestAServiceThatDoesNotCompile(t *testing.T) {
	t.Parallel()
	_, err := tryLoad(t, sdkOf(wells(t).Model(t)), map[string]string{"a_test.go": "package service\n\nvar _ = nowhere\n"})
	if err == nil || !strings.Contains(err.Error(), "\n  a_test.go:3:9: undefined: nowhere") {
		t.Errorf("got %v", err)
	}
}

// An older dfogen gave other names to what the contract does not name.
func TestAnSDKOfAnOlderDfogen(t *testing.T) {
	t.Parallel()
	base := wells(t).With(set(schemas+"Order/properties/extras", `{"oneOf": [
		{"type": "string"}, {"type": "array", "items": {"properties": {"size": {"enum": [-1, 1]}}}},
		{"required": ["is"], "properties": {"is": {"const": "rope"}}}, {"required": ["is"], "properties": {"is": {"const": "pail"}}}]}`),
		set(schemas+"Order/properties/slope", `{"enum": [0.5, 2, 3e7]}`),
		set(schemas+"Order/properties/top soil", `{"enum": ["clay", "sand"]}`),
		set(schemas+"Order/properties/span", `{"prefixItems": [{"enum": ["feet", "metres"]}, {"type": "number"}]}`))
	was := base.Model(t)
	older := map[string]string{"SurveySeason": "SurveyAuthorRole", "SurveyAuthorRole": "SurveySeason", "Rock": "Stone"}
	for _, d := range was.Decls {
		if d.Component == "" && d != was.Unknown && d.Name != "String" && older[d.Name] == "" {
			older[d.Name] = "Long" + d.Name
		}
		for _, v := range d.Values {
			older[v.Name] = v.Name + "Value"
		}
	}
	age := func(text string) string {
		return regexp.MustCompile(`"[^"\n]*"|\w+`).ReplaceAllStringFunc(text, func(word string) string {
			if older[word] != "" {
				return older[word]
			}
			return word
		})
	}
	sdk := sdkOf(was)
	for name, src := range sdk {
		sdk[name] = []byte(age(string(src)))
	}
	want := useOfEverything(was, true)
	m := load(t, sdk, map[string]string{"a.go": age(want)})

	report := drift.Compare(was, was)
	plan := m.Assess(&report)
	if diff := cmp.Diff(want, m.after(plan)["a.go"]); diff != "" || plan.Left != nil {
		t.Errorf("(-want +got):\n%s\nleft: %+v", diff, plan.Left)
	}
	if !report.Fails(drift.FailOnUsed) || !slices.ContainsFunc(report.Changes, func(c drift.Change) bool { return c.Name == "wire.Layer.Stone" && c.Kind == drift.Renamed }) {
		t.Errorf("the report lacks the renames:\n%s", must(report.Render("text", false)))
	}

	now := base.With(rename("Survey", "Census")).Model(t)
	report = drift.Compare(was, now)
	wantCompiles(t, m, m.Assess(&report), report)
}

func TestTwoOlderTypesBecomeOne(t *testing.T) {
	t.Parallel()
	const lists = `{"oneOf": [{"type": "string"}, {"items": {"type": ["integer", "string"]}}]}`
	base := wells(t).With(set(schemas+"Order/properties/a", lists), set(schemas+"Order/properties/b", lists))
	// Two components stand in for the two inline types of an older dfogen.
	older := base.With(set(schemas+"OldA", `{"type": ["integer", "string"]}`), set(schemas+"OldB", `{"type": ["integer", "string"]}`),
		set(schemas+"Order/properties/a/oneOf/1/items", ref("OldA")), set(schemas+"Order/properties/b/oneOf/1/items", ref("OldB"))).Model(t)
	var uses strings.Builder
	for _, d := range older.Decls {
		if d.Form == model.Defined && d.Underlying.Kind == model.List {
			fmt.Fprintf(&uses, "var _ = wire.%s{%s(wire.Int(1))}\n", d.Name, d.Underlying.Elem.Qualified())
		}
	}
	m := load(t, sdkOf(older), map[string]string{"a.go": "package service\n\nimport \"example.com/sdk/wire\"\n\n" + uses.String()})
	report := drift.Compare(base.Model(t), base.Model(t))
	plan := m.Assess(&report)
	if wantCompiles(t, m, plan, report); len(plan.Edits) != 4 {
		t.Errorf("got the edits %v of:\n%s", plan.Edits, uses.String())
	}
}

func wantCompiles(t *testing.T, m module, plan usage.Plan, report drift.Report) {
	t.Helper()
	if failures := compile(t, report.Now(), m.after(plan)); len(failures) > 0 || plan.Left != nil {
		t.Errorf("errors: %.2000s\nleft: %.2000s\n%.6000s", fmt.Sprint(failures), fmt.Sprint(plan.Left), must(report.Render("text", false)))
	}
}

func TestATaskNamesTheTypeThatTheServiceKnows(t *testing.T) {
	t.Parallel()
	base := wells(t)
	was := base.Model(t)
	m := load(t, sdkOf(was), map[string]string{"a.go": "package service\n\nimport \"example.com/sdk/wire\"\n\nvar _ = wire.Order{}.Place\n"})
	report := drift.Compare(was, base.With(rename("Place", "Site"), set(schemas+"Order/properties/place", `{"type": "string"}`)).Model(t))
	if left := m.Assess(&report).Left; len(left) != 1 || !strings.Contains(left[0].Why, "and had `wire.Place`") {
		t.Errorf("left: %+v", left)
	}
}

// The unknown variant and a tuple are both structs without JSON members.
func TestTheUnknownVariantIsNotTakenForATuple(t *testing.T) {
	t.Parallel()
	const pair = `{"prefixItems": [{"type": "integer"}, {"type": "string"}], "minItems": 2, "maxItems": 2}`
	was := wells(t).With(set(schemas+"Order/properties/at", `{"oneOf": [{"type": "string"}, `+pair+`]}`)).Model(t)
	m := load(t, sdkOf(was), map[string]string{"a.go": "package service\n\nimport \"example.com/sdk/wire\"\n\nvar _ *wire.Unknown\n"})
	report := drift.Compare(was, was)
	if plan := m.Assess(&report); plan.Edits != nil || report.Changes != nil {
		t.Errorf("the same contract gives the edits %+v:\n%s", plan.Edits, must(report.Render("text", false)))
	}
}

func TestAReadGoesThroughAGetterOfAnyName(t *testing.T) {
	t.Parallel()
	const text = `{"type": "string"}`
	base := wells(t).With(set(schemas+"Outer", `{"required": ["inner"], "properties": {"inner": `+ref("Inner")+`}}`),
		set(schemas+"Inner", `{"required": ["x"], "properties": {"x": `+text+`, "get_x": `+text+`, "x_field": `+text+`}}`))
	was := base.Model(t)
	m := load(t, sdkOf(was), map[string]string{"a.go": "package service\n\nimport \"example.com/sdk/wire\"\n\nvar _ = new(wire.Outer).Inner.X\n"})
	report := drift.Compare(was, base.With(remove(schemas+"Outer/required")).Model(t))
	plan := m.Assess(&report)
	if wantCompiles(t, m, plan, report); !strings.Contains(m.after(plan)["a.go"], ".GetInner().GetXField2()") {
		t.Errorf("got the edits %+v", plan.Edits)
	}
}
