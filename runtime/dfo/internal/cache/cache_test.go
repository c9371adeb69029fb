package cache

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo/internal/atomicfile"
)

var key = Key{SpecID: "spec_1", ContentVersion: "cv_1", Format: "parquet"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a cache whose every write must succeed.
func open(t *testing.T, dir string, limit int64) *Cache {
	return New(dir, "", limit, func(err error) { t.Error(err) })
}

// fetch fetches text and reports whether the cache had it.
func fetch(t *testing.T, c *Cache, text string) (hit bool) {
	t.Helper()
	hit = true
	data, err := c.Fetch(t.Context(), Digest([]byte(text)), func(context.Context) (Artifact, error) {
		hit = false
		return Artifact{Data: []byte(text)}, nil
	})
	if err != nil || string(data.Data) != text || data.Cached != hit {
		t.Errorf("got %.20q, %v, want %.20q", data.Data, err, text)
	}
	return hit
}

func nameOf(text string) string { return "files/sha256/" + Digest([]byte(text))[len("sha256:"):] }

func plant(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
	touch(path)
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			got = append(got, name)
		}
		return err
	}))
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got files %q, want %q", got, want)
	}
}

func TestEntriesOutliveTheCache(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir, DefaultLimit)
	if fetch(t, first, "rows") {
		t.Error("a hit in an empty cache")
	}
	first.PutManifest(Key{"spec_1", "cv_1", "csv", true, true}, []byte("{}"))
	first.PutManifest(key, []byte("1"))
	first.PutManifest(key, []byte("2"))
	wantFiles(t, dir, nameOf("rows"), "manifests/spec_1/cv_1/parquet.json", "manifests/spec_1/cv_1/csv-bundle-frame.json")

	second := open(t, dir, DefaultLimit)
	if manifest := manifestOf(second, key); !fetch(t, second, "rows") || manifest != "2" {
		t.Errorf("a miss, or the manifest %q", manifest)
	}
}

func TestCorruptEntriesAreMisses(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, DefaultLimit)
	plant(t, dir, nameOf("rows"), "rots")
	plant(t, dir, "manifests/spec_1/cv_1/parquet.json", `{"artifacts": [`)
	if manifestOf(c, key) != "" {
		t.Error("a manifest that is cut short is a hit")
	}
	if fetch(t, c, "rows") || !fetch(t, c, "rows") {
		t.Error("want a miss that repairs the entry")
	}
}

func TestAMalformedDigestStoresNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := open(t, filepath.Join(dir, "cache"), DefaultLimit).Fetch(t.Context(), "sha256:../../../x", func(context.Context) (Artifact, error) { return Artifact{Data: []byte("rows")}, nil })
	must(t, err)
	wantFiles(t, dir)
}

func TestNamesStayInsideTheFolder(t *testing.T) {
	outer := t.TempDir()
	c := open(t, filepath.Join(outer, "a", "b", "cache"), DefaultLimit)
	for _, name := range []string{"", ".", "..", "../..", `..\..`, "/abs", "C:", "a/b", "a\x00", "a\n", "../" + strings.Repeat("0", 61)} {
		for _, k := range []Key{{name, "cv_1", "parquet", false, false}, {"spec_1", name, "parquet", false, false}, {"spec_1", "cv_1", name, false, false}} {
			c.PutManifest(k, []byte("{}"))
		}
		if path := filePath("sha256:" + name); path != "" {
			t.Errorf("the digest %q names %s", name, path)
		}
	}
	wantFiles(t, outer)
}

func TestFetchSucceedsWhenNothingIsStored(t *testing.T) {
	dir := t.TempDir()
	plant(t, dir, "file", "")
	plant(t, dir, "taken/"+nameOf("rows")+"/child", "")
	reports := 0
	count := func(error) { reports++ }
	for _, c := range []*Cache{
		nil,
		New(filepath.Join(dir, "file"), "", DefaultLimit, count),
		New(filepath.Join(dir, "taken"), "", DefaultLimit, count),
		New(filepath.Join(dir, "small"), "", 3, count),
	} {
		fetch(t, c, "rows")
		if _, ok := c.File(Digest([]byte("rows"))); ok {
			t.Error("a hit")
		}
	}
	wantFiles(t, dir, "file", "taken/"+nameOf("rows")+"/child")
	if reports != 3 {
		t.Errorf("%d reports, want 3", reports)
	}
}

func TestOneDownloadSurvivesItsCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// With no room on disk, only the download under way can serve the others.
		c, rows := New(t.TempDir(), "", 0, func(error) {}), []byte("rows")
		downloads := 0
		get := func(ctx context.Context) (Artifact, error) {
			downloads++
			select {
			case <-ctx.Done():
				return Artifact{}, ctx.Err()
			case <-time.After(time.Minute):
				return Artifact{Data: rows}, nil
			}
		}
		var callers sync.WaitGroup
		// The first gives up while downloading, and the second while waiting.
		for _, patience := range []time.Duration{2 * time.Second, time.Second, time.Hour, time.Hour, time.Hour} {
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				data, err := c.Fetch(ctx, Digest(rows), get)
				if patient := patience == time.Hour; bytes.Equal(data.Data, rows) != patient || errors.Is(err, context.DeadlineExceeded) == patient {
					t.Errorf("with %v: got %q, %v", patience, data.Data, err)
				}
			})
			synctest.Wait()
		}
		callers.Wait()
		if downloads != 2 {
			t.Errorf("%d downloads, want one that is given up and one that ends", downloads)
		}
	})
}

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		c := open(t, dir, 12)
		plant(t, dir, "files/sha256/notes.txt", "not the cache's, and over its limit")
		c.PutManifest(key, []byte("{}"))
		for _, text := range []string{"aaaa", "bbbb", "cccc", "aaaa", "dddd"} {
			time.Sleep(time.Second)
			fetch(t, c, text)
		}
		wantFiles(t, dir, nameOf("aaaa"), nameOf("cccc"), nameOf("dddd"), "files/sha256/notes.txt")
	})
}

func TestKilledWriterIsClearedUpLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		plant(t, dir, "files/sha256/"+atomicfile.TempPrefix+"KILLED", "ro")
		time.Sleep(2 * abandonedAfter)
		plant(t, dir, "files/sha256/"+atomicfile.TempPrefix+"WRITING", "ro")
		fetch(t, open(t, dir, DefaultLimit), "rows")
		wantFiles(t, dir, nameOf("rows"), "files/sha256/"+atomicfile.TempPrefix+"WRITING")
	})
}

// What a killed writer left may be what fills the disk.
func TestFailedWriteClearsUpToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		plant(t, dir, "files/sha256/"+atomicfile.TempPrefix+"KILLED", "ro")
		plant(t, dir, nameOf("rows")+"/child", "")
		time.Sleep(2 * abandonedAfter)
		fetch(t, New(dir, "", DefaultLimit, func(error) {}), "rows")
		wantFiles(t, dir, nameOf("rows")+"/child")
	})
}

// Another process may have just made the folder for a manifest of its own.
func TestAnEmptiedFolderGoesOnlyOnceAbandoned(t *testing.T) {
	dir := t.TempDir()
	c, folder := open(t, dir, 0), filepath.Join(dir, "manifests/spec_1/cv_1")
	plant(t, folder, "parquet.json", "{}")
	c.sweep()
	wantFiles(t, dir)

	long := time.Now().Add(-2 * abandonedAfter)
	must(t, os.Chtimes(folder, long, long))
	c.sweep()
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the abandoned folder: %v", err)
	}
}

// Caches share nothing but their folder, as those of two processes do.
func TestSharedFolderShowsOnlyWholeEntries(t *testing.T) {
	dir := t.TempDir()
	manifest := []byte(`"` + strings.Repeat("m", 1<<17) + `"`)
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			c := New(dir, "", DefaultLimit, func(error) {}) // Windows refuses to replace an open file
			for range 20 {
				fetch(t, c, "rows")
				c.PutManifest(key, manifest)
				if got, err := os.ReadFile(filepath.Join(dir, "manifests/spec_1/cv_1/parquet.json")); err == nil && !bytes.Equal(got, manifest) {
					t.Errorf("read %d bytes of %d", len(got), len(manifest))
				}
			}
		})
	}
	users.Wait()
	wantFiles(t, dir, nameOf("rows"), "manifests/spec_1/cv_1/parquet.json")
}

// manifestOf returns the manifest under k, or "" for a miss.
func manifestOf(c *Cache, k Key) (manifest string) {
	if !c.Manifest(k, func(data []byte) bool { manifest = string(data); return json.Valid(data) }) {
		return ""
	}
	return manifest
}

func fetchAt(t *testing.T, c *Cache, text string, at time.Time) {
	t.Helper()
	_, err := c.Fetch(t.Context(), Digest([]byte(text)), func(context.Context) (Artifact, error) {
		return Artifact{Data: []byte(text), FetchedAt: at}, nil
	})
	must(t, err)
}

