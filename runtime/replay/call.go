package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// call takes a client through the steps of one record.
type call struct {
	client   *dfo.Client
	observer *observer
	format   format

	// What later steps act on. A step that fails leaves them as they were.
	answer    *dfo.Answer
	operation *dfo.Operation
}

// check performs a step and compares its outcome with the expected one.
func (c *call) check(ctx context.Context, step scenario.Step, expect json.RawMessage) error {
	c.observer.events = events{}
	got, failure := c.perform(ctx, step)
	if failure != nil {
		e, ok := errors.AsType[*dfo.Error](failure)
		if !ok {
			return failure
		}
		got = errorOutcome(e)
	}
	if err := c.observer.addTo(got); err != nil {
		return err
	}
	err := got.compare(expect, c.format)
	if err != nil && failure != nil {
		return fmt.Errorf("%w\nthe client's error: %w", err, failure)
	}
	return err
}

// optionalSteps holds what performs the step of each optional flow. The flow's
// file fills in its entry, so the entry is nil in an SDK without that flow.
var optionalSteps = map[string]func(*call, context.Context, scenario.Step) (outcome, error){"analysis": nil, "stored_versions": nil}

// recipeOf gives a step's tree as a recipe. It is nil in an SDK without analysis.
var recipeOf func(tree json.RawMessage) any

// perform makes the client's call for a step that the record schema has passed.
func (c *call) perform(ctx context.Context, step scenario.Step) (outcome, error) {
	var spec dfo.Spec
	if step.Spec != nil {
		if err := json.Unmarshal(step.Spec, &spec); err != nil {
			return outcome{}, err
		}
	}
	options := fetchOptions(step)
	switch step.Op {
	case "search":
		return c.holdAnswer(c.client.Search(ctx, step.Question))
	case "choose":
		return c.holdAnswer(c.choose(ctx, step))
	case "mint":
		return c.holdOperation(c.client.Mint(ctx, spec, options...))
	case "operation":
		return c.holdOperation(c.client.Operation(ctx, step.OperationID, options...))
	case "newest_version":
		newest, err := c.client.NewestVersion(ctx, spec.SpecID)
		return outcome{"newest_version", object{"content_version": jsontree.OrNull(newest)}}, err
	case "fetch", "result":
		data, err := c.fetch(ctx, step, spec, options)
		if err != nil {
			return outcome{}, err
		}
		got, err := datasetOutcome(ctx, data)
		if err == nil && step.Op == "fetch" && step.Spec == nil && step.Ref == nil {
			got.members["search_warning"] = c.observer.searchWarnings > 0
		}
		return got, err
	}
	return optionalSteps[step.Op](c, ctx, step)
}

var errNoAnswer = errors.New("no earlier step gave an answer")

func (c *call) choose(ctx context.Context, step scenario.Step) (*dfo.Answer, error) {
	switch {
	case c.answer == nil:
		return nil, errNoAnswer
	case step.Part == nil:
		return c.answer.Choose(ctx, selector(step.Option))
	}
	return c.answer.Choose(ctx, selector(step.Option), dfo.InPart(selector(step.Part)))
}

// fetch gets the dataset of a step's spec or ref, or else that of the last operation or answer.
func (c *call) fetch(ctx context.Context, step scenario.Step, spec dfo.Spec, options []dfo.FetchOption) (*dfo.Dataset, error) {
	switch {
	case step.Spec != nil:
		return c.client.FetchSpec(ctx, spec, options...)
	case step.Ref != nil:
		ref, err := dfo.ParseRef(step.Ref)
		if err != nil {
			return nil, err
		}
		return c.client.FetchRef(ctx, ref)
	case step.Op == "result" && c.operation == nil:
		return nil, errors.New("no earlier step gave an operation")
	case step.Op == "result":
		return c.operation.Result(ctx)
	case c.answer == nil:
		return nil, errNoAnswer
	}
	return c.answer.Fetch(ctx, options...)
}

func (c *call) holdAnswer(answer *dfo.Answer, err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	c.answer = answer
	return answerOutcome(answer), nil
}

func (c *call) holdOperation(operation *dfo.Operation, err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	c.operation = operation
	return outcome{"operation", object{"operation_id": operation.ID, "status": operation.Status}}, nil
}

func selector(indexOrText any) dfo.Selector {
	if text, ok := indexOrText.(string); ok {
		return dfo.ByLabel(text)
	}
	return dfo.ByIndex(integer(indexOrText))
}

func fetchOptions(step scenario.Step) (options []dfo.FetchOption) {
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
