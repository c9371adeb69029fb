package cache

import (
	"cmp"
	"errors"
	"strings"
)

// Host is what the cache-dir rule needs to know of the machine.
type Host struct {
	OS     string // as runtime.GOOS spells it
	Home   string // empty when unknown
	Getenv func(name string) string
}

// ErrNoHome reports a cache root under a home directory that is unknown.
var ErrNoHome = errors.New("the cache folder is under the home directory, which is unknown")

// Dir returns the folder that holds the entries. Its root is the first of root,
// DFO_CACHE_DIR, BBLOCKS_CACHE_DIR and the platform's default that is not empty.
func (h Host) Dir(root string) (string, error) {
	root = cmp.Or(root, h.Getenv("DFO_CACHE_DIR"), h.Getenv("BBLOCKS_CACHE_DIR"), h.defaultRoot())
	if rest, ok := strings.CutPrefix(root, "~"); ok && (rest == "" || strings.Contains(h.separators(), rest[:1])) {
		if h.Home == "" {
			return "", ErrNoHome
		}
		root = h.join(h.Home, strings.TrimLeft(rest, h.separators()))
	}
	return h.join(root, "v1", "dfo", "cache1"), nil
}

func (h Host) defaultRoot() string {
	switch h.OS {
	case "windows":
		return h.join(cmp.Or(h.Getenv("LOCALAPPDATA"), `~\AppData\Local`), "readerkit", "Cache")
	case "darwin":
		return "~/Library/Caches/readerkit"
	default:
		return h.join(cmp.Or(h.Getenv("XDG_CACHE_HOME"), "~/.cache"), "readerkit")
	}
}

// separators lists the host's path separators, the preferred one first.
func (h Host) separators() string {
	if h.OS == "windows" {
		return `\/`
	}
	return "/"
}

func (h Host) join(base string, names ...string) string {
	separator := h.separators()[:1]
	return strings.TrimRight(base, h.separators()) + separator + strings.Join(names, separator)
}
