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
	err := got.compare(expect)
	if err != nil && failure != nil {
		return fmt.Errorf("%w\nthe client's error: %w", err, failure)
	}
	return err
}

func (c *call) perform(ctx context.Context, step scenario.Step) (outcome, error) {
	var spec dfo.Spec
	if step.Spec != nil {
		if err := json.Unmarshal(step.Spec, &spec); err != nil {
			return outcome{}, err
		}
	}
	switch step.Op {
	case "search":
		return c.holdAnswer(c.client.Search(ctx, step.Question))
	case "choose":
		return c.holdAnswer(c.choose(ctx, step))
	case "mint":
		return c.holdOperation(c.client.Mint(ctx, spec, fetchOptions(step)...))
	case "operation":
		return c.holdOperation(c.client.Operation(ctx, step.OperationID, fetchOptions(step)...))
	case "newest_version":
		newest, err := c.client.NewestVersion(ctx, spec.SpecID)
		return outcome{"newest_version", object{"content_version": orNull(newest)}}, err
	}
	data, err := c.fetch(ctx, step, spec)
	if err != nil {
		return outcome{}, err
	}
	got, err := datasetOutcome(ctx, data)
	if err == nil && fetchesAnswer(step) {
		got.members["search_warning"] = c.observer.searchWarnings > 0
	}
	return got, err
}

var (
	errNoAnswer    = errors.New("no earlier step gave an answer")
	errNoOperation = errors.New("no earlier step gave an operation")
)

func (c *call) choose(ctx context.Context, step scenario.Step) (*dfo.Answer, error) {
	switch {
	case c.answer == nil:
		return nil, errNoAnswer
	case step.Part == nil:
		return c.answer.Choose(ctx, selector(step.Option))
	}
	return c.answer.Choose(ctx, selector(step.Option), dfo.InPart(selector(step.Part)))
}

// fetch performs the steps that give a dataset.
func (c *call) fetch(ctx context.Context, step scenario.Step, spec dfo.Spec) (*dfo.Dataset, error) {
	switch {
	case fetchesAnswer(step):
		if c.answer == nil {
			return nil, errNoAnswer
		}
		return c.answer.Fetch(ctx, fetchOptions(step)...)
	case step.Spec != nil:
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
