//dfogen:flow analysis

package replay

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
	"github.com/dfogen/dfogen/runtime/scenario"
)

func init() {
	optionalSteps["analysis"] = (*call).analyze
	recipeOf = func(tree json.RawMessage) any { return dfo.Tree(tree) }
}

func (c *call) analyze(ctx context.Context, step scenario.Step) (outcome, error) {
	var options []dfo.FetchOption
	switch step.Latest {
	case true:
		options = append(options, dfo.Newest())
	case "stored":
		options = append(options, dfo.Stored())
	}
	if step.Include != nil {
		options = append(options, dfo.Include(step.Include...))
	}
	a, err := c.client.Analyze(ctx, dfo.Tree(step.Tree), options...)
	if err != nil {
		return outcome{}, err
	}
	members := object{
		"spec_id":          a.Ref.Members[0].Spec.SpecID,
		"content_version":  a.Ref.Members[0].ContentVersion,
		"rows":             a.Rows,
		"stat_vars_summed": append([]dfo.SummedStatVars{}, a.StatVarsSummed...),
		"derived_roots":    json.RawMessage("[]"),
	}
	if a.DerivedRoots != nil {
		members["derived_roots"] = a.DerivedRoots
	}
	if step.Latest == "stored" {
		members["freshness"] = jsontree.OrNull(a.Freshness)
	}
	if slices.Contains(step.Include, "manifest") {
		members["left_out_series"] = nil
		if a.LeftOut != nil {
			members["left_out_series"] = len(a.LeftOut.Series)
		}
	}
	if waits := c.observer.pendingWaits; waits != nil {
		members["pending_waits"] = waits
	}
	return outcome{"analysis", members}, nil
}
