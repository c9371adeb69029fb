//dfogen:flow pin

package dfo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

// Pin has the server keep each version that a ref names for good, where it would
// otherwise drop it after some weeks. A pin cannot be undone, and counts against a
// daily allowance unless the version is pinned already. The result of an analysis cannot be pinned.
func (c *Client) Pin(ctx context.Context, ref Ref) error {
	ref, err := ref.checked()
	if err != nil {
		return err
	}
	if ref.Members[0].derived() {
		return errorf(codes.InvalidArgument, "the result of an analysis cannot be pinned; pin the datasets that it reads")
	}
	_, err = run(ctx, c, c.limits.Call, func(ctx context.Context, c *call) (pinned []string, _ error) {
		for _, member := range ref.Members {
			if err := c.pin(ctx, member); err != nil {
				if e, ok := errors.AsType[*Error](err); ok && pinned != nil {
					e.Message += "; these versions were pinned before that: " + strings.Join(pinned, ", ")
				}
				return nil, err
			}
			pinned = append(pinned, member.ContentVersion)
		}
		return pinned, nil
	})
	return err
}

func (c *call) pin(ctx context.Context, member RefMember) error {
	req := new(wire.PinRequest)
	put(&req.ArtifactDigest, member.Artifact.Digest)
	s := c.sender(c.limits.Attempt)
	answer, err := s.api().Datasets.PostPin(ctx, member.Spec.SpecID, member.ContentVersion, req)
	if err != nil {
		return err
	}
	if pinned := answer.GetPinned(); pinned.GetContentVersion() != member.ContentVersion || pinned.GetArtifactDigest() != member.Artifact.Digest {
		return s.last.violation("/pinned", "is not the version and the file that were to be pinned")
	}
	if m := c.cachedManifest(member); m != nil { // A later fetch from the cache must not say that the version expires.
		put(&m.Retention, object{"pinned": true})
		c.cacheManifest(member, m.Manifest)
	}
	return nil
}

// PinDataset does what [Client.Pin] does for a dataset's ref, and returns a copy of the dataset that says so.
func (c *Client) PinDataset(ctx context.Context, data *Dataset) (*Dataset, error) {
	switch {
	case data == nil:
		return nil, errorf(codes.InvalidArgument, "the dataset is nil")
	case data.NoRef != nil:
		return nil, data.NoRef
	}
	if err := c.Pin(ctx, data.Ref); err != nil {
		return nil, err
	}
	pinned := *data
	pinned.Members, pinned.Pinned, pinned.HeldUntil = slices.Clone(data.Members), true, ""
	for i := range pinned.Members {
		pinned.Members[i].Pinned, pinned.Members[i].HeldUntil = codec.Some(true), ""
	}
	return &pinned, nil
}

// FileURL returns a lasting link to the file of one of a ref's members, which anyone
// can open without a key. A version that is not pinned fails with version_not_pinned.
func (c *Client) FileURL(ctx context.Context, member RefMember) (string, error) {
	if member.derived() {
		return "", errorf(codes.InvalidArgument, "the result of an analysis cannot be pinned, so it has no lasting link")
	}
	return run(ctx, c, c.limits.Call, func(ctx context.Context, c *call) (string, error) {
		s := c.sender(c.limits.Attempt)
		snapshot, err := s.api().Datasets.GetSnapshot(ctx, member.Spec.SpecID, member.ContentVersion)
		if err != nil {
			return "", err
		}
		if retention := snapshot.GetRetention(); !retention.GetPinned() {
			e := errorf(codeVersionNotPinned, "version %s is not pinned, so a link to it would stop working; pin it first", member.ContentVersion)
			e.HeldUntil = dayOf(as[string](retention.GetHeldUntil()))
			return "", e
		}
		req, err := s.selectorRequest(member)
		if err != nil {
			return "", err
		}
		return c.transport.URL(req), nil
	})
}
