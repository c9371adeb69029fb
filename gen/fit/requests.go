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
	note := func(flow, reason string) {
		if misfit := (Misfit{Flow: flow, Reason: reason}); !slices.Contains(misfits, misfit) {
			misfits = append(misfits, misfit)
		}
	}
	spelling := r.Dialect.spelling()
	for _, row := range rows(requestList) {
		flow, id, route, sample := row[0], row[1], row[2], row[3]
		switch op, reason := follow(m, id, route); {
		case !r.keeps(flow):
		case op != nil:
			request := openapi.Request{OpenQuery: id == headOperation}
			if err := json.Unmarshal([]byte(spelling.Replace(sample)), &request); err != nil {
				panic(err) // the list is generated, and every test of this package reads it
			}
			for _, reason := range document.Operation(op.Source.Method, op.Source.Path).Check(request) {
				note(flow, fmt.Sprintf("%s %s: %s", op.Source.Method, op.Source.Path, reason))
			}
		case !slices.Contains(derivedOperations, id): // the dialect has those routes, described or not
			note(flow, reason)
		}
	}
	return misfits
}

// spelling rewrites the cuts in a sample, which has the preferred spelling of each, as the dialect has them.
func (d *Dialect) spelling() *strings.Replacer {
	member := func(c Cut) string { return fmt.Sprintf("%q:%t", c.Member, c.Value) }
	parameter := func(c Cut) string { return fmt.Sprintf(`%q:["%t"]`, c.Member, c.Value) }
	kept := func(c Cut) Cut { return Cut{c.Member, !c.Value} }
	return strings.NewReplacer(
		member(partyTotals), member(d.Cut),
		parameter(partyTotals), parameter(d.Cut),
		member(withoutPartyTotals), member(d.RootCut),
		member(kept(withoutPartyTotals)), member(kept(d.RootCut)),
	)
}
