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
	Cut     Cut // in the options of a build
	RootCut Cut // in the rendering of a recipe's root
	Routes  []Route
	Faked   []Route // the routes that the client calls through package api, for package dfotest to serve
	Calls   []Call

	// RootCutRefused is the other spelling of RootCut if the contract lacks it, and else "".
	RootCutRefused string
}

// Call is an operation that has gained parameters, which the client does not pass.
type Call struct {
	*model.Operation
	Func model.Func // its method, without the argument that holds them
}

// Cut is one way to ask for rows without party totals: a JSON member and its value.
type Cut struct {
	Member string
	Value  bool
}

// Route is a route that the runtime names without package api.
type Route struct {
	Name      string // of its variable in package dialect
	Purpose   string // completes the sentence "Name is the route that ..."
	Operation string // the contract's operationId
	Pattern   string // the method and the path, with {} for each value
	Path      string // the path as the contract spells it
}

// The spellings of the cut in a build's options and in a root's rendering, the preferred one first.
var (
	buildCuts = []Cut{{"party_totals", false}, {"without_party_totals", true}}
	rootCuts  = []Cut{buildCuts[1], buildCuts[0]}
)

// headOperation takes a query that the contract does not describe.
const headOperation = "datasets_get_definition"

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
	{"Head", "refs", headOperation, "GET /api/datasets/{id}", "gives the stored version of a spec", nil},
	{"Files", "fetch", "datasets_get_file", "GET /api/datasets/{id}/{content_version}/files/{digest}", "serves a version's file by its digest", nil},
	{"FileSelector", "refs", "datasets_get_version_file", "GET /api/datasets/{id}/{content_version}/file", "serves a version's file by its rendering", nil},
	{"DerivedManifest", "refs", "datasets_get_derived", "GET /api/datasets/derived/{id}/{content_version}", "gives the manifest of an analysis result", analysisFamily},
	{"DerivedFile", "refs", "datasets_get_derived_file", "GET /api/datasets/derived/{id}/{content_version}/file", "serves an analysis result by its rendering", analysisFamily},
	{"DerivedFiles", "refs", "datasets_get_derived_link", "GET /api/datasets/derived/{id}/{content_version}/files/{digest}", "serves an analysis result by its digest", analysisFamily},
}

// fakedRoutes lists the other routes that package dfotest serves. The samples of requests
// tell whether the client can do without one, so here a contract may lack any of them.
var fakedRoutes = []struct{ name, operation, route, purpose string }{
	{"Build", "datasets_mint", "POST /api/datasets", "starts a build"},
	{"Poll", "datasets_get_operation", "GET /api/datasets/operations/{operation_id}", "tells how far a long build has come"},
	{"Snapshot", "datasets_get_snapshot", "GET /api/datasets/{id}/{content_version}", "gives the manifest of a version"},
	{"Versions", "datasets_list_versions", "GET /api/datasets/{id}/versions", "lists the versions of a spec"},
	{"Analysis", "datasets_post_analysis", "POST /api/datasets/analysis", "runs a recipe"},
	{"Heads", "datasets_read_heads", "GET /api/datasets/heads", "checks stored versions"},
	{"Pin", "datasets_post_pin", "POST /api/datasets/{id}/{content_version}/pin", "pins a version"},
	{"Lookup", "graph_resolve", "POST /api/graph/resolve", "turns names into entities"},
}

// routeOf returns the route of op, or the documented one if op is nil.
func routeOf(op *model.Operation, name, purpose, id, documented string) Route {
	if op == nil {
		_, path, _ := strings.Cut(documented, " ")
		return Route{name, purpose, id, patternOf(documented), path}
	}
	return Route{name, purpose, op.Source.ID, op.Source.Method + " " + op.Route, op.Source.Path}
}

// settle returns the dialect of a contract, or nil and the reasons why it has none.
func settle(m *model.Model) (_ *Dialect, misfits []Misfit) {
	d := new(Dialect)
	var found bool
	if d.Cut, found = findCut(m, "MintOptions", buildCuts); !found {
		misfits = append(misfits, Misfit{Flow: "fetch", Reason: "MintOptions has no member that leaves party totals out, such as " + d.Cut.Member})
	}
	d.RootCut, _ = findCut(m, "RootRendering", rootCuts) // the samples of analysis show whether this one is taken
	for _, cut := range rootCuts {
		if _, found := findCut(m, "RootRendering", []Cut{cut}); !found && cut != d.RootCut {
			d.RootCutRefused = cut.Member
		}
	}
	for _, want := range handRoutes {
		method, _, _ := strings.Cut(want.route, " ")
		op, reasons := follow(m, want.operation, want.route)
		switch described := func(id string) bool { return findOperation(m, id, "") != nil }; {
		case op != nil && op.Source.Method != method:
			misfits = append(misfits, Misfit{Flow: want.flow, Reason: fmt.Sprintf("%s is now a %s", want.route, op.Source.Method)})
		case op == nil && (want.family == nil || slices.ContainsFunc(want.family, described)):
			misfits = append(misfits, Misfit{Flow: want.flow, Reason: reasons[0]})
		}
		d.Routes = append(d.Routes, routeOf(op, want.name, want.purpose, want.operation, want.route))
	}
	for _, want := range fakedRoutes {
		op, _ := follow(m, want.operation, want.route)
		d.Faked = append(d.Faked, routeOf(op, want.name, want.purpose, want.operation, want.route))
	}
	if misfits != nil {
		return nil, misfits
	}
	d.Calls = narrowedCalls(m)
	return d, nil
}

// findCut returns the first spelling that a component has. If it has none, that is the preferred one and false.
func findCut(m *model.Model, component string, spellings []Cut) (Cut, bool) {
	for _, cut := range spellings {
		if d := m.Components[component]; d != nil && d.Field(cut.Member) != nil {
			return cut, true
		}
	}
	return spellings[0], false
}

// follow returns the operation that the client knows by an id and a route, or
// else nil and the reason why the client cannot call it.
func follow(m *model.Model, id, route string) (_ *model.Operation, reasons []string) {
	switch op := findOperation(m, id, route); {
	case op == nil:
		return nil, []string{fmt.Sprintf("the route %s (%s) is gone", route, id)}
	case !takesSameValues(op.Source.Path, route):
		return nil, []string{fmt.Sprintf("%s is now %s, whose path takes other values", route, op.Source.Path)}
	default:
		return op, nil
	}
}

// findOperation returns the operation with this id, or else the one at this
// route, so that it is still found when one of the two changes. It returns nil
// if there is neither.
func findOperation(m *model.Model, id, route string) *model.Operation {
	all := m.Operations()
	i := slices.IndexFunc(all, func(op *model.Operation) bool { return op.Source.ID == id })
	if i < 0 {
		pattern := patternOf(route)
		i = slices.IndexFunc(all, func(op *model.Operation) bool { return patternOf(op.Source.Method+" "+op.Source.Path) == pattern })
	}
	if i < 0 {
		return nil
	}
	return all[i]
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func patternOf(route string) string { return placeholder.ReplaceAllString(route, "{}") }

// takesSameValues reports whether a path can be given the values of another in
// the same order. A value may have a new name, but not the name of another value.
func takesSameValues(now, was string) bool {
	names, known := placeholder.FindAllString(now, -1), placeholder.FindAllString(was, -1)
	return slices.EqualFunc(names, known, func(name, old string) bool { return name == old || !slices.Contains(known, name) })
}
