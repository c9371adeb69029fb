package dfo

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

// FetchRef returns the exact versions that a ref names: from the cache, from the
// server's store, or by building them again. A version that none of those gives
// fails with [ErrVersionUnavailable], whose NewestVersion names the one to take.
func (c *Client) FetchRef(ctx context.Context, ref Ref, options ...FetchOption) (*Dataset, error) {
	f, err := c.newFetch(refFetch, options)
	if err != nil {
		return nil, err
	}
	if ref, err = ref.checked(); err != nil {
		return nil, err
	}
	for _, member := range ref.Members {
		if r := member.Artifact.Rendering; r.Format != parquet || r.Bundle {
			return nil, errorf(codes.InvalidArgument, "a Dataset holds bare Parquet, and this ref names another rendering; download it with API().Datasets")
		}
	}
	return f.gather(ctx, len(ref.Members), func(ctx context.Context, f *fetch, i int) (*fetched, error) {
		if ref.Members[i].derived() {
			return f.fetchDerived(ctx, ref.Members[i])
		}
		return (&recovery{fetch: f, ref: ref.Members[i]}).run(ctx)
	})
}

// recovery finds the version of one dataset member.
type recovery struct {
	*fetch
	ref          RefMember
	firstRefusal *Error
}

func (r *recovery) run(ctx context.Context) (*fetched, error) {
	if member, err := r.cached(); member != nil || err != nil {
		return member, err
	}
	s := r.sender()
	snapshot, err := s.api().Datasets.GetSnapshot(ctx, r.ref.Spec.SpecID, r.ref.ContentVersion)
	if hasCode(err, codes.ArtifactExpired) {
		r.note(err)
		return r.rebuild(ctx)
	} else if err != nil {
		return nil, err
	}
	m := &manifest{Manifest: snapshot, resp: s.last}
	if fault := m.checkIsOf(r.ref); fault != nil {
		return nil, fault
	}
	if err := r.refuseWarnings(m); err != nil {
		return nil, err
	}
	data, found, err := r.stored(ctx, m)
	if err != nil {
		return nil, err
	}
	if !found {
		return r.rebuild(ctx)
	}
	r.cacheManifest(r.ref, m.Manifest)
	return r.member(r.ref, m, data), nil
}

// stored downloads the ref's own file: by its digest if the snapshot lists it, else through the file selector.
func (r *recovery) stored(ctx context.Context, m *manifest) (data []byte, found bool, err error) {
	digest := r.ref.Artifact.Digest
	if i := slices.IndexFunc(m.Artifacts, func(a wire.ArtifactEntryModel) bool { return a.ArtifactDigest == digest }); i >= 0 {
		listed, err := r.fileAt(m, i)
		if err != nil {
			return nil, false, err
		}
		if data, err = r.download(ctx, r.ref.Spec.SpecID, listed); !fileGone(err) {
			return data, err == nil, err
		}
		r.note(err)
	}
	selector := rest.Request{
		Path:  "/datasets/" + r.ref.Spec.SpecID + "/" + r.ref.ContentVersion + "/file",
		Query: r.ref.Artifact.Rendering.selectorQuery(),
	}
	data, err = r.download(ctx, r.ref.Spec.SpecID, file{route: selector, digest: digest})
	if fileGone(err) {
		r.note(err)
	} else if !hasCode(err, codes.DigestMismatch) {
		return data, err == nil, err
	}
	return nil, false, nil
}

func fileGone(err error) bool {
	return hasCode(err, codes.ArtifactExpired, codes.ArtifactNotFound, codes.NotFound)
}

// selectorQuery applies the file-selector rule.
func (r Rendering) selectorQuery() string {
	values := map[string]string{"format": r.Format, "bundle": strconv.FormatBool(r.Bundle), "layout": r.Layout}
	var pairs []string
	for _, key := range rules.FileSelectorQueryKeys() {
		if values[key] != "" {
			pairs = append(pairs, key+"="+url.QueryEscape(values[key]))
		}
	}
	return strings.Join(pairs, "&")
}

func (r *recovery) note(refusal error) {
	e, _ := errors.AsType[*Error](refusal)
	r.firstRefusal = cmp.Or(r.firstRefusal, e)
}

func (r *recovery) rebuild(ctx context.Context) (*fetched, error) {
	spec := Spec{SpecID: r.ref.Spec.SpecID, Definition: r.ref.Spec.Definition, Sentence: r.ref.Sentence}
	m, err := r.build(ctx, spec, nil, r.ref.Artifact.Rendering)
	switch {
	case errors.Is(err, ErrInvalidRequest) || errors.Is(err, ErrNotFound) || errors.Is(err, ErrVersionUnavailable):
		r.note(err)
		newest, err := r.newestVersion(ctx, spec.SpecID)
		if err != nil {
			return nil, err
		}
		return nil, unavailable(r.ref, r.firstRefusal, newest)
	case err != nil:
		return nil, err
	case m.Definition.SpecID != spec.SpecID:
		return nil, m.violation("/definition/spec_id", "is not the ref's")
	case m.ContentVersion != r.ref.ContentVersion:
		return nil, unavailable(r.ref, r.firstRefusal, m.ContentVersion)
	}
	member, err := r.finish(ctx, wanted{spec, r.ref.Parts}, m, r.ref.Artifact.Rendering)
	if err == nil {
		r.compareDigest(member)
	}
	return member, err
}

// compareDigest warns if the member's file is not the one that the ref names.
func (r *recovery) compareDigest(member *fetched) {
	if member.ref.Artifact.Digest != r.ref.Artifact.Digest {
		r.warn(warningf(codes.RefDigestChanged, "version %s holds the same data in a file with another digest; store the dataset's new Ref", r.ref.ContentVersion))
	}
}

// unavailable reports a version that cannot be had, as its first refusal if there was one.
func unavailable(ref RefMember, first *Error, newest string) *Error {
	e := *cmp.Or(first, NewError(codes.VersionUnavailable, "", nil))
	e.Class, e.Retryable, e.NewestVersion = ErrVersionUnavailable, false, newest
	e.Message = "version " + ref.ContentVersion + " of " + ref.Spec.SpecID + " can no longer be fetched; "
	if newest == "" {
		e.Message += "ask for the data again"
	} else {
		e.Message += "FetchSpec gives the current data, whose newest version is " + newest
	}
	return &e
}
