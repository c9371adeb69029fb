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
		got["legacy_directory"] = orNull(legacy)
	}
	reads := input[[]struct{ From, To string }](v, "legacy_reads")
	if len(reads) == 0 {
		return got, nil
	}
	temp, err := v.tempDir()
	if err != nil {
		return nil, err
	}
	for i, read := range reads {
		entry, inside := strings.CutPrefix(read.From, legacy+separator)
		if entry = strings.ReplaceAll(entry, separator, "/"); !inside || !filepath.IsLocal(entry) {
			return nil, fmt.Errorf("%s is not in the legacy directory %q", read.From, legacy)
		}
		copied, err := readLegacy(filepath.Join(temp, fmt.Sprint(i)), entry)
		if err != nil {
			return nil, err
		}
		if len(copied) != 1 || dir+native(copied[0]) != read.To {
			return nil, fmt.Errorf("reading %s must write %s, and writes %q in %s", read.From, read.To, copied, dir)
		}
	}
	return got, nil
}

// readLegacy has a cache read an entry that only its legacy folder holds, and returns the entries that it then holds itself.
func readLegacy(temp, entry string) (copied []string, err error) {
	own, legacy, data := filepath.Join(temp, "own"), filepath.Join(temp, "legacy"), []byte("{}")
	c := cache.New(own, legacy, cache.DefaultLimit, func(error) {})
	// No bytes at hand hash to the name of the vector's file, so it stands under the name of those that are.
	digest, name := cache.Digest(data), path.Base(entry)
	standIn := strings.TrimPrefix(digest, "sha256:")
	rendering, isManifest := strings.CutSuffix(name, ".json")
	if isManifest {
		standIn = name
	}
	file := filepath.Join(legacy, path.Dir(entry), standIn)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, data, 0o666)); err != nil {
		return nil, err
	}
	if words, version := strings.Split(rendering, "-"), path.Dir(entry); isManifest {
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
	temp, err := v.tempDir()
	if err != nil {
		return nil, err
	}
	const content = "{}"
	// written returns the one entry that a new cache writes, either with that content or beside it.
	written := func(beside bool, store func(*cache.Cache)) (name, text string) {
		_ = os.RemoveAll(temp) // or the next comparison fails
		store(cache.New(temp, "", cache.DefaultLimit, func(error) {}))
		for entry, data := range entries(temp) {
			if (data != content) == beside {
				name, text = name+entry, data
			}
		}
		return name, text
	}
	download := func(digest string, at time.Time) func(*cache.Cache) {
		return func(c *cache.Cache) {
			_, _ = c.Fetch(ctx, digest, func(context.Context) (cache.Artifact, error) {
				return cache.Artifact{Data: []byte(content), FetchedAt: at}, nil
			})
		}
	}
	switch entry := input[string](v, "entry"); entry {
	case "file":
		name, _ := written(false, download(input[string](v, "digest"), time.Time{}))
		return object{"path": name}, nil
	case "fetched":
		digest := input[string](v, "digest")
		name, _ := written(true, download(digest, time.Now()))
		_, text := written(true, download(digest, input[time.Time](v, "fetched_at")))
		return object{"path": name, "content": orNull(text)}, nil
	case "manifest":
		r := v.rendering()
		key := cache.Key{
			SpecID: input[string](v, "spec_id"), ContentVersion: input[string](v, "content_version"),
			Format: r.Format, Bundle: r.Bundle, Frame: r.Layout == "frame",
		}
		name, _ := written(false, func(c *cache.Cache) { c.PutManifest(key, []byte(content)) })
		return object{"path": name}, nil
	default:
		return nil, fmt.Errorf("the cache keeps no entry of the kind %q", entry)
	}
}
