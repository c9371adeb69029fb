package dfo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/out/strict"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
)

// FetchRef returns the exact versions that a ref names: from the cache, from the
// server's store, or by building or computing them again. A version that none of those
// gives fails with [ErrVersionUnavailable], whose NewestVersion names the one to take.
//
// With [Newest] or [Stored] it returns the same data at a later version.
func (c *Client) FetchRef(ctx context.Context, ref Ref, options ...FetchOption) (*Dataset, error) {
	return runFetch(ctx, c, refFetch, options, func(ctx context.Context, f *fetch) (*Dataset, error) {
		ref, err := ref.checked()
		if err != nil {
			return nil, err
		}
		for _, member := range ref.Members {
			switch r := member.Artifact.Rendering; {
			case r.Format != parquet || r.Bundle:
				return nil, errorf(codes.InvalidArgument, "a Dataset holds bare Parquet, and this ref names another rendering; download it with API().Datasets")
			case f.version != exactVersion && r != ref.Members[0].Artifact.Rendering:
				return nil, errorf(codes.InvalidArgument, "the ref's members are in different renderings; fetch them one at a time")
			}
		}
		return f.gather(ctx, len(ref.Members), func(ctx context.Context, f *fetch, i int) (*fetched, error) {
			f.rendering = ref.Members[i].Artifact.Rendering
			return (&refFetcher{fetch: f, ref: ref.Members[i]}).run(ctx)
		})
	})
}

// refFetcher finds the data of one member of a ref.
type refFetcher struct {
	*fetch
	ref          RefMember
	firstRefusal *Error
}

// recomputer is implemented in the analysis flow, which an SDK has only if its contract has analysis.
type recomputer interface {
	recompute(context.Context) (*fetched, error)
}

func (r *refFetcher) run(ctx context.Context) (*fetched, error) {
	switch {
	case r.ref.derived():
		return r.derived(ctx)
	case r.version == exactVersion:
		return r.exact(ctx)
	case r.version == storedVersion && !r.isOffline():
		return r.head(ctx)
	}
	return r.fetchReading(ctx, r.reading())
}

func (r *refFetcher) reading() reading {
	return reading{spec: Spec{SpecID: r.ref.Spec.SpecID, Definition: r.ref.Spec.Definition, Sentence: r.ref.Sentence}, parts: r.ref.Parts}
}

// head fetches the version that the server has stored for the member's spec. With none, the server builds one.
func (r *refFetcher) head(ctx context.Context) (*fetched, error) {
	var built *wire.Manifest
	var resource *wire.OperationResource
	s, b := r.sender(r.limits.Build), &build{spec: r.reading().spec}
	err := s.headCall(r.ref).Do(ctx, rest.JSON(http.StatusOK, &built, strict.Manifest), rest.JSON(http.StatusAccepted, &resource, strict.OperationResource))
	if err != nil {
		return nil, err
	}
	if err := s.hold(b, built, resource); err != nil {
		return nil, err
	}
	m, err := r.await(ctx, b, 0)
	if err != nil {
		return nil, err
	}
	if m.GetDefinition().GetSpecID() != r.ref.Spec.SpecID {
		return nil, m.violation("/definition/spec_id", "is not the ref's")
	}
	member, err := r.finish(ctx, r.reading(), m)
	if err != nil {
		return nil, err
	}
	if member.freshness = FreshnessCurrent; built != nil {
		member.freshness = Freshness(strings.ToLower(strings.TrimSpace(s.last.Header.Get("X-Dfo-Freshness"))))
	}
	return member, nil
}

// exact tries the cache, the snapshot's file, the file selector and a rebuild, in that order.
func (r *refFetcher) exact(ctx context.Context) (*fetched, error) {
	if member, err := r.cached(ctx); member != nil || err != nil {
		return member, err
	}
	s := r.sender(r.limits.Attempt)
	snapshot, err := s.api().Datasets.GetSnapshot(ctx, r.ref.Spec.SpecID, r.ref.ContentVersion)
	if hasCode(err, codes.ArtifactExpired) {
		r.note(err)
		return r.rebuild(ctx)
	} else if err != nil {
		return nil, err
	}
	m := &manifest{snapshot, s.last}
	if fault := m.checkIsOf(r.ref); fault != nil {
		return nil, fault
	}
	if err := r.accept(m); err != nil {
		return nil, err
	}
	var listed *file
	if i := m.artifactOf(r.ref.Artifact.Digest); i >= 0 {
		file, err := r.fileAt(m, i)
		if err != nil {
			return nil, err
		}
		listed = &file
	}
	got, err := r.stored(ctx, listed)
	if fileGone(err) {
		return r.rebuild(ctx)
	} else if err != nil {
		return nil, err
	}
	r.cacheManifest(r.ref, m.Manifest)
	return r.member(r.ref, m, got), nil
}

