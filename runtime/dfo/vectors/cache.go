package vectors

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
)

func cacheDir(_ context.Context, v *vector) (object, error) {
	host := v.host()
	dir, legacy, err := host.CacheDirs(input[string](v, "cache_dir"))
	if err != nil {
		return refused(err)
	}
	separator := "/"
	if host.OS == "windows" {
		separator = `\`
	}
	native := func(slashed string) string { return separator + strings.ReplaceAll(slashed, "/", separator) }
	got := object{"directory": dir, "root": strings.TrimSuffix(dir, native(rules.CacheDirSubfolder))}
	if v.has("legacy_directory") { // which a contract from before there was one does not state
		got["legacy_directory"] = jsontree.OrNull(legacy)
	}
	for i, read := range input[[]struct{ From, To string }](v, "legacy_reads") {
		entry, inside := strings.CutPrefix(read.From, legacy+separator)
		if entry = strings.ReplaceAll(entry, separator, "/"); !inside || !filepath.IsLocal(entry) {
			return nil, fmt.Errorf("%s is not in the legacy directory %q", read.From, legacy)
		}
		copied, err := readLegacy(filepath.Join(v.temp, fmt.Sprint(i)), entry)
		if err != nil {
			return nil, err
		}
		if len(copied) != 1 || dir+native(copied[0]) != read.To {
			return nil, fmt.Errorf("reading %s must write %s, and writes %q in %s", read.From, read.To, copied, dir)
		}
	}
	return got, nil
}

// entryContent is what each check stores as an artifact or a manifest.
const entryContent = "{}"

// readLegacy has a cache read an entry that only its legacy folder holds, and returns the entries that it then holds itself.
func readLegacy(temp, entry string) (copied []string, err error) {
	own, legacy := filepath.Join(temp, "own"), filepath.Join(temp, "legacy")
	version, name := path.Dir(entry), path.Base(entry)
	rendering, isManifest := strings.CutSuffix(name, ".json")
	// An artifact is named for its digest. No bytes at hand have the vector's, so another name stands in for it.
	digest, standIn := cache.Digest([]byte(entryContent)), name
	if !isManifest {
		standIn = strings.TrimPrefix(digest, "sha256:")
	}
	if err := writeFile(filepath.Join(legacy, version, standIn), entryContent); err != nil {
		return nil, err
	}
	c := cache.New(own, legacy, cache.DefaultLimit, func(error) {})
	if words := strings.Split(rendering, "-"); isManifest {
		c.Manifest(cache.Key{
			SpecID: path.Base(path.Dir(version)), ContentVersion: path.Base(version),
			Format: words[0], Bundle: slices.Contains(words, "bundle"), Frame: slices.Contains(words, "frame"),
		}, func([]byte) bool { return true })
	} else {
		c.File(digest)
	}
	for entry := range entries(own) {
		copied = append(copied, strings.Replace(entry, standIn, name, 1))
	}
	return copied, nil
}

func writeFile(name, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600))
}

// entries returns the content of each file in a folder, by slash path.
func entries(dir string) map[string]string {
	found, folder := map[string]string{}, os.DirFS(dir)
	_ = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := fs.ReadFile(folder, name); err == nil {
			found[name] = string(data)
		}
		return nil
	})
	return found
}

// cacheLayout stores an entry, and sees where it went.
func cacheLayout(ctx context.Context, v *vector) (object, error) {
	c := cache.New(v.temp, "", cache.DefaultLimit, func(error) {})
	// written returns the entry that the cache has written, either with entryContent or beside it, and empties the cache.
	// Several such entries give their names run together, which no vector expects.
	written := func(beside bool) (name, text string) {
		for entry, data := range entries(v.temp) {
			if (data != entryContent) == beside {
				name, text = name+entry, data
			}
		}
		_ = os.RemoveAll(v.temp) // or the next comparison fails
		return name, text
	}
	download := func(digest string, at time.Time) {
		_, _ = c.Fetch(ctx, digest, func(context.Context) (cache.Artifact, error) {
			return cache.Artifact{Data: []byte(entryContent), FetchedAt: at}, nil
		})
	}
	switch entry := input[string](v, "entry"); entry {
	case "file":
		download(input[string](v, "digest"), time.Time{})
	case "manifest":
		r := v.rendering()
		c.PutManifest(cache.Key{
			SpecID: input[string](v, "spec_id"), ContentVersion: input[string](v, "content_version"),
			Format: r.Format, Bundle: r.Bundle, Frame: r.Layout == "frame",
		}, []byte(entryContent))
	case "fetched":
		// A vector states the path even of an entry that its own time does not write.
		digest := input[string](v, "digest")
		download(digest, time.Now())
		name, _ := written(true)
		download(digest, input[time.Time](v, "fetched_at"))
		_, text := written(true)
		return object{"path": name, "content": jsontree.OrNull(text)}, nil
	default:
		return nil, fmt.Errorf("the cache keeps no entry of the kind %q", entry)
	}
	name, _ := written(false)
	return object{"path": name}, nil
}
