package replay

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// The functions here read a step that the record schema has passed.

func fetchesAnswer(step scenario.Step) bool {
	return step.Op == "fetch" && step.Spec == nil && step.Ref == nil
}

func specOf(text json.RawMessage) (spec dfo.Spec, err error) {
	err = json.Unmarshal(text, &spec)
	return spec, err
}

func selector(indexOrText any) dfo.Selector {
	if text, ok := indexOrText.(string); ok {
		return dfo.ByLabel(text)
	}
	return dfo.ByIndex(integer(indexOrText))
}

func fetchOptions(step scenario.Step) []dfo.FetchOption {
	var options []dfo.FetchOption
	add := func(wanted bool, option dfo.FetchOption) {
		if wanted {
			options = append(options, option)
		}
	}
	add(step.Layout == "frame", dfo.Frame())
	add(step.Partial, dfo.Partial())
	add(step.Strict, dfo.Strict())
	add(step.PartyTotals, dfo.PartyTotals())
	add(step.Window == "all", dfo.AllYears())
	add(step.Window == "latest", dfo.LatestYear())
	if years, ok := step.Window.([]any); ok {
		options = append(options, dfo.Years(integer(years[0]), integer(years[1])))
	}
	for _, role := range slices.Sorted(maps.Keys(step.Entities)) {
		refs := step.Entities[role]
		add(refs == nil, dfo.Unbind(role))
		add(refs != nil, dfo.Entities(role, refs...))
	}
	for _, axis := range slices.Sorted(maps.Keys(step.Facets)) {
		options = append(options, dfo.Facet(axis, step.Facets[axis]))
	}
	return options
}

func integer(number any) int { return int(number.(float64)) }