// errOtherFile says that the file selector serves a file which is not the one that the ref names.
var errOtherFile = errors.New("the version's file has another digest")

func fileGone(err error) bool {
	return errors.Is(err, errOtherFile) || hasCode(err, codes.ArtifactExpired, codes.ArtifactNotFound, codes.NotFound)
}

// stored downloads the member's own file: by its digest if there is a route for that, and else through the file selector.
func (r *refFetcher) stored(ctx context.Context, byDigest *file) (got cache.Artifact, err error) {
	selected := file{digest: r.ref.Artifact.Digest}
	if byDigest != nil {
		if got, err = r.download(ctx, r.ref.Spec.SpecID, *byDigest); !fileGone(err) {
			return got, err
		}
		// The selector has no other file of a derived member that has expired.
		if r.note(err); r.ref.derived() && hasCode(err, codes.ArtifactExpired) {
			return got, err
		}
		selected.size = byDigest.size
	}
	if selected.route, err = r.sender(0).selectorRequest(r.ref); err != nil {
		return got, err
	}
	got, err = r.download(ctx, r.ref.Spec.SpecID, selected)
	if hasCode(err, codes.DigestMismatch) {
		return got, errOtherFile
	} else if fileGone(err) {
		r.note(err)
	}
	return got, err
}

func (r *refFetcher) note(refusal error) {
	e, _ := errors.AsType[*Error](refusal)
	r.firstRefusal = cmp.Or(r.firstRefusal, e)
}

func (r *refFetcher) rebuild(ctx context.Context) (*fetched, error) {
	m, err := r.build(ctx, r.reading())
	switch {
	case errors.Is(err, ErrInvalidRequest) || errors.Is(err, ErrNotFound) || errors.Is(err, ErrVersionUnavailable):
		r.note(err)
		newest, err := r.newestVersion(ctx, r.ref.Spec.SpecID)
		if err != nil {
			return nil, err
		}
		return nil, r.unavailable(newest)
	case err != nil:
		return nil, err
	case m.GetDefinition().GetSpecID() != r.ref.Spec.SpecID:
		return nil, m.violation("/definition/spec_id", "is not the ref's")
	case m.GetContentVersion() != r.ref.ContentVersion:
		return nil, r.unavailable(m.GetContentVersion())
	}
	return r.compareDigest(r.finish(ctx, r.reading(), m))
}

// compareDigest passes a result on, and warns if its file is not the one that the ref names.
func (r *refFetcher) compareDigest(member *fetched, err error) (*fetched, error) {
	if member != nil && member.ref.Artifact.Digest != r.ref.Artifact.Digest {
		r.warn(warningf(codes.RefDigestChanged, "version %s holds the same data in a file with another digest; store the dataset's new Ref", r.ref.ContentVersion))
	}
	return member, err
}

// unavailable reports a version that cannot be had, with the code of the first refusal if there was one.
func (r *refFetcher) unavailable(newest string) *Error {
	e := *cmp.Or(r.firstRefusal, NewError(codes.VersionUnavailable, "", nil))
	e.Class, e.Retryable, e.NewestVersion = ErrVersionUnavailable, false, newest
	e.Message = "version " + r.ref.ContentVersion + " of " + r.ref.Spec.SpecID + " can no longer be fetched; "
	if newest == "" {
		e.Message += "ask for the data again"
	} else {
		e.Message += "the option Newest gives the current data, whose newest version is " + newest
	}
	return &e
}

