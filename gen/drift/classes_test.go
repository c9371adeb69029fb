package drift_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/internal/edit"
)

const (
	schemas = "served/openapi.json#/components/schemas/"
	paths   = "served/openapi.json#/paths/~1api~1"
	reply   = "/responses/200/content/application~1json/schema"
)

var set, remove, rename, replace = edit.Set, edit.Remove, edit.Rename, edit.Replace

func wells(t testing.TB) edit.Contract { return edit.Read(t, os.DirFS("testdata/wells")) }

func ref(component string) string { return `{"$ref": "#/components/schemas/` + component + `"}` }

// digest has a line for each change: its classes, its subject, and the Go symbols that it breaks.
func digest(r drift.Report) (lines []string) {
	for _, c := range r.Changes {
		line := strings.NewReplacer("breaks-", "", " ", "+").Replace(strings.Trim(fmt.Sprint(c.Classes), "[]"))
		line += fmt.Sprintf(" %s %s %s", c.Kind, c.Subject, c.Name)
		for _, b := range c.Breaks {
			line += " | " + b.Symbol
		}
		lines = append(lines, line)
	}
	return lines
}

type example struct {
	name  string
	edits []edit.Edit
	want  []string
}

func given(name string, edits ...edit.Edit) example { return example{name: name, edits: edits} }

func (e example) gives(lines ...string) example {
	e.want = lines
	return e
}

func check(t *testing.T, examples ...example) {
	base := wells(t)
	was := base.Model(t)
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			report := drift.Compare(was, base.With(e.edits...).Model(t))
			if diff := cmp.Diff(e.want, digest(report)); diff != "" {
				text, _ := report.Render("text", true)
				t.Errorf("(-want +got):\n%s\n%s", diff, text)
			}
		})
	}
}

func TestNoChange(t *testing.T) {
	check(t,
		given("the same"),
		given("wording", set(schemas+"Well/description", `"Other words."`), set(paths+"wells/get/summary", `"List"`)),
		given("order of values", replace(`["wet","dry","capped"]`, `["capped","wet","dry"]`), replace(`["wet","dry"]`, `["dry","wet"]`)),
		given("order of required", set(schemas+"Order/required", `["version", "place"]`)),
		given("order of branches", set(schemas+"Well/properties/pumps/items/oneOf", `[`+ref("SolarPump")+`,`+ref("HandPump")+`]`)),
		given("spelling of numbers", set(schemas+"Order/properties/depth/maximum", `1e3`), set(schemas+"Order/properties/version/const", `1.0`)),
		given("spelling of null", set(schemas+"Order/properties/note", `{"type": ["null", "string"], "maxLength": 80}`)),
		given("null twice", set(schemas+"Order/properties/note", `{"anyOf": [{"type": ["null", "string"], "maxLength": 80}, {"type": "null"}]}`)),
		given("spelling of an enum", set(schemas+"Order/properties/lining", `{"oneOf": [{"const": "brick"}, {"const": "steel"}]}`)),
		given("a limit that says nothing", set(schemas+"Order/properties/crew/minItems", `0`)),
		given("a wrapped reference", set(schemas+"Order/properties/place", `{"allOf": [`+ref("Place")+`]}`)),
		given("the default gap kind", set("actions.json#/codes/0/gap_kind", `"no_data"`)),
	)
}

