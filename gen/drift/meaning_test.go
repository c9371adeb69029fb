package drift_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/internal/edit"
)

const (
	well  = schemas + "Well/properties/"
	order = schemas + "Order/properties/"
)

func tagged(tag string) string {
	return `{"type": "object", "required": ["is"], "properties": {"is": {"const": "` + tag + `"}}}`
}

// These tests give the old contract something first, and then change it.
func TestWhatADeployedClientsBytesMean(t *testing.T) {
	const (
		list   = paths + "wells/get"
		pair   = `{"parameters": [{"name": "a", "in": "path", "required": true, "schema": {"type": "string"}}, {"name": "b", "in": "path", "required": true, "schema": {"type": "string"}}], "get": {"operationId": "pair", "responses": {"204": {"description": ""}}}}`
		limit  = `{"name": "n", "in": "query", "schema": {"type": "integer", "default": %d}}`
		form   = paths + "wells/post/requestBody/content/application~1x-www-form-urlencoded"
		always = "every call"
		field  = "its field"
	)
	readOnly, writeOnly := `{"type": "string", "readOnly": true}`, `{"type": "string", "writeOnly": true}`
	either := func(a, b string) edit.Edit { return set(well+"x", `{"anyOf": [`+a+`,`+b+`]}`) }
	integer, number := `{"type": "integer"}`, `{"type": "number"}`
	sent := func(keyword, a, b string) edit.Edit { return set(order+"x", `{"`+keyword+`": [`+a+`,`+b+`]}`) }
	holding := func(inner string) string { return `{"required": ["in"], "properties": {"in": ` + inner + `}}` }
	search := func(more string) edit.Edit {
		return set(list+"/parameters", `[{"name": "q", "in": "query", "required": true, "schema": {"type": "string"}`+more+`}]`)
	}
	server := set(list+"/servers", `[{"url": "https://a.example"}]`)
	asForm := set(paths+"wells/post/requestBody/content", `{"application/x-www-form-urlencoded": {"schema": `+ref("Order")+`}}`)
	joined := set(form+"/encoding", `{"crew": {"explode": false}}`)
	for name, test := range map[string]struct {
		before, after []edit.Edit
		want          string // which deployed clients break
	}{
		"a variant's tag": {
			[]edit.Edit{set(well+"x", `{"oneOf": [`+tagged("oak")+`,`+tagged("elm")+`]}`)}, []edit.Edit{replace(`"elm"`, `"ash"`)}, always},
		"the tags of two variants swapped": {
			[]edit.Edit{set(schemas+"Oak", tagged("oak")), set(schemas+"Elm", tagged("elm")), set(well+"x", `{"oneOf": [`+ref("Oak")+`,`+ref("Elm")+`]}`)},
			[]edit.Edit{set(schemas+"Oak", tagged("elm")), set(schemas+"Elm", tagged("oak"))}, always},
		"a tag inside a member":               {[]edit.Edit{either(holding(tagged("oak")), holding(tagged("elm")))}, []edit.Edit{replace(`"elm"`, `"ash"`)}, always},
		"a tag inside a list":                 {[]edit.Edit{either(holding(`{"items": `+tagged("oak")+`}`), holding(`{"items": `+tagged("elm")+`}`))}, []edit.Edit{replace(`"elm"`, `"ash"`)}, always},
		"a const that only one variant holds": {[]edit.Edit{either(tagged("oak"), holding(tagged("elm")))}, []edit.Edit{replace(`"elm"`, `"ash"`)}, ""},
		"a value moves to another variant": {
			[]edit.Edit{either(holding(`{"enum": ["a", "b", "c"]}`), holding(`{"enum": ["x", "y"]}`))},
			[]edit.Edit{replace(`"b","c"]`, `"b"]`), replace(`["x","y"]`, `["x","y","c"]`)}, always},
		"a variant gains a value": {
			[]edit.Edit{either(holding(`{"enum": ["a", "b"]}`), holding(`{"enum": ["x", "y"]}`))}, []edit.Edit{replace(`["x","y"]`, `["x","y","z"]`)}, ""},
		"text becomes base64": {[]edit.Edit{set(well+"x", `{"type": "string"}`)}, []edit.Edit{set(well+"x/contentEncoding", `"base64"`)}, field},
		"a request's condition is another": {
			[]edit.Edit{set(schemas+"Order/not", `{"required": ["note"]}`)}, []edit.Edit{set(schemas+"Order/not/required/0", `"crew"`)}, always},
		"a response's condition is another": {[]edit.Edit{set(well+"yield/not", `{"const": 1}`)}, []edit.Edit{set(well+"yield/not/const", `2`)}, ""},
		"a further tagged variant": {
			[]edit.Edit{set(well+"x", `{"oneOf": [`+tagged("oak")+`,`+tagged("elm")+`]}`)}, []edit.Edit{set(well+"x/oneOf/-", tagged("ash"))}, ""},
		"a const that tells nothing apart": {[]edit.Edit{set(well+"x", tagged("oak"))}, []edit.Edit{replace(`"oak"`, `"ash"`)}, ""},
		"a boolean becomes a number":       {[]edit.Edit{set(well+"x", `{"type": "boolean"}`)}, []edit.Edit{set(well+"x/type", `"number"`)}, field},
		"an integer becomes a number":      {nil, []edit.Edit{set(well+"yield/type", `"number"`)}, field},
		"a number becomes an integer":      {[]edit.Edit{set(well+"yield/type", `"number"`)}, []edit.Edit{set(well+"yield/type", `"integer"`)}, ""},
		"an integer may be a string":       {nil, []edit.Edit{set(well+"yield/type", `["integer", "string"]`)}, field},
		"an integer may be null":           {nil, []edit.Edit{set(well+"yield/type", `["integer", "null"]`)}, ""},
		"a union gains a type":             {[]edit.Edit{set(well+"yield/type", `["integer", "string"]`)}, []edit.Edit{set(well+"yield/type/-", `"boolean"`)}, ""},
		"items of another type":            {[]edit.Edit{set(well+"x", `{"items": {"type": "string"}}`)}, []edit.Edit{set(well+"x/items/type", `"object"`)}, field},
		"a date becomes a time":            {[]edit.Edit{set(well+"x", `{"type": "string", "format": "date"}`)}, []edit.Edit{set(well+"x/format", `"date-time"`)}, field},
		"a member turns to another schema": {nil, []edit.Edit{set(well+"place", ref("Layer"))}, field},
		"a member loses nullable: true":    {[]edit.Edit{set(order+"depth/nullable", `true`)}, []edit.Edit{remove(order + "depth/nullable")}, field},
		"a member gains nullable: true":    {nil, []edit.Edit{set(well+"id", `{"type": "string", "nullable": true}`)}, always},
		"an open member gets a type":       {[]edit.Edit{set(well+"x", `{}`)}, []edit.Edit{set(well+"x", ref("Layer"))}, ""},

		"a sent number must fit one variant only": {[]edit.Edit{sent("anyOf", integer, number)}, []edit.Edit{sent("oneOf", integer, number)}, field},
		"a sent object must fit one variant only": {[]edit.Edit{sent("anyOf", tagged("oak"), ref("Layer"))}, []edit.Edit{sent("oneOf", tagged("oak"), ref("Layer"))}, field},
		"a sent number may fit several variants":  {[]edit.Edit{sent("oneOf", integer, number)}, []edit.Edit{sent("anyOf", integer, number)}, ""},

		"a member's default":         {[]edit.Edit{set(order+"depth/default", `5`)}, []edit.Edit{set(order+"depth/default", `6`)}, always},
		"a first default":            {nil, []edit.Edit{set(order+"depth/default", `6`)}, ""},
		"a response's default":       {[]edit.Edit{set(well+"yield/default", `5`)}, []edit.Edit{set(well+"yield/default", `6`)}, ""},
		"a parameter's default":      {[]edit.Edit{set(list+"/parameters/-", fmt.Sprintf(limit, 5))}, []edit.Edit{replace(`"default":5`, `"default":6`)}, always},
		"an optional member narrows": {nil, []edit.Edit{set(order+"depth/maximum", `5`)}, field},
		"path values swapped":        {[]edit.Edit{set(paths+"x~1{a}~1{b}", pair)}, []edit.Edit{replace(`{a}/{b}`, `{b}/{a}`)}, always},
		"operations swap routes": {
			[]edit.Edit{set(paths+"x~1{a}~1{b}", pair), set(paths+"y~1{a}~1{b}", strings.Replace(pair, `"pair"`, `"other"`, 1))},
			[]edit.Edit{replace(`/api/x/`, `/api/z/`), replace(`/api/y/`, `/api/x/`), replace(`/api/z/`, `/api/y/`)}, always},

		"reserved characters are allowed":  {[]edit.Edit{search(``)}, []edit.Edit{set(list+"/parameters/0/allowReserved", `true`)}, ""},
		"reserved characters are refused":  {[]edit.Edit{search(`, "allowReserved": true`)}, []edit.Edit{remove(list + "/parameters/0/allowReserved")}, always},
		"an empty value is allowed":        {[]edit.Edit{search(``)}, []edit.Edit{set(list+"/parameters/0/allowEmptyValue", `true`)}, ""},
		"an empty value is refused":        {[]edit.Edit{search(`, "allowEmptyValue": true`)}, []edit.Edit{remove(list + "/parameters/0/allowEmptyValue")}, always},
		"an operation gets its own server": {nil, []edit.Edit{server}, always},
		"a path gets its own server":       {nil, []edit.Edit{set(paths+"wells/servers", `[{"url": "https://a.example"}]`)}, always},
		"an operation loses its server":    {[]edit.Edit{server}, []edit.Edit{remove(list + "/servers")}, always},
		"an operation's server is another": {[]edit.Edit{server}, []edit.Edit{replace(`a.example`, `b.example`)}, always},
		"a form gains an encoding":         {[]edit.Edit{asForm}, []edit.Edit{joined}, always},
		"a form loses an encoding":         {[]edit.Edit{asForm, joined}, []edit.Edit{remove(form + "/encoding")}, always},
		"a form's encoding is another":     {[]edit.Edit{asForm, joined}, []edit.Edit{set(form+"/encoding/crew/style", `"pipeDelimited"`)}, always},

		"a sent member becomes read-only": {nil, []edit.Edit{set(order+"depth/readOnly", `true`)}, field},
		"a member becomes read-only by its schema": {
			[]edit.Edit{set(schemas+"Tag", `{"type": "string"}`), set(order+"x", ref("Tag"))}, []edit.Edit{set(schemas+"Tag/readOnly", `true`)}, field},
		"a returned member becomes read-only":    {nil, []edit.Edit{set(well+"yield/readOnly", `true`)}, ""},
		"a required member must now be sent":     {[]edit.Edit{set(order+"x", readOnly), set(schemas+"Order/required/-", `"x"`)}, []edit.Edit{remove(order + "x/readOnly")}, always},
		"an optional member may now be sent":     {[]edit.Edit{set(order+"x", readOnly)}, []edit.Edit{remove(order + "x/readOnly")}, ""},
		"a read-only member narrows":             {[]edit.Edit{set(order+"x", readOnly)}, []edit.Edit{set(order+"x/maxLength", `1`)}, ""},
		"a read-only member is new and required": {nil, []edit.Edit{set(order+"x", readOnly), set(schemas+"Order/required/-", `"x"`)}, ""},
		"what only a read-only member holds narrows": {
			[]edit.Edit{set(order+"x", `{"readOnly": true, "allOf": [`+ref("Layer")+`]}`)}, []edit.Edit{set(schemas+"Layer/required", `["rock"]`)}, ""},
		"a strict member becomes write-only": {nil, []edit.Edit{set(well+"id/writeOnly", `true`)}, always},
		"a write-only member is retyped":     {[]edit.Edit{set(well+"x", writeOnly)}, []edit.Edit{set(well+"x/type", `"integer"`)}, ""},

		"a new action":   {nil, []edit.Edit{set("actions.json#/codes/-", `{"code": "wet", "action": "dry_out"}`)}, always},
		"a new gap kind": {nil, []edit.Edit{set("actions.json#/codes/-", `{"code": "wet", "action": "choose", "gap_kind": "damp"}`)}, always},
	} {
		t.Run(name, func(t *testing.T) {
			report, got := compare(t, wells(t).With(test.before...), test.after...), ""
			for _, c := range report.Changes {
				if c.Reach.EveryCall {
					got = always
				} else if c.Is(drift.BreaksClients) && got == "" {
					got = field
				}
			}
			if got != test.want || len(report.Changes) == 0 {
				t.Errorf("it breaks %q, want %q:\n%s", got, test.want, render(t, report, "text", true))
			}
		})
	}
}