// derived fetches the result of an analysis. If its file is gone, or a later version is wanted, the server runs its recipe again.
func (r *refFetcher) derived(ctx context.Context) (*fetched, error) {
	analysis, canRun := any(r).(recomputer)
	if r.version != exactVersion {
		if !canRun {
			return nil, errorf(codes.InvalidArgument, "this SDK's contract has no analysis, so a derived ref can be fetched only at its own version")
		}
		return analysis.recompute(ctx)
	}
	member, err := r.readDerived(ctx, r.cachedDerived(), location{})
	switch {
	case canRun && fileGone(err):
		r.note(err)
		return analysis.recompute(ctx)
	case errors.Is(err, errOtherFile):
		return nil, r.unavailable("")
	}
	return member, err
}

// readDerived downloads the result that r.ref names. It asks for the manifest unless it is given one, found at that location.
func (r *refFetcher) readDerived(ctx context.Context, m *derivedManifest, at location) (*fetched, error) {
	s := r.sender(r.limits.Attempt)
	if m == nil {
		if err := s.route(dialect.DerivedManifest, r.ref.Spec.SpecID, r.ref.ContentVersion).Do(ctx, rest.JSON(http.StatusOK, &m)); err != nil {
			return nil, err
		}
		at = s.last
		if fault := m.check(r.ref, at); fault != nil {
			return nil, fault
		}
	}
	if r.strict && m.leftOut().any() {
		return nil, seriesLeftOut().raised().describing(at)
	}
	route, err := s.derivedFileRequest(r.ref)
	if err != nil {
		return nil, err
	}
	got, err := r.stored(ctx, &file{route: route, digest: r.ref.Artifact.Digest})
	if err != nil {
		return nil, err
	}
	r.cacheManifest(r.ref, m)
	return m.member(r.ref, got), nil
}

// The cache.

func cacheKey(specID, version string, r Rendering) cache.Key {
	return cache.Key{SpecID: specID, ContentVersion: version, Format: r.Format, Bundle: r.Bundle, Frame: r.Layout == frameLayout}
}

func (m RefMember) cacheKey() cache.Key {
	return cacheKey(m.Spec.SpecID, m.ContentVersion, m.Artifact.Rendering)
}

func (c *Client) cacheManifest(ref RefMember, model any) {
	if c.cache != nil {
		c.cache.PutManifest(ref.cacheKey(), jsonOf(model))
	}
}

// cachedManifest returns nil unless the cache holds a manifest that is that of the member's version.
func (c *Client) cachedManifest(ref RefMember) *manifest {
	m := new(manifest)
	if !c.cache.Manifest(ref.cacheKey(), func(saved []byte) bool {
		m.Manifest = new(wire.Manifest)
		return codec.Unmarshal(saved, m.Manifest) == nil && strict.Manifest(m.Manifest) == nil && m.checkIsOf(ref) == nil
	}) {
		return nil
	}
	return m
}

// cachedDerived returns nil unless the cache holds the manifest of the derived member.
func (r *refFetcher) cachedDerived() (m *derivedManifest) {
	if !r.cache.Manifest(r.ref.cacheKey(), func(saved []byte) bool {
		m = nil
		return codec.Unmarshal(saved, &m) == nil && m.check(r.ref, location{}) == nil
	}) {
		return nil
	}
	return m
}

// cached returns neither a member nor an error unless the cache holds both the manifest and the file.
//
// An offline client makes do with a file that the manifest lists in place of
// the ref's own, which is what an earlier fetch of the ref may have left.
func (r *refFetcher) cached(ctx context.Context) (*fetched, error) {
	m := r.cachedManifest(r.ref)
	if m == nil {
		return nil, nil
	}
	member, err := r.fromCache(ctx, r.ref, m)
	if member == nil && err == nil && r.isOffline() {
		return r.compareDigest(r.anyCached(ctx, r.reading(), m, func(served) bool { return true }))
	}
	return member, err
}

// anyCached returns the first of the version's tables that the cache holds, of those that
// have the fetch's rendering, are not reshaped and are wanted. With none it returns no error either.
func (f *fetch) anyCached(ctx context.Context, r reading, m *manifest, wanted func(served) bool) (*fetched, error) {
	for i, artifact := range m.GetArtifacts() {
		if rendering := m.rendering(i); rendering.is(f.rendering) && len(rendering.reshaping()) == 0 && wanted(rendering) {
			if member, err := f.fromCache(ctx, m.refMember(r, artifact.GetArtifactDigest(), f.rendering), m); member != nil || err != nil {
				return member, err
			}
		}
	}
	return nil, nil
}

