package cache

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	tempPrefix = ".dfo-go-"
	// A temporary file of this age belongs to a writer that was killed.
	abandonedAfter = time.Hour
	// Other processes write too, so the folder is measured again after each such share of the limit.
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
		// An entry that stays, because Windows has it open, does not cost newer ones their place.
		total -= e.size
		c.remove(e.name)
		if dir := path.Dir(e.name); dir == filesDir {
			c.remove(path.Join(fetchedDir, path.Base(e.name)))
		} else { // the version's folder and the spec's, if they are now empty
			c.remove(dir)
			c.remove(path.Dir(dir))
		}
	}
	return total
}

// entries lists artifacts and manifests, and removes abandoned temporary files
// on its way. Any other file is not the cache's to count or remove.
func (c *Cache) entries() []entry {
	root := os.DirFS(c.dir)
	var entries []entry
	for _, pattern := range []string{filesDir + "/*", manifestsDir + "/*/*/*"} {
		names, _ := fs.Glob(root, pattern) // fails on a malformed pattern only
		for _, name := range names {
			info, err := fs.Stat(root, name)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			switch {
			case strings.HasPrefix(info.Name(), tempPrefix):
				if time.Since(info.ModTime()) > abandonedAfter {
					c.remove(name)
				}
			case isEntry(name):
				entries = append(entries, entry{name, info.Size(), info.ModTime()})
			}
		}
	}
	return entries
}

func isEntry(name string) bool {
	if path.Dir(name) == filesDir {
		return hexName.MatchString(path.Base(name))
	}
	return path.Ext(name) == ".json"
}

func (c *Cache) remove(name string) {
	_ = os.Remove(filepath.Join(c.dir, name))
}