func TestFetchTime(t *testing.T) {
	dir := t.TempDir()
	c, entry := open(t, dir, DefaultLimit), fetchedPath(nameOf("rows"))
	fetchAt(t, c, "rows", time.Date(2031, 3, 4, 7, 0, 9, 9e8, time.FixedZone("", 2*3600)))
	if text, _ := os.ReadFile(filepath.Join(dir, entry)); string(text) != "2031-03-04T05:00:09Z" {
		t.Errorf("the entry holds %q", text)
	}
	if got, _ := c.File(Digest([]byte("rows"))); got.FetchedAt != time.Date(2031, 3, 4, 5, 0, 9, 0, time.UTC) {
		t.Errorf("fetched at %v", got.FetchedAt)
	}
	plant(t, dir, entry, "on Tuesday")
	if got, ok := c.File(Digest([]byte("rows"))); !ok || !got.FetchedAt.IsZero() {
		t.Errorf("with a damaged time: hit %v, fetched at %v", ok, got.FetchedAt)
	}
}

func TestFetchTimesCountAndGoWithTheirArtifacts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		c := open(t, dir, 2*(4+20))
		plant(t, dir, fetchedPath(nameOf("gone")), "2031-03-04T05:00:09Z")
		for _, text := range []string{"aaaa", "bbbb", "cccc"} {
			time.Sleep(time.Second)
			fetchAt(t, c, text, time.Now())
		}
		wantFiles(t, dir, nameOf("bbbb"), nameOf("cccc"), fetchedPath(nameOf("bbbb")), fetchedPath(nameOf("cccc")))
	})
}

func TestLegacyEntriesAreCopiedAndLeftAlone(t *testing.T) {
	dir, legacy := t.TempDir(), t.TempDir()
	old := map[string]string{
		nameOf("rows"): "rows", fetchedPath(nameOf("rows")): "2031-03-04T05:00:09Z", nameOf("good"): "evil",
		"manifests/spec_1/cv_1/parquet.json": "1", "manifests/spec_1/cv_2/parquet.json": "2", "manifests/spec_1/cv_3/parquet.json": "{",
	}
	long := time.Now().Add(-2 * abandonedAfter).Truncate(time.Second)
	for name, text := range old {
		plant(t, legacy, name, text)
		must(t, os.Chtimes(filepath.Join(legacy, name), long, long))
	}
	plant(t, dir, "manifests/spec_1/cv_2/parquet.json", "22")
	plant(t, dir, fetchedPath(nameOf("rows")), "2030-01-01T00:00:00Z")

	c := New(dir, legacy, 10, func(err error) { t.Error(err) }) // the legacy folder alone is over this limit
	for range 2 {
		if got, ok := c.File(Digest([]byte("rows"))); !ok || !got.FetchedAt.IsZero() {
			t.Errorf("hit %v, fetched at %v", ok, got.FetchedAt)
		}
	}
	if _, ok := c.File(Digest([]byte("good"))); ok {
		t.Error("a file with other bytes is a hit")
	}
	for version, want := range map[string]string{"cv_1": "1", "cv_2": "22", "cv_3": ""} {
		if got := manifestOf(c, Key{SpecID: "spec_1", ContentVersion: version, Format: "parquet"}); got != want {
			t.Errorf("%s: got %q, want %q", version, got, want)
		}
	}
	wantFiles(t, dir, nameOf("rows"), "manifests/spec_1/cv_1/parquet.json", "manifests/spec_1/cv_2/parquet.json")
	for name := range old {
		if info, err := os.Stat(filepath.Join(legacy, name)); err != nil || !info.ModTime().Equal(long) {
			t.Errorf("%s was changed: %v", name, err)
		}
	}
}

func TestVersionsComeNewestFirst(t *testing.T) {
	dir, legacy := filepath.Join(t.TempDir(), "[a]*"), t.TempDir()
	plant(t, dir, "manifests/spec_1/cv_a/parquet.json", `{"prepared_at":"2030-01-01T09:00:00+09:00"}`)
	plant(t, dir, "manifests/spec_1/cv_b/parquet.json", `{"prepared_at":"2030-01-01T01:00:00.5Z"}`)
	plant(t, dir, "manifests/spec_1/cv_0/parquet.json", `{}`)
	plant(t, dir, "manifests/spec_1/cv_d/parquet-frame.json", `{"prepared_at":"2040-01-01T00:00:00Z"}`)
	plant(t, dir, "manifests/spec_2/cv_e/parquet.json", `{"prepared_at":"2040-01-01T00:00:00Z"}`)
	plant(t, dir, "manifests/spec_1/cv_f/parquet.json", `{"prepared_at":`)
	plant(t, legacy, "manifests/spec_1/cv_a/parquet.json", `{"prepared_at":"2040-01-01T00:00:00Z"}`)
	plant(t, legacy, "manifests/spec_1/cv_c/parquet.json", `{"prepared_at":"2031-01-01T00:00:00Z"}`)
	if got := New(dir, legacy, DefaultLimit, nil).Versions(key); !slices.Equal(got, []string{"cv_c", "cv_b", "cv_a", "cv_0"}) {
		t.Errorf("got %q", got)
	}
}
