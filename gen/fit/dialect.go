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
	Flow      string // the flow that calls it without package api, if one does
	Purpose   string // completes the sentence "Name is the route that ..."
	Operation string // the contract's operationId
	Pattern   string // the method and the path, with {} for each value
	Path      string // the path as the contract spells it
}

// The two spellings of the cut. A build prefers the first, and a recipe's root the second.
var (
	partyTotals        = Cut{"party_totals", false}
	withoutPartyTotals = Cut{"without_party_totals", true}
)

// headOperation takes a query that the contract does not describe.
const headOperation = "datasets_get_definition"

// derivedOperations read an analysis result. The server has answered them for longer than the contract
// has described them, so a contract with none of them and no analysis gets their documented routes.
var derivedOperations = []string{"datasets_get_derived", "datasets_get_derived_file", "datasets_get_derived_link"}

type knownRoute struct{ name, flow, operation, route, purpose string }

// knownRoutes lists the routes of package dialect as they are documented. A contract must have each
// that has a flow. The others are there for package dfotest to serve, and the samples of requests
// tell whether the client can do without one.
var knownRoutes = []knownRoute{
	{"Search", "search", "search_resolve", "POST /api/search/resolve", "answers a question, as JSON or as a stream of events"},
	{"Head", "refs", headOperation, "GET /api/datasets/{id}", "gives the stored version of a spec"},
	{"Files", "fetch", "datasets_get_file", "GET /api/datasets/{id}/{content_version}/files/{digest}", "serves a version's file by its digest"},
	{"FileSelector", "refs", "datasets_get_version_file", "GET /api/datasets/{id}/{content_version}/file", "serves a version's file by its rendering"},
	{"DerivedManifest", "refs", "datasets_get_derived", "GET /api/datasets/derived/{id}/{content_version}", "gives the manifest of an analysis result"},
	{"DerivedFile", "refs", "datasets_get_derived_file", "GET /api/datasets/derived/{id}/{content_version}/file", "serves an analysis result by its rendering"},
	{"DerivedFiles", "refs", "datasets_get_derived_link", "GET /api/datasets/derived/{id}/{content_version}/files/{digest}", "serves an analysis result by its digest"},
	{"Build", "", "datasets_mint", "POST /api/datasets", "starts a build"},
	{"Poll", "", "datasets_get_operation", "GET /api/datasets/operations/{operation_id}", "tells how far a long build has come"},
	{"Snapshot", "", "datasets_get_snapshot", "GET /api/datasets/{id}/{content_version}", "gives the manifest of a version"},
	{"Versions", "", "datasets_list_versions", "GET /api/datasets/{id}/versions", "lists the versions of a spec"},
	{"Analysis", "", "datasets_post_analysis", "POST /api/datasets/analysis", "runs a recipe"},
	{"Heads", "", "datasets_read_heads", "GET /api/datasets/heads", "checks stored versions"},
	{"Pin", "", "datasets_post_pin", "POST /api/datasets/{id}/{content_version}/pin", "pins a version"},
	{"Lookup", "", "graph_resolve", "POST /api/graph/resolve", "turns names into entities"},
}

// settle returns the dialect of a contract, or nil and the reasons why it has none.
func settle(m *model.Model) (_ *Dialect, misfits []Misfit) {
	has := func(component string, cut Cut) bool {
		return m.Components[component] != nil && m.Components[component].Field(cut.Member) != nil
	}
	d := &Dialect{Cut: partyTotals, RootCut: withoutPartyTotals}
	switch {
	case has("MintOptions", partyTotals):
	case has("MintOptions", withoutPartyTotals):
		d.Cut = withoutPartyTotals
	default:
		misfits = append(misfits, Misfit{Flow: "fetch", Reason: "MintOptions has no member that leaves party totals out, such as " + d.Cut.Member})
	}
	switch { // If a root has neither spelling, the samples of analysis show it.
	case !has("RootRendering", partyTotals):
		d.RootCutRefused = partyTotals.Member
	case !has("RootRendering", withoutPartyTotals):
		d.RootCut, d.RootCutRefused = partyTotals, withoutPartyTotals.Member
	}

	described := func(id string) bool { return findOperation(m, id, "") != nil }
	hasAnalysis := described("datasets_post_analysis") || slices.ContainsFunc(derivedOperations, described)
	for _, known := range knownRoutes {
		method, path, _ := strings.Cut(known.route, " ")
		route := Route{known.name, known.flow, known.purpose, known.operation, patternOf(known.route), path}
		op, reason := follow(m, known.operation, known.route)
		if op != nil {
			route.Operation, route.Pattern, route.Path = op.Source.ID, op.Source.Method+" "+op.Route, op.Source.Path
		}
		if op != nil && op.Source.Method != method {
			reason = known.route + " is now a " + op.Source.Method
		}
		required := known.flow != "" && (hasAnalysis || !slices.Contains(derivedOperations, known.operation))
		if required && reason != "" {
			misfits = append(misfits, Misfit{Flow: known.flow, Reason: reason})
		}
		d.Routes = append(d.Routes, route)
	}
	if misfits != nil {
		return nil, misfits
	}
	d.Calls = narrowedCalls(m)
	return d, nil
}

// follow returns the operation that the client knows by an id and a route, or
// else nil and the reason why the client cannot call it.
func follow(m *model.Model, id, route string) (_ *model.Operation, reason string) {
	switch op := findOperation(m, id, route); {
	case op == nil:
		return nil, fmt.Sprintf("the route %s (%s) is gone", route, id)
	case !takesSameValues(op.Source.Path, route):
		return nil, fmt.Sprintf("%s is now %s, whose path takes other values", route, op.Source.Path)
	default:
		return op, ""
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