func TestOneOfSpellsAnAnyOfWhoseVariantsExcludeEachOther(t *testing.T) {
	for _, variants := range []string{tagged("oak") + `,` + tagged("elm"), `{"type": "string"}, {"type": "integer"}, {"type": "null"}`} {
		report := compare(t, wells(t).With(set(order+"x", `{"anyOf": [`+variants+`]}`)), set(order+"x", `{"oneOf": [`+variants+`]}`))
		if changes := digest(report); changes != nil {
			t.Errorf("%s: got %q, want no change", variants, changes)
		}
	}
}

func TestUnionsBreakWithTheirCause(t *testing.T) {
	inline := wells(t).With(set(well+"x", `{"oneOf": [`+tagged("oak")+`,`+tagged("elm")+`]}`))
	sized := func(tag string) string {
		return `{"required": ["is"], "properties": {"is": {"const": "` + tag + `"}, "size": {"type": "integer"}}}`
	}
	named := wells(t).With(set(schemas+"Elm", sized("elm")), set(schemas+"Oak", sized("oak")), set(well+"x", `{"oneOf": [`+ref("Elm")+`,`+ref("Oak")+`]}`))
	for want, report := range map[string]drift.Report{
		"clients+build changed member Well.x.is | wire.WellXElm":             compare(t, inline, replace(`"elm"`, `"ash"`)),
		"build removed member Oak.size | wire.Oak.Size | wire.WellX.GetSize": compare(t, named, remove(schemas+"Oak/properties/size")),
	} {
		if diff := cmp.Diff([]string{want}, digest(report)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestRules(t *testing.T) {
	vectors := func(size int) edit.Edit {
		return set("rules/paging.json#/vectors", fmt.Sprintf(`[{"name": "one", "size": %d}]`, size))
	}
	report := compare(t, wells(t).With(vectors(1)), vectors(2))
	if diff := cmp.Diff([]string{"compatible changed rule paging"}, digest(report)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if text := render(t, report, "text", false); !strings.Contains(text, "rules that changed, which replay checks: paging") {
		t.Errorf("the rule is not named:\n%s", text)
	}
	if changes := digest(compare(t, wells(t), vectors(2))); changes != nil {
		t.Errorf("a contract that says nothing of its vectors differs: %q", changes)
	}
	prefixes := func(list string) edit.Edit {
		return set("rules/key-format.json", `{"format_version": 1, "rule": "key-format", "prefixes": `+list+`}`)
	}
	if diff := cmp.Diff([]string{"clients changed constant key-format.prefixes"}, digest(compare(t, wells(t).With(prefixes(`["a_"]`)), prefixes(`["b_"]`)))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAConstantThatOnlyGainsEntriesBreaksNoClient(t *testing.T) {
	const limits = "rules/paging.json#/limits"
	base := wells(t).With(set(limits, `{"sizes": [1, 9007199254740993], "none": null}`))
	for value, breaks := range map[string]bool{
		`{"sizes": [1.0, 5, 9007199254740993], "none": null, "more": 1}`: false,
		`{"sizes": [9007199254740993, 1], "none": null}`:                 true,
		`{"sizes": [1, 9007199254740992], "none": null}`:                 true,
		`{"sizes": [1, 9007199254740993]}`:                               true,
		`{"sizes": {}, "none": null}`:                                    true,
	} {
		if report := compare(t, base, set(limits, value)); report.Changes[0].Is(drift.BreaksClients) != breaks {
			t.Errorf("%s:\n%s", value, render(t, report, "text", true))
		}
	}
}

func TestALongValueShowsWhereItDiffers(t *testing.T) {
	long := func(middle string) edit.Edit {
		return set("rules/paging.json#/motto", `"`+strings.Repeat("é", 400)+middle+strings.Repeat("z", 400)+`"`)
	}
	report := compare(t, wells(t).With(long("OLDER")), long("NEWER"))
	for _, format := range []string{"text", "markdown", "github"} {
		if text := render(t, report, format, false); strings.Count(text, "OLDER") != 2 || strings.Count(text, "NEWER") != 2 {
			t.Errorf("%s does not show the difference for both the constant and its symbol:\n%s", format, text)
		}
	}
}

func TestRenamedMembers(t *testing.T) {
	for _, test := range []struct{ was, now, wasText, nowText, want string }{
		{"flow", "flow_rate", "", "", "wire.Well.FlowRate"},
		{"flow", "output", "Litres an hour.", "Litres an hour.", "wire.Well.Output"},
		{"flow", "flow_rate", "Litres in all.", "Litres an hour.", ""},
		{"dug_at", "capped_at", "", "", ""},
		{"without_totals", "totals", "", "", ""},
	} {
		member := func(name, text string) edit.Edit {
			return set(well+name, `{"type": "boolean", "description": "`+text+`"}`)
		}
		report := compare(t, wells(t).With(member(test.was, test.wasText)), remove(well+test.was), member(test.now, test.nowText))
		if c := report.Changes[0]; c.Breaks[0].RenamedTo != test.want || !strings.Contains(c.Line(drift.Quote), "`"+test.now+"`") {
			t.Errorf("%+v:\n%s", test, render(t, report, "text", true))
		}
	}
}

func TestReplacements(t *testing.T) {
	get := func(id, schema string) string {
		return `{"get": {"operationId": "` + id + `", "responses": {"200": {"description": "", "content": {"application/json": {"schema": ` + schema + `}}}}}}`
	}
	base := wells(t).With(set(paths+"wells~1map", get("map", ref("Layer"))))
	for want, added := range map[string]edit.Edit{
		"/api/wells/atlas":    set(paths+"wells~1atlas", get("atlas", ref("Layer"))),
		"/api/wells/road-map": set(paths+"wells~1road-map", get("road", `{}`)),
		"":                    set(paths+"wells~1count", get("count", `{"type": "integer"}`)),
	} {
		report := compare(t, base, remove(paths+"wells~1map"), added)
		got := report.Changes[0].Replacements
		if want == "" && got != nil || want != "" && !slices.ContainsFunc(got, func(op drift.Operation) bool { return op.Path == want }) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}
