package dfo

import (
	"context"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

// buildState is the last that the server said of a build. One that answered at once has only its manifest.
type buildState struct {
	request  *wire.MintRequest // nil for a resumed operation
	specID   string
	manifest *manifest
	resource *wire.OperationResource
	resp     *rest.Response // that carried the resource
}

// build posts a build and waits for its manifest.
func (f *fetch) build(ctx context.Context, spec Spec, scope *wire.ScopeInput, rendering Rendering) (*manifest, error) {
	b, err := newBuild(spec, scope, rendering)
	if err != nil {
		return nil, err
	}
	if err := f.post(ctx, b); err != nil {
		return nil, err
	}
	return f.await(ctx, b, 0)
}

func newBuild(spec Spec, scope *wire.ScopeInput, r Rendering) (*buildState, error) {
	if spec.SpecID == "" {
		return nil, errorf(codes.InvalidArgument, "the spec has no SpecID; take one from an Answer's Specs")
	}
	input := &wire.SpecIDInput{SpecID: spec.SpecID, Scope: scope}
	if spec.Definition != nil {
		if err := codec.Unmarshal(spec.Definition, &input.Definition); err != nil {
			return nil, NewError(codes.InvalidArgument, "the spec's Definition is not the server's JSON object", err)
		}
	}
	options := &wire.MintOptions{Bundle: codec.Some(r.Bundle), WithoutPartyTotals: whenTrue(r.WithoutPartyTotals)}
	setText(&options.Format, r.Format)
	setText(&options.Layout, r.Layout)
	return &buildState{request: &wire.MintRequest{Input: input, Options: options}, specID: spec.SpecID}, nil
}

func (c *call) post(ctx context.Context, b *buildState) error {
	s := c.sender()
	result, err := s.api().Datasets.Mint(ctx, b.request)
	if err != nil {
		return err
	}
	if result.Manifest != nil {
		b.manifest = &manifest{Manifest: result.Manifest, resp: s.last}
		return nil
	}
	return b.hold(result.OperationResource, s.last)
}

// poll reads an operation's resource.
func (s *sender) poll(ctx context.Context, b *buildState, id string) error {
	resource, err := s.api().Datasets.GetOperation(ctx, id)
	if err != nil {
		return err
	}
	return b.hold(resource, s.last)
}

func (b *buildState) hold(resource *wire.OperationResource, resp *rest.Response) error {
	if !plainID.MatchString(resource.Operation.OperationID) {
		return violation("/operation/operation_id", "is not an id").describing(resp)
	}
	b.resource, b.resp = resource, resp
	return nil
}

func (b *buildState) id() string { return b.resource.Operation.OperationID }
