package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dfogen/dfogen/runtime/dfo"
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

func newCall(options ...dfo.Option) (*call, error) {
	o := newObserver()
	client, err := dfo.New(append(options,
		dfo.WithEnv(func(string) string { return "" }),
		dfo.WithFreshWarnings(),
		dfo.WithClock(o),
		dfo.WithHooks(o.hooks()),
		dfo.WithWarningHandler(o.warn),
	)...)
	return &call{client: client, observer: o}, err
}

// check performs a step and compares its outcome with the expected one.
func (c *call) check(ctx context.Context, step scenario.Step, expect json.RawMessage) error {
	c.observer.events = events{}
	got, failure := steps[step.Op](c, ctx, step)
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

// steps holds what performs each kind of step. The file of an optional flow adds its own.
var steps = map[string]func(*call, context.Context, scenario.Step) (outcome, error){
	"search":         (*call).search,
	"choose":         (*call).choose,
	"fetch":          (*call).fetch,
	"result":         (*call).fetch,
	"mint":           (*call).mint,
	"operation":      (*call).resume,
	"newest_version": (*call).newestVersion,
}

// recipeOf gives a step's tree as a recipe. It is nil in an SDK without analysis.
var recipeOf func(tree json.RawMessage) any

var (
	errNoAnswer    = errors.New("no earlier step gave an answer")
	errNoOperation = errors.New("no earlier step gave an operation")
)

func (c *call) search(ctx context.Context, step scenario.Step) (outcome, error) {
	return c.holdAnswer(c.client.Search(ctx, step.Question))
}

func (c *call) choose(ctx context.Context, step scenario.Step) (outcome, error) {
	switch {
	case c.answer == nil:
		return outcome{}, errNoAnswer
	case step.Part == nil:
		return c.holdAnswer(c.answer.Choose(ctx, selector(step.Option)))
	}
	return c.holdAnswer(c.answer.Choose(ctx, selector(step.Option), dfo.InPart(selector(step.Part))))
}

func (c *call) mint(ctx context.Context, step scenario.Step) (outcome, error) {
	spec, err := specOf(step.Spec)
	if err != nil {
		return outcome{}, err
	}
	return c.holdOperation(c.client.Mint(ctx, spec, fetchOptions(step)...))
}

func (c *call) resume(ctx context.Context, step scenario.Step) (outcome, error) {
	return c.holdOperation(c.client.Operation(ctx, step.OperationID, fetchOptions(step)...))
}

func (c *call) newestVersion(ctx context.Context, step scenario.Step) (outcome, error) {
	spec, err := specOf(step.Spec)
	if err != nil {
		return outcome{}, err
	}
	newest, err := c.client.NewestVersion(ctx, spec.SpecID)
	return outcome{"newest_version", object{"content_version": orNull(newest)}}, err
}

// fetch performs the steps that give a dataset.
func (c *call) fetch(ctx context.Context, step scenario.Step) (outcome, error) {
	data, err := c.dataset(ctx, step)
	if err != nil {
		return outcome{}, err
	}
	got, err := datasetOutcome(ctx, data)
	if err == nil && fetchesAnswer(step) {
		got.members["search_warning"] = c.observer.searchWarnings > 0
	}
	return got, err
}

func (c *call) dataset(ctx context.Context, step scenario.Step) (*dfo.Dataset, error) {
	switch {
	case fetchesAnswer(step):
		if c.answer == nil {
			return nil, errNoAnswer
		}
		return c.answer.Fetch(ctx, fetchOptions(step)...)
	case step.Spec != nil:
		spec, err := specOf(step.Spec)
		if err != nil {
			return nil, err
		}
		return c.client.FetchSpec(ctx, spec, fetchOptions(step)...)
	case step.Ref != nil:
		ref, err := dfo.ParseRef(step.Ref)
		if err != nil {
			return nil, err
		}
		return c.client.FetchRef(ctx, ref)
	case c.operation == nil:
		return nil, errNoOperation
	}
	return c.operation.Result(ctx)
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