func TestStrictMembers(t *testing.T) {
	const watts = schemas + "SolarPump/allOf/1/"
	unlisted := remove("strict-fields.json#/required/0")
	check(t,
		given("removed", remove(schemas+"Well/properties/id"), remove(schemas+"Well/required/0"), unlisted).
			gives("clients+build removed member Well.id | wire.Well.ID"),
		given("removed and still listed", remove(schemas+"Well/properties/id")).
			gives("clients+build removed member Well.id | wire.Well.ID"),
		given("optional", remove(schemas+"Well/required/0"), unlisted).
			gives("clients+build changed member Well.id | wire.Well.ID"),
		given("nullable", set(watts+"properties/watts/type", `["integer", "null"]`)).
			gives("clients+build changed member SolarPump.watts | wire.SolarPump.Watts | strict.SolarPump"),
		given("of another type", set(watts+"properties/watts/type", `"number"`)).
			gives("clients+build changed member SolarPump.watts | wire.SolarPump.Watts"),
		given("of another type by reference", set(schemas+"WellID/type", `"integer"`)).
			gives("clients+build changed schema WellID | wire.Well.ID | wire.WellID.Value"),
		given("of the same type by another way", set(schemas+"Well/properties/id", `{"type": "string"}`)).
			gives("compatible changed member Well.id"),
		given("a list that may be empty", remove(schemas+"Well/properties/pumps/minItems")).
			gives("clients changed member Well.pumps"),
		given("a strict value gone", replace(`["wet","dry","capped"]`, `["wet","capped"]`), replace(`["wet","dry"]`, `["wet"]`)).
			gives(`clients+build removed value Well.state = "dry" | wire.WellStateDry`),
		given("a strict value more", replace(`["wet","dry","capped"]`, `["wet","dry","capped","foul"]`), replace(`["wet","dry"]`, `["wet","dry","foul"]`)).
			gives(`compatible added value Well.state = "foul"`),
		given("a value no longer strict", replace(`["wet","dry"]`, `["wet"]`)).gives("compatible changed member Well.state"),
		given("strict values no longer listed by the schema", remove(schemas+"Well/properties/state/enum")).
			gives("clients+build changed member Well.state | wire.Well.State | wire.WellState"),
		given("a strict value gone and still listed", replace(`["wet","dry","capped"]`, `["wet","capped"]`)).
			gives(`clients+build removed value Well.state = "dry" | wire.WellStateDry`),
		given("another value gone", replace(`["wet","dry","capped"]`, `["wet","dry"]`)).
			gives(`build removed value Well.state = "capped" | wire.WellStateCapped`),
		given("a strict tag changed", replace(`"hand"`, `"manual"`)).
			gives("clients changed member HandPump.kind"),
		given("a further variant", set(schemas+"WindPump", `{"properties": {"kind": {"const": "wind"}}}`), set(schemas+"Well/properties/pumps/items/oneOf/-", ref("WindPump"))).
			gives("build changed member Well.pumps | wire.WellPump.GetMaker", "compatible added schema WindPump"),
		given("a further variant with every shared member", set(schemas+"WindPump", `{"allOf": [`+ref("Pump")+`, {"required": ["kind"], "properties": {"kind": {"const": "wind"}}}]}`),
			set(schemas+"Well/properties/pumps/items/oneOf/-", ref("WindPump"))).
			gives("compatible added schema WindPump", "compatible changed member Well.pumps"),
		given("no longer listed", remove("strict-fields.json#/required/3")).
			gives("build changed member SolarPump.watts | strict.SolarPump"),
		given("newly listed", set("strict-fields.json#/required/-", `{"pointer": "/components/schemas/Place/properties/village"}`)).
			gives("compatible changed member Place.village"),
		given("a new entry that does not hold", set("strict-fields.json#/required/-", `{"pointer": "/components/schemas/Nope/properties/x"}`)).
			gives("clients changed strict-entry /components/schemas/Nope/properties/x"),
	)
}

func TestRequestsAndResponses(t *testing.T) {
	check(t,
		given("request: newly required", set(schemas+"Order/required/-", `"crew"`)).gives("clients changed member Order.crew"),
		given("request: new and required", set(order+"fee", `{"type": "integer"}`), set(schemas+"Order/required/-", `"fee"`)).
			gives("clients added member Order.fee"),
		given("request: new", set(order+"tools", `{"type": "array"}`)).gives("compatible added member Order.tools"),
		given("request: removed", remove(order+"depth")).gives("clients+build removed member Order.depth | wire.Order.Depth"),
		given("request: lower maximum", set(order+"depth/maximum", `999.5`)).gives("clients changed member Order.depth"),
		given("request: higher maximum", set(order+"depth/maximum", `2000`)).gives("compatible changed member Order.depth"),
		given("request: narrower items", set(order+"crew/items/minLength", `3`)).gives("clients changed member Order.crew"),
		given("request: new pattern", set(order+"note/anyOf/0/pattern", `"^a"`)).gives("clients changed member Order.note"),
		given("request: no null", set(order+"note", `{"type": "string", "maxLength": 80}`)).gives("clients changed member Order.note"),
		given("request: narrower type", set(order+"depth/type", `"integer"`)).gives("clients+build changed member Order.depth | wire.Order.Depth"),
		given("request: any type", set(order+"depth", `{}`)).gives("build changed member Order.depth | wire.Order.Depth"),
		given("request: value gone", set(order+"lining/enum", `["brick", "clay"]`)).
			gives(`clients+build removed value Order.lining = "steel" | wire.OrderLiningSteel`, `compatible added value Order.lining = "clay"`),
		given("request: another const", set(order+"version/const", `2`)).gives("clients changed member Order.version"),
		given("request: closed", set(schemas+"Order/additionalProperties", `false`)).gives("clients changed schema Order"),
		given("request: a narrower schema", set(schemas+"Spot", `{"required": ["village", "district"], "properties": {"village": {"type": "string"}, "district": {"type": "string"}}}`), set(order+"place", ref("Spot"))).
			gives("clients+build changed member Order.place | wire.Order.Place", "compatible added schema Spot"),
		given("request: a wider schema", set(schemas+"Spot", `{"properties": {"village": {"type": "string"}, "district": {"type": "string"}}}`), set(order+"place", ref("Spot"))).
			gives("build changed member Order.place | wire.Order.Place", "compatible added schema Spot"),
		given("both ways: new and required", set(schemas+"Place/properties/zone", `{"type": "string"}`), set(schemas+"Place/required/-", `"zone"`)).
			gives("clients added member Place.zone"),
		given("response: new and required", set(schemas+"Layer/properties/tags", `{"type": "array"}`), set(schemas+"Layer/required", `["tags"]`)).
			gives("compatible added member Layer.tags"),
		given("response: removed", remove(schemas+"Well/properties/yield")).gives("build removed member Well.yield | wire.Well.Yield"),
		given("response: narrower", set(schemas+"Well/properties/yield/maximum", `5`)).gives("compatible changed member Well.yield"),
		given("response: another type", set(schemas+"Well/properties/yield", `{"type": "string"}`)).gives("clients+build changed member Well.yield | wire.Well.Yield"),
		given("response: new value", set(schemas+"Well/properties/state/enum/-", `"foul"`)).gives(`compatible added value Well.state = "foul"`),
		given("response: inherited", remove(schemas+"Pump/properties/maker"), set(schemas+"Pump/properties/make", `{}`)).
			gives("build removed member Pump.maker | wire.Pump.Maker | wire.HandPump.Maker | wire.SolarPump.Maker | wire.WellPump.GetMaker", "compatible added member Pump.make"),
		given("response: no longer inherited", remove(schemas+"HandPump/allOf/0")).gives("build removed member HandPump.maker | wire.HandPump.Maker | wire.WellPump.GetMaker"),
		given("response: no next page", remove(schemas+"Page/properties/next_cursor")).
			gives("build removed member Page.next_cursor | wire.Page.NextCursor | api.WellsService.ListItems | api.WellsService.ListPages"),
	)
}

