// Package cache keeps artifacts and manifests on disk, in the layout that DFO's
// Python client uses, so that the two can share a folder.
//
// The cache never fails a caller: an entry that cannot be read is a miss, and
// one that cannot be written is left out. Any number of processes may use one
// folder without locks, because an entry appears whole, by a rename.
package cache

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// DefaultLimit is the size limit in bytes that the Python client applies too.
const DefaultLimit int64 = 2 << 30

// Cache is one cache folder. It is safe for concurrent use. A nil *Cache is a
// cache that is turned off: it holds nothing and stores nothing.
type Cache struct {
	dir    string
	limit  int64
	report func(error)

	mu        sync.Mutex
	downloads map[string]*download // by digest

	sweeping sync.Mutex
	headroom int64 // bytes that may be written before the next sweep
}

// download is one that is under way. data is set, if it succeeds, before done is closed.
type download struct {
	done chan struct{}
	data []byte
}

// New returns the cache in dir, which is created by the first write. It holds at
// most limit bytes. report is told of each entry that could not be stored.
func New(dir string, limit int64, report func(error)) *Cache {
	return &Cache{dir: dir, limit: limit, report: report, downloads: map[string]*download{}}
}

// File returns the stored artifact whose bytes hash to digest.
func (c *Cache) File(digest string) ([]byte, bool) {
	name, ok := filePath(digest)
	if !ok {
		return nil, false
	}
	return c.read(name, func(data []byte) bool { return Digest(data) == digest })
}

// Fetch returns the artifact of digest: from disk, from a download that another
// call has under way, or else from get, which checks the digest of what it
// returns. Calls may share the returned bytes, so they must not be changed.
//
// An error stays with the call whose get returned it. If that call fails or is
// cancelled, one of those that waited for it runs its own get.
func (c *Cache) Fetch(ctx context.Context, digest string, get func(context.Context) ([]byte, error)) ([]byte, error) {
	if c == nil {
		return get(ctx)
	}
	d, first := c.join(digest)
	for ; !first; d, first = c.join(digest) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-d.done:
		}
		if d.data != nil {
			return d.data, nil
		}
	}
	defer c.finish(digest, d)

	data, stored := c.File(digest)
	if !stored {
		var err error
		if data, err = get(ctx); err != nil {
			return nil, err
		}
		if name, ok := filePath(digest); ok {
			c.write(name, data)
		}
	}
	d.data = data
	return data, nil
}

// join returns the download of digest, and whether the caller is the one to make it.
func (c *Cache) join(digest string) (d *download, first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d, ok := c.downloads[digest]; ok {
		return d, false
	}
	d = &download{done: make(chan struct{})}
	c.downloads[digest] = d
	return d, true
}

func (c *Cache) finish(digest string, d *download) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.downloads, digest)
	close(d.done)
}

// Manifest returns the JSON stored under k. No digest covers it, so the caller
// checks that it is the manifest that it asked for, and takes any other as a miss.
func (c *Cache) Manifest(k Key) ([]byte, bool) {
	name, ok := k.path()
	if !ok {
		return nil, false
	}
	return c.read(name, json.Valid)
}

// PutManifest stores a manifest's JSON under k, replacing what was there.
func (c *Cache) PutManifest(k Key, manifest []byte) {
	if name, ok := k.path(); ok {
		c.write(name, manifest)
	}
}

func (c *Cache) read(name string, intact func([]byte) bool) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	name = filepath.Join(c.dir, name)
	data, err := os.ReadFile(name)
	if err != nil || !intact(data) {
		return nil, false
	}
	touch(name)
	return data, true
}

func (c *Cache) write(name string, data []byte) {
	if c == nil {
		return
	}
	size := int64(len(data))
	if size > c.limit {
		c.report(fmt.Errorf("%s is not cached: its %d bytes exceed the limit of %d", name, size, c.limit))
		return
	}
	if err := replace(filepath.Join(c.dir, name), data); err != nil {
		c.report(fmt.Errorf("%s is not cached: %w", name, err))
	}
	c.grew(size) // after a failure too, as a sweep may free a full disk
}

// replace does not sync: an entry that a power cut leaves short fails its check when read.
func replace(name string, data []byte) error {
	dir := filepath.Dir(name)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temp := filepath.Join(dir, tempPrefix+rand.Text())
	defer os.Remove(temp)
	if err := os.WriteFile(temp, data, 0o666); err != nil {
		return err
	}
	touch(temp)
	return os.Rename(temp, name)
}

// touch marks an entry as just used. On a read-only disk it does nothing.
func touch(name string) {
	now := time.Now()
	_ = os.Chtimes(name, now, now)
}
