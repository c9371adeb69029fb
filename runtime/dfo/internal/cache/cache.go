// Package cache keeps artifacts and manifests on disk, in the layout that DFO's
// Python client uses, so that the two can share a folder.
//
// The cache never fails a caller: an entry that cannot be read is a miss, and
// one that cannot be written is left out. Any number of processes may use one
// folder without locks, because an entry appears whole, by a rename.
package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/atomicfile"
)

// DefaultLimit is the size limit in bytes that the Python client applies too.
const DefaultLimit int64 = 2 << 30

// Cache is one cache folder. It is safe for concurrent use. A nil *Cache is a
// cache that is turned off: it holds nothing and stores nothing.
type Cache struct {
	dir    string
	legacy string // empty when there is none
	limit  int64
	report func(error)

	downloads sync.Map // the *download of each digest that has one under way

	sweeping sync.Mutex
	headroom int64 // bytes that may be written before the next sweep
}

// Artifact is a downloaded file. Calls may share Data, so it must not be changed.
type Artifact struct {
	Data      []byte
	FetchedAt time.Time // when the bytes left the server; zero when that is unknown
	Cached    bool      // whether the bytes were read from disk
}

// download is a download under way. If it succeeds, artifact is set before done is closed.
type download struct {
	done     chan struct{}
	artifact *Artifact
}

// New returns the cache in dir, which is created by the first write. It holds at
// most limit bytes. report is told of each entry that could not be stored.
//
// legacy, unless it is empty, is the folder of earlier clients. An entry that dir
// lacks is read from there and copied to dir. Nothing in legacy is ever changed.
func New(dir, legacy string, limit int64, report func(error)) *Cache {
	return &Cache{dir: dir, legacy: legacy, limit: limit, report: report}
}

// File returns the stored artifact whose bytes hash to digest.
func (c *Cache) File(digest string) (Artifact, bool) {
	name := filePath(digest)
	data, ok := c.read(name, func(data []byte) bool { return Digest(data) == digest })
	if !ok {
		return Artifact{}, false
	}
	text, _ := os.ReadFile(filepath.Join(c.dir, fetchedPath(name)))
	at, _ := time.Parse(time.RFC3339, string(text)) // the zero time if the entry is missing or damaged
	return Artifact{Data: data, FetchedAt: at.UTC(), Cached: true}, true
}

// Fetch returns the artifact of digest: from disk, from a download that another
// call has under way, or else from get, which checks the digest of what it returns.
//
// An error stays with the call whose get returned it. If that call fails or is
// cancelled, one of those that waited for it runs its own get.
func (c *Cache) Fetch(ctx context.Context, digest string, get func(context.Context) (Artifact, error)) (Artifact, error) {
	if c == nil {
		return get(ctx)
	}
	own := &download{done: make(chan struct{})}
	for {
		entry, underWay := c.downloads.LoadOrStore(digest, own)
		if !underWay {
			break
		}
		other := entry.(*download)
		select {
		case <-ctx.Done():
			return Artifact{}, ctx.Err()
		case <-other.done:
		}
		if other.artifact != nil {
			return *other.artifact, nil
		}
	}
	defer close(own.done)
	defer c.downloads.Delete(digest)

	artifact, stored := c.File(digest)
	if !stored {
		var err error
		if artifact, err = get(ctx); err != nil {
			return Artifact{}, err
		}
		// The time is stored second, because a sweep removes a time that has no artifact.
		if name := filePath(digest); c.write(name, artifact.Data) && !artifact.FetchedAt.IsZero() {
			c.write(fetchedPath(name), []byte(artifact.FetchedAt.UTC().Format(time.RFC3339)))
		}
	}
	own.artifact = &artifact
	return artifact, nil
}

// Manifest reports whether a manifest that valid accepts is stored under k. No
// digest covers a manifest, so valid must check that the JSON decodes and is the
// manifest that k names. The last JSON that valid was given is the hit.
func (c *Cache) Manifest(k Key, valid func(manifest []byte) bool) bool {
	_, ok := c.read(k.path(), valid)
	return ok
}