func TestOperations(t *testing.T) {
	const list, get = paths + "wells/get", paths + "wells~1{id}/get"
	check(t,
		given("removed", remove(paths+"health")).gives("clients+build removed operation GET /api/health"+
			" | api.HealthService.Check | api.Client.Health | api.HealthService | wire.Bool | wire.Float"+
			" | wire.HealthCheckResponse | wire.HealthCheckResponseLoad"),
		given("added", set(paths+"wells~1{id}/delete", `{"tags": ["wells"], "responses": {"204": {"description": ""}}}`)).
			gives("compatible added operation DELETE /api/wells/{id}"),
		given("moved", replace(`/api/survey`, `/api/census`)).gives("clients changed operation GET /api/survey"),
		given("another placeholder", replace(`{id}`, `{well}`), set(paths+"wells~1{well}/get/parameters/0/name", `"well"`)).
			gives("compatible changed operation GET /api/wells/{id}"),
		given("another operationId", set(list+"/operationId", `"find"`)).gives("build changed operation GET /api/wells"+
			" | api.WellsService.List | api.WellsListParams | api.WellsService.ListItems | api.WellsService.ListPages | wire.WellsListOrder"),
		given("response replaced", set(get+reply, ref("Survey"))).gives("clients+build changed response GET /api/wells/{id} 200 | api.WellsService.Get"),
		given("response replaced by one that has it all", set(schemas+"Layer2", `{"properties": {"season": {"type": "string"}, "author": {"properties": {"role": {"type": "string"}}}, "layer": `+ref("Layer")+`}}`), set(paths+"survey/get"+reply, ref("Layer2"))).
			gives("build changed response GET /api/survey 200 | api.SurveyService.Get", "compatible added schema Layer2"),
		given("another success", set(get+"/responses/202", `{"description": ""}`)).gives("clients+build added response GET /api/wells/{id} 202 | api.WellsService.Get"),
		given("another refusal", set(get+"/responses/404", `{"description": ""}`)).gives("compatible added response GET /api/wells/{id} 404"),
		given("no longer JSON", set(get+"/responses/200/content", `{"text/csv": {}}`)).gives("clients+build changed response GET /api/wells/{id} 200 | api.WellsService.Get"),
		given("a further parameter", set(list+"/parameters/-", `{"name": "n", "in": "query", "schema": {"type": "integer"}}`)).
			gives("compatible added parameter GET /api/wells query n"),
		given("a required parameter", set(list+"/parameters/-", `{"name": "n", "in": "query", "required": true, "schema": {"type": "integer"}}`)).
			gives("clients added parameter GET /api/wells query n"),
		given("a first parameter", set(get+"/parameters/-", `{"name": "n", "in": "query", "schema": {"type": "integer"}}`)).
			gives("build added parameter GET /api/wells/{id} query n | api.WellsService.Get"),
		given("a parameter removed", remove(list+"/parameters/1")).
			gives("clients+build removed parameter GET /api/wells query order | api.WellsListParams.Order | wire.WellsListOrder"),
		given("a body removed", remove(paths+"wells/post/requestBody")).gives("clients+build removed request POST /api/wells body | api.WellsService.Dig"),
	)
}

