package fit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/model"
)

// Dialect holds the choices that differ between revisions of the contract, settled for one of them.
type Dialect struct {
	CutMember string // the build option that leaves party totals out
	CutValue  bool   // the value of CutMember that does so
	Routes    []Route
}

// Route is a route whose request the client builds without package api.
type Route struct {
	Name      string // of its variable in package dialect
	Purpose   string // completes the sentence "Name is the route that ..."
	Operation string // the contract's operationId
	Pattern   string // the method and the path, with {} for each value
	Path      string // the path as the contract spells it
}

// cuts lists the ways to ask for a build without party totals, the preferred one first.
var cuts = []struct {
	member string
	value  bool
}{{"party_totals", false}, {"without_party_totals", true}}

// cutSchema is the component that holds the options of a build.
const cutSchema = "MintOptions"

// analysisFamily lists the operations that came into the contract together with analysis.
var analysisFamily = []string{"datasets_post_analysis", "datasets_get_derived", "datasets_get_derived_file", "datasets_get_derived_link"}

// handRoutes lists the routes of package dialect as they are documented.
var handRoutes = []struct {
	name, flow, operation, route, purpose string

	// family is set for a route that the server has answered for longer than the
	// contract has described it. A contract without any of these operations gets
	// the route as it is written here.
	family []string
}{
	{"Search", "search", "search_resolve", "POST /api/search/resolve", "answers a question, as JSON or as a stream of events", nil},
	{"Head", "refs", "datasets_get_definition", "GET /api/datasets/{id}", "gives the stored version of a spec", nil},
	{"Files", "fetch", "datasets_get_file", "GET /api/datasets/{id}/{content_version}/files/{digest}", "serves a version's file by its digest", nil},
	{"FileSelector", "refs", "datasets_get_version_file", "GET /api/datasets/{id}/{content_version}/file", "serves a version's file by its rendering", nil},
	{"DerivedManifest", "refs", "datasets_get_derived", "GET /api/datasets/derived/{id}/{content_version}", "gives the manifest of an analysis result", analysisFamily},
	{"DerivedFile", "refs", "datasets_get_derived_file", "GET /api/datasets/derived/{id}/{content_version}/file", "serves an analysis result by its rendering", analysisFamily},
	{"DerivedFiles", "refs", "datasets_get_derived_link", "GET /api/datasets/derived/{id}/{content_version}/files/{digest}", "serves an analysis result by its digest", analysisFamily},
}

// Settle returns the dialect of a contract, or nil and the reasons why it has none.
func Settle(m *model.Model) (*Dialect, []Misfit) {
	d := new(Dialect)
	misfits := d.settleCut(m)
	for _, want := range handRoutes {
		method, path, _ := strings.Cut(want.route, " ")
		route := Route{want.name, want.purpose, want.operation, patternOf(want.route), path}
		op := findOperation(m, want.operation, want.route)
		switch {
		case op != nil && !takesSameValues(op.Source.Path, path):
			misfits = append(misfits, Misfit{Flow: want.flow, Reason: fmt.Sprintf("%s is now %s, whose path takes other values", want.route, op.Source.Path)})
		case op != nil && op.Source.Method != method:
			misfits = append(misfits, Misfit{Flow: want.flow, Reason: fmt.Sprintf("%s is now a %s", want.route, op.Source.Method)})
		case op != nil:
			route.Operation, route.Pattern, route.Path = op.Source.ID, method+" "+op.Route, op.Source.Path
		case want.family == nil || slices.ContainsFunc(want.family, func(id string) bool { return findOperation(m, id, "") != nil }):
			misfits = append(misfits, Misfit{Flow: want.flow, Reason: fmt.Sprintf("the route %s (%s) is gone", want.route, want.operation)})
		}
		d.Routes = append(d.Routes, route)
	}
	if misfits != nil {
		return nil, misfits
	}
	return d, nil
}

func (d *Dialect) settleCut(m *model.Model) []Misfit {
	for _, cut := range cuts {
		if options := m.Components[cutSchema]; options != nil && options.Field(cut.member) != nil {
			d.CutMember, d.CutValue = cut.member, cut.value
			return nil
		}
	}
	return []Misfit{{Flow: "fetch", Reason: cutSchema + " has no member that leaves party totals out, such as " + cuts[0].member}}
}

// findOperation returns the operation with this id, or else the one at this
// route, so that it is still found when one of the two changes. It returns nil
// if there is neither.
func findOperation(m *model.Model, id, route string) (found *model.Operation) {
	pattern := patternOf(route)
	for _, op := range m.Operations() {
		if op.Source.ID == id {
			return op
		} else if patternOf(op.Source.Method+" "+op.Source.Path) == pattern {
			found = op
		}
	}
	return found
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func patternOf(route string) string { return placeholder.ReplaceAllString(route, "{}") }

// takesSameValues reports whether a path can be given the values of another in
// the same order. A value may have a new name, but not the name of another value.
func takesSameValues(now, was string) bool {
	names, known := placeholder.FindAllString(now, -1), placeholder.FindAllString(was, -1)
	return slices.EqualFunc(names, known, func(name, old string) bool { return name == old || !slices.Contains(known, name) })
}
