package dfo

import (
	"context"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
)

// Operation is a build that the server runs in the background. It goes on
// whether or not anyone waits for it.
type Operation struct {
	ID       string // resumes it through [Client.Operation]; empty if the server built it at once
	Status   string // when it was read: "pending", "running", "done" or "failed"
	Warnings []Warning

	client    *Client
	build     buildState
	spec      Spec // zero for a resumed operation
	rendering Rendering
}

// Mint starts the build of a spec, or joins one under way, and does not wait for it.
func (c *Client) Mint(ctx context.Context, spec Spec, options ...FetchOption) (*Operation, error) {
	f, err := c.newFetch(mint, options)
	if err != nil {
		return nil, err
	}
	b, err := newBuild(spec, nil, f.rendering)
	if err != nil {
		return nil, err
	}
	if err := f.post(ctx, b); err != nil {
		return nil, err
	}
	return f.operation(b, spec), nil
}

// Operation resumes a build by its id. Give it [Frame] if the build had that layout.
func (c *Client) Operation(ctx context.Context, id string, options ...FetchOption) (*Operation, error) {
	f, err := c.newFetch(resume, options)
	if err != nil {
		return nil, err
	}
	if !plainID.MatchString(id) {
		return nil, errorf(codes.InvalidArgument, "%q is not an operation's id; give the ID of an Operation", oneLine(id, maxQuoted))
	}
	b := new(buildState)
	if err := f.sender().poll(ctx, b, id); err != nil {
		return nil, err
	}
	return f.operation(b, Spec{}), nil
}

func (f *fetch) operation(b *buildState, spec Spec) *Operation {
	op := &Operation{Status: string(wire.OperationEnvelopeStatusDone), Warnings: f.warnings, client: f.Client, build: *b, spec: spec, rendering: f.rendering}
	if b.resource != nil {
		op.ID, op.Status = b.id(), string(b.resource.Operation.Status)
	}
	return op
}

// Result waits for the build and downloads it. It waits at most 30 minutes
// unless ctx has a deadline, and can be called again after a timeout.
func (op *Operation) Result(ctx context.Context, options ...FetchOption) (*Dataset, error) {
	if op == nil || op.client == nil {
		return nil, errorf(codes.InvalidArgument, "this Operation has no client; get one from Mint or Operation")
	}
	f, err := op.client.newFetch(operationResult, options)
	if err != nil {
		return nil, err
	}
	return f.gather(ctx, 1, func(ctx context.Context, f *fetch, _ int) (*fetched, error) {
		m, err := op.await(ctx, f)
		if err != nil {
			return nil, err
		}
		rendering := op.rendering
		if i := m.artifactIn(rendering); i >= 0 && op.build.request == nil {
			rendering.WithoutPartyTotals = string(m.Artifacts[i].Rendering["without_party_totals"]) == "true"
		}
		return f.finish(ctx, wanted{spec: op.spec}, m, rendering)
	})
}

func (op *Operation) await(ctx context.Context, f *fetch) (*manifest, error) {
	bounded, cancel := withDefaultDeadline(ctx, f.timeouts.Result)
	defer cancel()
	var limit time.Duration
	if bounded != ctx { // a replaced clock does not move a context
		limit = f.timeouts.Result
	}
	b := op.build
	return f.await(bounded, &b, limit)
}
