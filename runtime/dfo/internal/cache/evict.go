package cache

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo/internal/atomicfile"
)

const (
	// A temporary file or an empty folder of this age has no writer. A younger one may be about to take an entry.
	abandonedAfter = time.Hour
	// Other processes write too, so the folder is measured again each time this cache has written 1/16 of its limit.
	sweepsPerLimit = 16
)

type entry struct {
	name string // slash path
	size int64
	used time.Time
}

// grew notes that size bytes were written, and sweeps when the limit may have been passed.
func (c *Cache) grew(size int64) {
	c.sweeping.Lock()
	defer c.sweeping.Unlock()
	if c.headroom -= size; c.headroom < 0 {
		c.headroom = min(c.limit-c.sweep(), c.limit/sweepsPerLimit)
	}
}

// sweep removes the least recently used entries until the rest fit, and returns their size.
func (c *Cache) sweep() (total int64) {
	entries := c.entries()
	for _, e := range entries {
		total += e.size
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, e := range entries {
		if total <= c.limit {
			break
		}
		// Windows cannot remove an open file. It still counts as removed, or a newer entry would go in its place.
		total -= e.size
		c.remove(e.name)
		c.removeFetchTime(e.name)
	}
	return total
}

// entries lists artifacts, each with the size of its fetch time added, and
// manifests. On its way it removes what is abandoned, and fetch times whose
// artifact is gone. Any other file is not the cache's to count or remove.
func (c *Cache) entries() (entries []entry) {
	timeSizes := map[string]int64{}
	for _, top := range []string{fetchedDir, filesDir, manifestsDir} {
		_ = fs.WalkDir(os.DirFS(c.dir), top, func(name string, d fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = d.Info()
			}
			isManifest, _ := path.Match(manifestsDir+"/*/*/*.json", name) // fails on a malformed pattern only
			switch folder, byDigest := path.Dir(name), hexName.MatchString(path.Base(name)); {
			case err != nil: // removed since it was listed, or not ours to read
			case info.IsDir() || strings.HasPrefix(info.Name(), atomicfile.TempPrefix):
				if time.Since(info.ModTime()) > abandonedAfter {
					c.remove(name) // a folder goes only if it is empty
				}
			case isManifest:
				entries = append(entries, entry{name, info.Size(), info.ModTime()})
			case byDigest && folder == fetchedDir:
				timeSizes[name] = info.Size()
			case byDigest && folder == filesDir:
				entries = append(entries, entry{name, info.Size() + timeSizes[fetchedPath(name)], info.ModTime()})
				delete(timeSizes, fetchedPath(name))
			}
			return nil
		})
	}
	for orphan := range timeSizes {
		c.remove(orphan)
	}
	return entries
}

func (c *Cache) remove(name string) { _ = os.Remove(filepath.Join(c.dir, name)) }

// removeFetchTime removes the time that is kept beside an entry, if that is an artifact.
func (c *Cache) removeFetchTime(name string) {
	if path.Dir(name) == filesDir {
		c.remove(fetchedPath(name))
	}
}
