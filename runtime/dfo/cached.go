package dfo

import (
	"cmp"
	"net/http"

	"github.com/dfogen/dfogen/out/codes"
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
	dir, err := cache.Host(c.host).Dir(*cmp.Or(c.cacheDir, new(string)))
	if err != nil {
		return NewError(codes.InvalidArgument, "name the cache's folder with WithCacheDir", err)
	}
	c.cache = cache.New(dir, c.cacheLimit, func(err error) { c.logWarning("not cached", "error", err) })
	return nil
}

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

// cached returns a nil manifest unless the cache holds it and the file, both intact.
func (r *recovery) cached() (*manifest, []byte) {
	m := &manifest{Manifest: new(wire.Manifest), resp: new(rest.Response)}
	saved, ok := r.cache.Manifest(cacheKey(r.ref))
	if !ok || codec.Unmarshal(saved, m.Manifest) != nil || strict.Manifest(m.Manifest) != nil ||
		m.Definition.SpecID != r.ref.Spec.SpecID || m.ContentVersion != r.ref.ContentVersion {
		return nil, nil
	}
	if data, ok := r.cache.File(r.ref.Artifact.Digest); ok {
		return m, data
	}
	return nil, nil
}

// cachedDerived returns nothing unless the cache holds the manifest and the file, both intact.
func (c *Client) cachedDerived(ref RefMember) (*derivedManifest, []byte) {
	saved, _ := c.cache.Manifest(cacheKey(ref))
	if m, err := readDerived(&rest.Response{Status: http.StatusOK, Body: saved}, ref); err == nil {
		if data, ok := c.cache.File(ref.Artifact.Digest); ok {
			return m, data
		}
	}
	return nil, nil
}