// Versions lists the content versions of k's spec that have a manifest in k's
// rendering, newest first by the time at which the server prepared them.
func (c *Cache) Versions(k Key) []string {
	k.ContentVersion = "any"
	name := k.path()
	if c == nil || name == "" {
		return nil
	}
	prepared := map[string]time.Time{}
	for _, dir := range []string{c.legacy, c.dir} { // the later folder wins
		if dir == "" {
			continue
		}
		folder := os.DirFS(dir)
		names, _ := fs.Glob(folder, path.Join(manifestsDir, k.SpecID, "*", path.Base(name)))
		for _, name := range names {
			var manifest struct {
				PreparedAt codec.DateTime `json:"prepared_at"`
			}
			if data, err := fs.ReadFile(folder, name); err == nil && json.Unmarshal(data, &manifest) == nil {
				prepared[path.Base(path.Dir(name))], _ = manifest.PreparedAt.Time() // an unknown time sorts last
			}
		}
	}
	return slices.SortedFunc(maps.Keys(prepared), func(a, b string) int {
		return cmp.Or(prepared[b].Compare(prepared[a]), cmp.Compare(a, b))
	})
}

// PutManifest stores a manifest's JSON under k, replacing what was there.
func (c *Cache) PutManifest(k Key, manifest []byte) { c.write(k.path(), manifest) }

// read returns the entry of a name if intact accepts it. One that only the legacy folder has is copied.
func (c *Cache) read(name string, intact func([]byte) bool) (data []byte, ok bool) {
	if c == nil || name == "" {
		return nil, false
	}
	own := filepath.Join(c.dir, name)
	if data, err := os.ReadFile(own); err == nil && intact(data) {
		touch(own)
		return data, true
	}
	if c.legacy != "" {
		if data, err := os.ReadFile(filepath.Join(c.legacy, name)); err == nil && intact(data) {
			c.write(name, data)
			return data, true
		}
	}
	return nil, false
}

func (c *Cache) write(name string, data []byte) (stored bool) {
	if c == nil || name == "" {
		return false
	}
	c.removeFetchTime(name) // that of an earlier download
	size := int64(len(data))
	if size > c.limit {
		c.report(fmt.Errorf("%s is not cached: its %d bytes exceed the limit of %d", name, size, c.limit))
		return false
	}
	err := replace(filepath.Join(c.dir, name), data)
	if err != nil {
		c.report(fmt.Errorf("%s is not cached: %w", name, err))
	}
	c.grew(size) // after a failure too, as a sweep may free a full disk
	return err == nil
}

// replace writes an entry whole. An entry that a power cut leaves short fails its check when it is read.
func replace(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	defer touch(name) // the disk's clock is coarser than the one that marks reads
	return atomicfile.Put(name, data)
}

// touch marks an entry as just used. On a read-only disk it does nothing.
func touch(name string) {
	now := time.Now()
	_ = os.Chtimes(name, now, now)
}

const (
	filesDir     = rules.CacheLayoutFiles
	manifestsDir = rules.CacheLayoutManifests
	fetchedDir   = rules.CacheLayoutFetched
)

var (
	hexName  = regexp.MustCompile(`^[0-9a-f]{64}$`)
	safeName = regexp.MustCompile(`^[0-9A-Za-z_-]+$`)
)

// Key names the manifest of one rendering of one version.
type Key struct {
	SpecID         string
	ContentVersion string
	Format         string
	Bundle         bool
	Frame          bool
}

// path returns the manifest's slash path, or "" if a part of k is not a plain name.
func (k Key) path() string {
	for _, name := range []string{k.SpecID, k.ContentVersion, k.Format} {
		// IsLocal refuses the names that Windows reserves for devices.
		if !safeName.MatchString(name) || !filepath.IsLocal(name) {
			return ""
		}
	}
	rendering := k.Format
	if k.Bundle {
		rendering += "-bundle"
	}
	if k.Frame {
		rendering += "-frame"
	}
	return path.Join(manifestsDir, k.SpecID, k.ContentVersion, rendering+".json")
}

// filePath returns an artifact's slash path, or "" if digest is not a SHA-256 digest.
func filePath(digest string) string {
	hex, ok := strings.CutPrefix(digest, "sha256:")
	if !ok || !hexName.MatchString(hex) {
		return ""
	}
	return path.Join(filesDir, hex)
}

// fetchedPath returns where the fetch time of the artifact at a slash path is kept.
func fetchedPath(artifact string) string { return path.Join(fetchedDir, path.Base(artifact)) }

// Digest returns the digest of data as manifests and refs spell it.
func Digest(data []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}
