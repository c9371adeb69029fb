//dfogen:flow analysis

package recipe

import (
	"encoding/json"
	"slices"

	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// From starts a recipe. A spec stands for its newest version, without party totals.
// A ref or a dataset stands for the exact version that it names, and may be the
// result of another recipe. The server refuses one with several members, with
// the code several_members: start from dfo.Ref{Members: ref.Members[i : i+1]}.
func From[S dfo.Spec | dfo.Ref | *dfo.Dataset](start S, options ...Option) Recipe {
	root := root{arguments: argumentsOf("From"), rendering: object{}}
	for _, option := range options {
		option(&root)
	}
	switch start := any(start).(type) {
	case dfo.Spec:
		root.readDataset(start.SpecID, !root.partyTotals)
	case dfo.Ref:
		root.readRef(start, len(options) > 0)
	case *dfo.Dataset:
		if start == nil {
			return Recipe{err: invalid("From got a nil dataset")}
		}
		root.require(start.NoRef == nil, "needs a dataset that has a ref: %v", start.NoRef)
		root.readRef(start.Ref, len(options) > 0)
	}
	if root.err != nil {
		return Recipe{err: root.err}
	}
	return Recipe{top: root.values, nodes: 1, runnable: root.derived}
}

// root is the start of a recipe while it is being built.
type root struct {
	*arguments
	rendering   object
	partyTotals bool
	derived     bool
}

func (r *root) readDataset(specID string, withoutPartyTotals bool) {
	r.rendering[dialect.RootCutMember] = withoutPartyTotals == dialect.RootCutValue
	r.values["spec_id"], r.values["rendering"] = r.texts("the spec id", specID)[0], r.rendering
}

func (r *root) readRef(ref dfo.Ref, hasOptions bool) {
	r.require(len(ref.Members) > 0, "got a ref or dataset with no member")
	if len(ref.Members) != 1 {
		whole, err := json.Marshal(ref)
		r.require(err == nil, "got a ref that is not valid: %v", err)
		r.require(!hasOptions, "takes no options for a ref with several members")
		r.values["ref"] = json.RawMessage(whole)
		return
	}
	m := ref.Members[0]
	r.values["content_version"] = r.texts("the content version", m.ContentVersion)[0]
	if r.derived = m.Spec.Recipe != (dfo.Recipe{}); r.derived {
		r.require(!hasOptions, "takes no options for the result of another recipe")
		r.values["spec_id"] = r.texts("the spec id", m.Spec.SpecID)[0]
		return
	}
	cut := m.Artifact.Rendering.WithoutPartyTotals
	r.require(!cut || !r.partyTotals, "cannot add party totals to a version that was fetched without them; start from its spec")
	r.readDataset(m.Spec.SpecID, cut)
}

// Option changes how [From] reads a dataset.
type Option func(*root)

// PartyTotals keeps the rows of group totals, such as all donors together. A sum over them counts amounts twice.
func PartyTotals() Option { return func(r *root) { r.partyTotals = true } }

// Columns sets the extra columns that the server adds to the dataset before the
// first step. With no name it adds none. By default it adds those that the roles need.
func Columns(names ...string) Option {
	names = slices.Clone(names)
	return func(r *root) { r.rendering["columns"] = r.texts("Columns", names...) }
}

// Grouping is the argument of [GroupBy].
type Grouping struct {
	By     []string            // The columns to keep, by the server's names, such as "financingProvider".
	Levels map[string]int      // For a breakdown in By, the depth of its hierarchy to sum up to. Zero is the top.
	Codes  map[string][]string // For a breakdown in By, the only codes to keep.
}

// GroupBy sums the dataset over every column but those of g.By before the first step.
func GroupBy(g Grouping) Option {
	return func(r *root) {
		r.require(len(g.By) > 0, "needs a column in GroupBy")
		groupby, levels, codes := object{"by": r.texts("GroupBy", g.By...), "op": "sum"}, object{}, object{}
		for breakdown, depth := range g.Levels {
			r.require(slices.Contains(g.By, breakdown) && depth >= 0, "needs each key of Levels to be in By, with a depth of 0 or more")
			levels[breakdown], groupby["levels"] = depth, levels
		}
		for breakdown, kept := range g.Codes {
			r.require(slices.Contains(g.By, breakdown) && len(kept) > 0, "needs each key of Codes to be in By, with one code or more")
			codes[breakdown], groupby["codes"] = r.texts("Codes", kept...), codes
		}
		r.rendering["groupby"] = groupby
	}
}