func TestRenames(t *testing.T) {
	check(t,
		given("with its inline types", rename("Survey", "Census")).gives("build renamed schema Survey"+
			" | wire.Survey | api.SurveyService.Get | wire.SurveyAuthor | wire.SurveyAuthorRole | wire.SurveySeason"),
		given("with strict members", rename("SolarPump", "SunPump")).gives("build renamed schema SolarPump | wire.SolarPump"),
		given("with strict members still listed by the old name", rename("SolarPump", "SunPump"), replace("SunPump/properties", "SolarPump/properties")).
			gives("clients+build renamed schema SolarPump | wire.SolarPump"),
		given("two that hold each other", rename("Layer", "Stratum"), rename("Survey", "Census")).gives(
			"build renamed schema Layer | wire.Layer",
			"build renamed schema Survey | wire.Survey | api.SurveyService.Get | wire.SurveyAuthor | wire.SurveyAuthorRole | wire.SurveySeason"),
		given("and changed", rename("Place", "Site"), set(schemas+"Site/required/-", `"district"`)).gives(
			"clients+build changed member Place.district | wire.Place.District",
			"build renamed schema Place | wire.Place | wire.Order.Place | wire.Well.Place"),
		given("while its route turns to another", rename("Survey", "Census"), set(schemas+"Map", `{"properties": {"scale": {}}}`), set(paths+"survey/get"+reply, ref("Map"))).gives(
			"clients+build changed response GET /api/survey 200 | api.SurveyService.Get",
			"build renamed schema Survey | wire.Survey | wire.SurveyAuthor | wire.SurveyAuthorRole | wire.SurveySeason",
			"compatible added schema Map"),
		given("not to what is unlike it", rename("Problem", "Fault"), set(schemas+"Fault/properties", `{"why": {}, "when": {}}`)).gives(
			"build removed schema Problem | wire.Problem", "compatible changed response POST /api/wells 422", "compatible added schema Fault"),
		given("a new schema takes an inline struct's name", set(schemas+"SurveyAuthor", `{"properties": {"name": {}}}`)).gives(
			"build changed member Survey.author | wire.Survey.Author | wire.SurveyAuthor | wire.SurveyAuthorRole", "compatible added schema SurveyAuthor"),
		given("an inline type becomes a schema of its name", set(schemas+"SurveySeason", `{"enum": ["rains", "drought"]}`), set(schemas+"Survey/properties/season", ref("SurveySeason"))).gives(
			"compatible added schema SurveySeason", "compatible changed member Survey.season"),
		given("a new schema takes an inline type's name", set(schemas+"SurveySeason", `{"properties": {"from": {}}}`)).gives(
			"build changed member Survey.season | wire.Survey.Season | wire.SurveySeason", "compatible added schema SurveySeason"),
	)
}

func TestTables(t *testing.T) {
	check(t,
		given("action", set("actions.json#/codes/0/action", `"stop"`)).gives("clients changed code too_deep"),
		given("gap kind", set("actions.json#/codes/1/gap_kind", `"unsupported"`)).gives("clients changed code vague"),
		given("new code", set("actions.json#/codes/-", `{"code": "wet", "action": "wait"}`)).gives("compatible added code wet"),
		given("code removed", remove("client-codes.json#/codes/0")).gives("build removed code bad_zip | codes.BadZip | codes.ClassArchive"),
		given("code moved", remove("proxy-codes.json#/codes/0"), set("actions.json#/codes/-", `{"code": "slow_down", "action": "wait"}`)).
			gives("compatible changed code slow_down"),
		given("client's own code", set("client-codes.json#/codes/0/retryable", `true`)).gives("compatible changed code bad_zip"),
		given("proxy's status", set("proxy-codes.json#/codes/0/status", `503`)).gives("compatible changed code slow_down"),
		given("constant changed", set("rules/paging.json#/size", `20`)).gives("clients+build changed constant paging.size | rules.PagingSize"),
		given("constant extended", set("rules/paging.json#/keys/-", `"n"`)).gives("compatible changed constant paging.keys"),
		given("constant cut", remove("rules/paging.json#/keys/0")).gives("clients changed constant paging.keys"),
		given("constant added", set("rules/paging.json#/most", `9`)).gives("compatible added constant paging.most"),
		given("rule added", set("rules/naming.json", `{"format_version": 1, "rule": "naming"}`)).gives("compatible added rule naming"),
		given("constant removed", remove("rules/paging.json#/keys")).gives("build removed constant paging.keys | rules.PagingKeys"),
	)
}
