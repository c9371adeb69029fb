package vectors

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/runtime/codec/bom"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
)

// formatInvalid is the reason for which a stored value is refused when no rule has a reason of its own.
const formatInvalid = "format_invalid"

// example returns the check of the examples in one of a contract's folders.
func example(dir string, contract fs.FS) check {
	return func(_ context.Context, v *vector) (object, error) {
		var refusal, err error
		switch dir {
		case "refs":
			v.ignore("scenario") // which only upstream's own validation reads
			refusal, err = readRef(input[json.RawMessage](v, "ref"))
		case "saved-files":
			refusal, err = readSavedFile(input[map[string]string](v, "metadata"))
		default:
			refusal, err = readProvenance(input[json.RawMessage](v, "provenance"), contract)
		}
		var expected struct{ By, Reason string }
		rejected := v.take("error", &expected)
		reason := cmp.Or(expected.Reason, formatInvalid)
		switch {
		case err != nil:
			return nil, err
		case rejected && expected.By != "schema" && expected.By != "rule":
			return nil, fmt.Errorf("an error by %q is not known", expected.By)
		case rejected && refusal == nil:
			return nil, fmt.Errorf("the client accepts it, and must refuse it with %s", reason)
		case rejected && reasonOf(refusal) != reason:
			return nil, fmt.Errorf("the client must refuse it with %s, and gives %s: %w", reason, reasonOf(refusal), refusal)
		case rejected:
			return object{"format_version": 1}, nil
		case refusal != nil:
			return nil, fmt.Errorf("the client refuses it: %w", refusal)
		}
		return object{"format_version": 1, "expect": "accept"}, nil
	}
}

// reasonOf reads the fault behind an error, because a contract from before these reasons were codes gives them all one code.
func reasonOf(err error) string {
	if fault, ok := errors.AsType[*shape.Fault](err); ok {
		return cmp.Or(fault.Rule, formatInvalid)
	}
	return codeOf(err)
}

// Each of the functions below reads an example. It returns the client's refusal
// of it, or else an error if the client does not give back what it read.

func readRef(text json.RawMessage) (refusal, err error) {
	ref, refusal := dfo.ParseRef(text)
	if refusal != nil {
		return refusal, nil
	}
	return nil, jsontree.Compare("the ref that it writes back", oneCut(text), ref)
}

func readSavedFile(metadata map[string]string) (refusal, err error) {
	data, refusal := dfo.ParseMetadata(metadata)
	if refusal != nil {
		return refusal, nil
	}
	totals := json.RawMessage(cmp.Or(metadata["dfo.party_totals_left_out"], "[]"))
	if err := jsontree.Compare("its report of party totals", totals, append([]dfo.LeftOutTotals{}, data.PartyTotalsLeftOut...)); err != nil {
		return nil, err
	}
	written, err := data.Metadata()
	if err != nil {
		return nil, err
	}
	if _, err := dfo.ParseMetadata(written); err != nil {
		return nil, fmt.Errorf("the client refuses what it writes back: %w", err)
	}
	return nil, jsontree.Compare("the sentence that it writes back", metadata["dfo.sentence"], written["dfo.sentence"])
}

func readProvenance(text json.RawMessage, contract fs.FS) (refusal, err error) {
	record, refusal := dfo.ParseProvenance(text)
	if refusal != nil {
		return refusal, nil
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(folderLoader{contract})
	format, err := compiler.Compile("https://contract.invalid/provenance.schema.json")
	if err != nil {
		return nil, fmt.Errorf("the format's schema, which says what must be written back, cannot be read: %w", err)
	}
	want := oneCut(text)
	dropUnnamed(want, jsontree.Of(record), []*jsonschema.Schema{format})
	return nil, jsontree.Compare("the record that it writes back", want, record)
}

// oneCut returns the tree of an example in which each rendering spells the party-totals cut as a client writes it.
func oneCut(text json.RawMessage) any {
	tree := jsontree.Of(text)
	jsontree.EachObject(tree, func(holder object) {
		if rendering, _ := holder["rendering"].(object); rendering["party_totals"] == false {
			delete(rendering, "party_totals")
			rendering["without_party_totals"] = true
		}
	})
	return tree
}

// dropUnnamed removes from an example each key that its schemas do not name and that the client did not write back.
func dropUnnamed(example, written any, schemas []*jsonschema.Schema) {
	var ofItems []*jsonschema.Schema
	ofMembers := map[string][]*jsonschema.Schema{}
	for i := 0; i < len(schemas); i++ { // which grow by the schemas that they are made of
		s := schemas[i]
		if s == nil || slices.Contains(schemas[:i], s) {
			continue
		}
		schemas = slices.Concat(schemas, s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Ref, s.Then, s.Else})
		ofItems = append(ofItems, s.Items2020)
		for name, member := range s.Properties {
			ofMembers[name] = append(ofMembers[name], member)
		}
	}
	switch example := example.(type) {
	case object:
		written, _ := written.(object)
		for name, member := range example {
			if _, kept := written[name]; ofMembers[name] == nil && !kept {
				delete(example, name)
			}
			dropUnnamed(member, written[name], ofMembers[name])
		}
	case []any:
		written, _ := written.([]any)
		for i := range min(len(example), len(written)) {
			dropUnnamed(example[i], written[i], ofItems)
		}
	}
}

// folderLoader reads each schema from a contract folder, whatever host its id names.
type folderLoader struct{ contract fs.FS }

// Load implements jsonschema.URLLoader.
func (l folderLoader) Load(url string) (any, error) {
	text, err := fs.ReadFile(l.contract, path.Base(url))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(bom.Trim(text)))
}
