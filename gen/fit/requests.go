package fit

import (
	_ "embed" // for the list
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// requestList has a row for each sample of what the client sends under the embedded
// contract: the flow, the operationId, the route, and an [openapi.Request] as JSON.
//
//go:embed requests.txt
var requestList string

// checkRequests finds the routes that the kept flows have lost, and the requests that the contract refuses.
func (r Report) checkRequests(m *model.Model) (misfits []Misfit) {
	document, err := openapi.Parse(m.Contract.Facts[load.OpenAPIFile])
	if err != nil {
		return []Misfit{{Flow: "client", Reason: "its requests cannot be checked: " + err.Error()}}
	}
	for row := range rows(requestList) {
		flow, id, route := row[0], row[1], row[2]
		if !r.keeps(flow) {
			continue
		}
		op, reasons := follow(m, id, route)
		if op != nil {
			var request openapi.Request
			if err := json.Unmarshal([]byte(r.Dialect.respell(row[3])), &request); err != nil {
				panic(err) // the list is generated, and every test of this package reads it
			}
			request.OpenQuery = id == headOperation
			for _, reason := range document.Operation(op.Source.Method, op.Source.Path).Check(request) {
				reasons = append(reasons, fmt.Sprintf("%s %s: %s", op.Source.Method, op.Source.Path, reason))
			}
		} else if slices.ContainsFunc(r.Dialect.Routes, func(own Route) bool { return own.Operation == id }) {
			continue // the dialect has a route that the contract does not describe
		}
		for _, reason := range reasons {
			if misfit := (Misfit{Flow: flow, Reason: reason}); !slices.Contains(misfits, misfit) {
				misfits = append(misfits, misfit)
			}
		}
	}
	return misfits
}

// respell rewrites the cuts in a sample, which has the preferred spelling of each, as the dialect has them.
func (d *Dialect) respell(sample string) string {
	member := func(c Cut) string { return fmt.Sprintf("%q:%t", c.Member, c.Value) }
	parameter := func(c Cut) string { return fmt.Sprintf(`%q:["%t"]`, c.Member, c.Value) }
	kept := func(c Cut) Cut { return Cut{c.Member, !c.Value} }
	return strings.NewReplacer(
		member(buildCuts[0]), member(d.Cut),
		parameter(buildCuts[0]), parameter(d.Cut),
		member(rootCuts[0]), member(d.RootCut),
		member(kept(rootCuts[0])), member(kept(d.RootCut)),
	).Replace(sample)
}
