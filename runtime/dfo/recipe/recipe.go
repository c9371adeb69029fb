//dfogen:flow analysis

// Package recipe describes a calculation for the server to run on datasets, such
// as a sum by donor or a ranking of recipients.
//
// A [Recipe] starts with [From], and each of its nine verbs returns a longer one.
// Building a recipe sends nothing: give it to dfo.Client.FetchRecipe for the result.
// A bad argument does not interrupt the chain. The recipe keeps the first error,
// whose code is invalid_argument, and [Recipe.Tree] and the fetch return it.
//
// A verb names a column by a role key ("origin", "destination" or "place"), by a
// breakdown such as "crsPurpose", or as "time_period", "stat_var" or "value".
package recipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// Recipe is a tree of steps over datasets. It never changes, so it can be shared
// and extended in several ways. The zero Recipe is not valid.
type Recipe struct {
	top      object // as the request spells it
	nodes    int
	runnable bool // the top is a step or an earlier result, not a bare dataset
	err      error
}

// maxNodes is far above what a server runs. It stops a recipe that doubles itself at each step from filling the memory.
const maxNodes = 4096

// object is a JSON object. It holds no slice or map that a caller can still change.
type object = map[string]any

// Tree returns the recipe as the server takes it, or the first error in building it.
// A recipe needs a step, unless it starts from the result of another.
func (r Recipe) Tree() (json.RawMessage, error) {
	tree, err := r.marshal()
	if err == nil && !r.runnable {
		return nil, invalid("the recipe has no step; add one, such as Aggregate, or fetch the dataset itself")
	}
	return tree, err
}

// SpecIDs returns the ids of the specs that the recipe reads, so that dfo.Client.StoredVersions can check it.
func (r Recipe) SpecIDs() ([]string, error) {
	tree, err := r.marshal()
	if err != nil {
		return nil, err
	}
	return dfo.Tree(tree).SpecIDs()
}

// String returns the recipe's JSON, or its error.
func (r Recipe) String() string {
	tree, err := r.marshal()
	if err != nil {
		return err.Error()
	}
	return string(tree)
}

func (r Recipe) marshal() (json.RawMessage, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	return json.Marshal(r.top)
}

func (r Recipe) check() error {
	if r.top == nil && r.err == nil {
		return invalid("the recipe is empty; start it with recipe.From")
	}
	return r.err
}

func invalid(format string, args ...any) error {
	return dfo.NewError(codes.InvalidArgument, fmt.Sprintf(format, args...), nil)
}

// arguments collects the arguments of one call, and the first problem with them.
type arguments struct {
	call   string // the function that the caller used
	values object
	err    error
}

func argumentsOf(call string) *arguments { return &arguments{call: call, values: object{}} }

// require notes a problem unless ok is true. The message follows the name of the call.
func (a *arguments) require(ok bool, format string, args ...any) {
	if !ok && a.err == nil {
		a.err = invalid(a.call+" "+format, args...)
	}
}

// texts returns a copy of names or values, none of which may be blank.
func (a *arguments) texts(what string, texts ...string) []string {
	for _, text := range texts {
		a.require(strings.TrimSpace(text) != "" && utf8.ValidString(text), "got %q in %s, which takes UTF-8 text that is not blank", text, what)
	}
	return append([]string{}, texts...)
}

// flag sets an argument that is sent only when it is true.
func (a *arguments) flag(name string, value bool) {
	if value {
		a.values[name] = true
	}
}

// step returns r with one more step. other is nil for a verb with a single input.
func (r Recipe) step(verb wire.Verb, a *arguments, other *Recipe) Recipe {
	inputs, nodes, err := object{"data": r.top}, r.nodes+1, r.check()
	if other != nil {
		inputs["other"], nodes, err = other.top, nodes+other.nodes, cmp.Or(err, other.check())
	}
	a.require(nodes <= maxNodes, "makes the recipe larger than %d steps and datasets", maxNodes)
	if err = cmp.Or(err, a.err); err != nil {
		return Recipe{err: err}
	}
	return Recipe{top: object{"verb": verb, "arguments": a.values, "inputs": inputs}, nodes: nodes, runnable: true}
}
