package settings

import (
	"cmp"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
)

// CredentialsPath applies the credentials-path rule. The path is empty when it
// would lie in the home directory and that is unknown.
func (h Host) CredentialsPath() string {
	return cmp.Or(h.firstVariable(rules.CredentialsPathVariables()), h.defaultPath(rules.CredentialsPathDefaults()))
}

// CacheDirs applies the cache-dir rule. root is empty when the caller gave none.
// dir is the folder that holds the entries. legacy is the folder that earlier
// clients used by default, and is empty when the caller or a variable chose the root.
func (h Host) CacheDirs(root string) (dir, legacy string, err error) {
	if root = cmp.Or(root, h.firstVariable(rules.CacheDirVariables())); root == "" {
		root, legacy = h.defaultPath(rules.CacheDirRoots()), h.expandHome(h.defaultPath(rules.CacheDirLegacy()))
	}
	if root = h.expandHome(root); root == "" {
		return "", "", errorf(codes.InvalidArgument, "the cache would be in the home directory, which is unknown; name its folder with WithCacheDir")
	}
	separator := h.separators()[:1]
	return h.join(root, separator+strings.ReplaceAll(rules.CacheDirSubfolder, "/", separator)), legacy, nil
}

func (h Host) firstVariable(names []string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, h.Getenv(name))
	}
	return value
}

// defaultPath expands the first of the platform's paths whose leading "$NAME" or "~" has a value.
func (h Host) defaultPath(byPlatform map[string][]string) string {
	platform := "linux" // and every other Unix
	switch h.OS {
	case "windows":
		platform = "windows"
	case "darwin":
		platform = "macos"
	}
	for _, template := range byPlatform[platform] {
		end := max(strings.IndexAny(template, `/\`), 0)
		folder := h.Home
		if name, ok := strings.CutPrefix(template[:end], "$"); ok {
			folder = h.Getenv(name)
		}
		if folder != "" {
			return h.join(folder, template[end:])
		}
	}
	return ""
}

// expandHome replaces a leading "~" with the home directory. It returns "" if that is needed and unknown.
func (h Host) expandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	switch {
	case !ok || rest != "" && !strings.Contains(h.separators(), rest[:1]):
		return path
	case h.Home == "":
		return ""
	}
	return h.join(h.Home, cmp.Or(strings.Replace(rest, "/", h.separators()[:1], 1), h.separators()[:1]))
}

// separators lists the host's path separators, the preferred one first.
func (h Host) separators() string {
	if h.OS == "windows" {
		return `\/`
	}
	return "/"
}

// join appends a path that starts with a separator to a folder.
func (h Host) join(folder, below string) string {
	return strings.TrimRight(folder, h.separators()) + below
}