// newestCached serves an offline fetch of a spec as it stands. It returns neither a member nor an error if it cannot.
func (f *fetch) newestCached(ctx context.Context, r reading) (*fetched, error) {
	if !f.isOffline() || f.narrows() || len(f.reshaping) > 0 || r.spec.Sentence == "" {
		return nil, nil
	}
	for _, version := range f.cache.Versions(cacheKey(r.spec.SpecID, "", f.rendering)) {
		m := f.cachedManifest(RefMember{Spec: RefSpec{SpecID: r.spec.SpecID}, ContentVersion: version, Artifact: RefArtifact{Rendering: f.rendering}})
		if m == nil {
			continue
		}
		member, err := f.anyCached(ctx, r, m, func(s served) bool { return s.withoutPartyTotals() == f.rendering.WithoutPartyTotals })
		if member != nil || err != nil {
			return member, err
		}
	}
	return nil, nil
}

// fromCache returns neither a member nor an error unless the cache holds the member's file.
func (f *fetch) fromCache(ctx context.Context, ref RefMember, m *manifest) (*fetched, error) {
	got, ok := f.cache.File(ref.Artifact.Digest)
	if !ok {
		return nil, nil
	}
	if err := f.accept(m); err != nil {
		return nil, err
	}
	f.announceHit(ctx, dialect.Files)
	return f.member(ref, m, got), nil
}

// The list of a spec's versions.

const maxVersionPages = 1000

// NewestVersion returns the newest stored plain build of a spec, or "" if it has none.
//
// A fetch that leaves party totals out may answer a version derived from that
// build, so a ref's version can differ from this one without being older.
func (c *Client) NewestVersion(ctx context.Context, specID string) (string, error) {
	if !plainID.MatchString(specID) {
		return "", errorf(codes.InvalidArgument, "%q is not a spec's id; give the SpecID of a Spec", phrase(specID))
	}
	return run(ctx, c, c.limits.Call, func(ctx context.Context, c *call) (string, error) { return c.newestVersion(ctx, specID) })
}

func (c *call) newestVersion(ctx context.Context, specID string) (string, error) {
	s, pages := c.sender(c.limits.Attempt), 0
	for page, err := range s.api().Datasets.ListVersionsPages(ctx, specID, versionsParams()) {
		if errors.Is(err, ErrNotFound) {
			break
		} else if err != nil {
			return "", err
		}
		if fault := checkPage(page, s.last); fault != nil {
			return "", fault
		}
		for _, version := range page.GetVersions() {
			if !present(&version, &version.BaseContentVersion) {
				return version.GetContentVersion(), nil
			}
		}
		if pages++; pages > maxVersionPages {
			return "", s.last.violation("/next_cursor", "never comes to an end")
		}
	}
	return "", nil
}

// checkPage checks the properties that the walk acts on, which the strict fields do not list.
func checkPage(page *wire.DatasetVersionsPage, at location) *Error {
	const textOrNull = "is neither a string nor null"
	if codec.StateOf(page, &page.NextCursor) == codec.WrongType {
		return at.violation("/next_cursor", textOrNull)
	}
	if !present(page, &page.Versions) {
		return at.violation("/versions", "is not a list")
	}
	// An item of the wrong type is missing from the typed list, so the items are read from the page's JSON.
	for i, item := range as[[]json.RawMessage](as[map[string]json.RawMessage](page)["versions"]) {
		switch v, pointer := as[*wire.DatasetVersion](item), fmt.Sprint("/versions/", i); {
		case v == nil:
			return at.violation(pointer, "is not an object")
		case !slices.Contains([]codec.State{codec.Present, codec.IsNull}, codec.StateOf(v, &v.BaseContentVersion)):
			return at.violation(pointer+"/base_content_version", textOrNull)
		case !present(v, &v.ContentVersion):
			return at.violation(pointer+"/content_version", "is not a string")
		}
	}
	return nil
}
