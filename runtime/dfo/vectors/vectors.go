// Package vectors takes the client through what a contract holds for it besides
// scenarios: the vectors of its rules, and the examples of its stored formats.
// It is a part of replay, and stands here because the rules' code is internal to dfo.
//
// Nothing is passed over. A rule that this package does not know fails, and so
// does a vector or an example with a member that it does not know.
package vectors

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/runtime/internal/jsontree"
	"github.com/dfogen/dfogen/runtime/scenario"
)

type object = map[string]any

// check runs the client on the inputs that it takes from a vector, and returns
// the members that the vector must then have left: its expectations.
type check func(ctx context.Context, v *vector) (object, error)

// rule is a rule that the client applies.
type rule struct {
	check check
	// constants lists the members of the rule's file that the generator turns into Go.
	constants []string
}

var clientRules = map[string]rule{
	"base-url":            {check: baseURL},
	"cache-dir":           {check: cacheDir},
	"cache-layout":        {check: cacheLayout},
	"client-identity":     {clientIdentity, []string{"header", "pattern"}},
	"credentials-file":    {check: credentialsFile},
	"credentials-path":    {check: credentialsPath},
	"file-selector":       {fileSelector, []string{"query_keys"}},
	"key-format":          {check: keyFormat},
	"key-lookup":          {check: keyLookup},
	"output-comparison":   {check: outputComparison},
	"reading-order":       {readingOrder, []string{"reading_columns"}},
	"role-keys":           {roleKeys, []string{"keys", "flow_keys", "columns"}},
	"series-left-out":     {check: seriesLeftOut},
	"timeout-and-retries": {check: timeoutAndRetries},
}

// serverRules lists the rules whose results a client only reads.
var serverRules = []string{"operation-outputs", "output-digest", "publication", "rolling-composition"}

// Run gives a result for each vector and each example in a contract folder. A
// pinned contract has neither, and gives none.
func Run(ctx context.Context, contract fs.FS) (results []scenario.Result) {
	for _, dir := range []string{"rules", "refs", "saved-files", "provenance"} {
		sub, _ := fs.Sub(contract, dir) // which fails only for an invalid name
		folder, err := scenario.Open(sub)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, scenario.ErrNotFound) {
			continue
		} else if err != nil {
			results = append(results, result(dir, err))
			continue
		}
		names, _ := folder.Select() // which fails only for a name that it is given
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, ".schema") }) {
			file := newVector(folder.Read(name))
			if dir == "rules" {
				results = append(results, runRule(ctx, name, file)...)
			} else {
				results = append(results, result(dir+"/"+name, file.run(ctx, example(dir, contract))))
			}
		}
	}
	return results
}

func runRule(ctx context.Context, name string, file *vector) (results []scenario.Result) {
	var vectors []json.RawMessage
	path := "rules/" + name
	r, known := clientRules[name]
	switch {
	case !file.take("vectors", &vectors) && file.err == nil:
		return nil
	case slices.Contains(serverRules, name):
		return []scenario.Result{result(path, skipError("only the server applies this rule"))}
	case !known:
		return []scenario.Result{result(path, errors.New("this dfogen does not know the rule, so it cannot tell whether the client keeps it"))}
	case len(vectors) == 0:
		file.err = cmp.Or(file.err, errors.New("it has no vector"))
	}
	file.ignore(append(r.constants, "$schema")...)
	if err := file.expects(object{"format_version": 1, "rule": name}); err != nil {
		results = append(results, result(path, err))
	}
	for i, text := range vectors {
		v, label := newVector(text, nil), fmt.Sprint(i)
		v.take("name", &label)
		results = append(results, result(path+"/"+label, v.run(ctx, r.check)))
	}
	return results
}

// skipError says why a rule or a vector does not apply to this client.
type skipError string

func (e skipError) Error() string { return string(e) }

func result(name string, err error) scenario.Result {
	r := scenario.Result{Name: name}
	if skip, ok := errors.AsType[skipError](err); ok {
		r.Skipped = string(skip)
	} else if err != nil {
		r.Failure = err.Error()
	}
	return r
}

// vector is a JSON object of inputs and expectations.
type vector struct {
	members map[string]json.RawMessage
	err     error  // the first input that could not be read
	temp    string // an empty folder of its own, while it runs
}

// newVector reads a JSON object, unless err says that its text could not be read.
func newVector(text []byte, err error) *vector {
	v := new(vector)
	v.err = cmp.Or(err, json.Unmarshal(text, &v.members))
	return v
}

// take moves an input out of the vector, and reports whether the vector had it.
func (v *vector) take(name string, into any) bool {
	text, found := v.members[name]
	if found {
		delete(v.members, name)
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(into); err != nil {
			v.err = cmp.Or(v.err, fmt.Errorf("its %s cannot be read: %w", name, err))
		}
	}
	return found
}

// input is [vector.take] for an input whose absence means its zero value.
func input[T any](v *vector, name string) (value T) {
	v.take(name, &value)
	return value
}

func (v *vector) has(name string) bool { return v.members[name] != nil }

func (v *vector) ignore(names ...string) {
	maps.DeleteFunc(v.members, func(name string, _ json.RawMessage) bool { return slices.Contains(names, name) })
}

// run compares what a check gives with the expectations. A check that gives a
// [skipError] with its members is skipped only if they are the expected ones.
func (v *vector) run(ctx context.Context, c check) (err error) {
	if v.temp, err = os.MkdirTemp("", "dfogen-vector-"); err != nil {
		return err
	}
	defer os.RemoveAll(v.temp)
	defer func() {
		if cause := recover(); cause != nil {
			err = cmp.Or(v.err, fmt.Errorf("panic: %v", cause))
		}
	}()
	got, err := c(ctx, v)
	if got == nil {
		return cmp.Or(v.err, err)
	}
	return cmp.Or(v.expects(got), err)
}

// expects reports an input that could not be read, or else how got differs from the members that are left.
func (v *vector) expects(got object) error {
	v.ignore("name", "description")
	return cmp.Or(v.err, jsontree.Compare("the client", v.members, got))
}
