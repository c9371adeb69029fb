package dfo

import (
	"cmp"
	"net/http"

	"github.com/dfogen/dfogen/out/strict"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
)

func (c *Client) openCache() error {
	if c.noCache || c.cacheDir == nil && c.getenv("DFO_CACHE_DIR") == "" {
		return nil
	}
	dir, legacy, err := c.host.CacheDirs(*cmp.Or(c.cacheDir, new(string)))
	if err != nil {
		return settingError(err)
	}
	c.cache = cache.New(dir, legacy, c.cacheLimit, func(err error) { c.logWarning("not cached", "error", err) })
	return nil
}

func (c *Client) isOffline() bool { return c.offline || c.getenv("DFO_OFFLINE") == "1" }

func cacheKey(ref RefMember) cache.Key {
	r := ref.Artifact.Rendering
	return cache.Key{SpecID: ref.Spec.SpecID, ContentVersion: ref.ContentVersion, Format: r.Format, Bundle: r.Bundle, Frame: r.Layout == frameLayout}
}

func (c *Client) cacheManifest(ref RefMember, model any) {
	if c.cache != nil {
		data, _ := codec.Marshal(model) // what was decoded encodes
		c.cache.PutManifest(cacheKey(ref), data)
	}
}

// cachedManifest returns nil unless the cache holds the manifest of the ref's version, intact.
func (c *Client) cachedManifest(ref RefMember) *manifest {
	m := &manifest{resp: new(rest.Response)}
	if !c.cache.Manifest(cacheKey(ref), func(saved []byte) bool {
		m.Manifest = new(wire.Manifest)
		return codec.Unmarshal(saved, m.Manifest) == nil && strict.Manifest(m.Manifest) == nil && m.checkIsOf(ref) == nil
	}) {
		return nil
	}
	return m
}

// cached returns no member and no error unless the cache holds the manifest and the file, both intact.
//
// Offline, it makes do with the file that the manifest lists in place of the
// ref's own, which is what an earlier fetch of the ref may have left.
func (r *recovery) cached() (*fetched, error) {
	m, ref := r.cachedManifest(r.ref), r.ref
	if m == nil {
		return nil, nil
	}
	data, ok := r.cache.File(ref.Artifact.Digest)
	if i := m.artifactIn(ref.Artifact.Rendering); !ok && i >= 0 && r.isOffline() {
		ref.Artifact.Digest = m.Artifacts[i].ArtifactDigest
		data, ok = r.cache.File(ref.Artifact.Digest)
	}
	if !ok {
		return nil, nil
	}
	if err := r.refuseWarnings(m); err != nil {
		return nil, err
	}
	member := r.member(ref, m, data.Data)
	r.compareDigest(member)
	return member, nil
}

// cachedDerived returns nothing unless the cache holds the manifest and the file, both intact.
func (c *Client) cachedDerived(ref RefMember) (*derivedManifest, []byte) {
	var m *derivedManifest
	if c.cache.Manifest(cacheKey(ref), func(saved []byte) bool {
		var err error
		m, err = readDerived(&rest.Response{Status: http.StatusOK, Body: saved}, ref)
		return err == nil
	}) {
		if file, ok := c.cache.File(ref.Artifact.Digest); ok {
			return m, file.Data
		}
	}
	return nil, nil
}
