package scenario_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dfogen/dfogen/runtime/scenario"
)

const ping = `{"request": {"method": "GET", "path": "/ping"}, "response": {"status": 200}}`

func recorded(base string) string { return fmt.Sprintf(`{"kind": "recorded", "base_url": %q}`, base) }

func derived(parent string) string {
	return fmt.Sprintf(`{"kind": "synthetic", "derived_from": %q}`, parent)
}

func record(name, origin string, exchanges ...string) *fstest.MapFile {
	return &fstest.MapFile{Data: fmt.Appendf(nil, "{\"format_version\": 1, \"name\": %q,\n\"origin\": %s,\n\"exchanges\": [%s]}",
		name, origin, strings.Join(exchanges, ","))}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestBaseURL(t *testing.T) {
	const one, two = "https://one.example/api", "https://two.example"
	for name, test := range map[string]struct {
		origins    map[string]string
		want, fail string
	}{
		"its own":          {origins: map[string]string{"a": recorded(one + "/"), "b": recorded(two)}, want: one},
		"a grandparent's":  {origins: map[string]string{"a": derived("b"), "b": derived("d"), "c": recorded(one), "d": recorded(two)}, want: two},
		"the shared one":   {origins: map[string]string{"a": derived("gone"), "b": recorded(one), "c": recorded(one)}, want: one},
		"a broken parent":  {origins: map[string]string{"a": derived("b"), "b": "{", "c": recorded(one)}, want: one},
		"a cycle":          {origins: map[string]string{"a": derived("b"), "b": derived("a")}, want: scenario.DefaultBaseURL},
		"a parent outside": {origins: map[string]string{"a": derived("../b")}, want: scenario.DefaultBaseURL},
		"none shared":      {origins: map[string]string{"a": derived("gone"), "b": recorded(one), "c": recorded(two)}, fail: "differ in base_url"},
		"a relative one":   {origins: map[string]string{"a": recorded("/api")}, fail: "not an absolute URL"},
	} {
		t.Run(name, func(t *testing.T) {
			fsys := fstest.MapFS{}
			for name, origin := range test.origins {
				fsys[name+".json"] = record(name, origin, ping)
			}
			s, err := scenario.Load(fsys, "a")
			if test.fail != "" {
				wantError(t, err, test.fail)
			} else if err != nil || s.BaseURL.String() != test.want {
				t.Errorf("got %+v, %v; want the base URL %s", s, err, test.want)
			}
		})
	}
}

func TestLoadRefusesABrokenRecord(t *testing.T) {
	for _, test := range []struct{ old, edited, want string }{
		{`"format_version": 1`, `"format_version": 2`, "format_version must be 1"},
		{`"name": "a"`, `"name": "b"`, `name is "b"`},
		{`"name"`, `"title": "", "name"`, `unknown field "title"`},
		{`"exchanges": [`, `"exchanges": [,`, "a.json: line 3"},
		{`]}`, `]} {}`, "after top-level value"},
		{ping, ``, "no exchange"},
		{`"path"`, `"url": "https://x.example/", "path"`, "exchange 1: a request needs exactly one"},
		{`200`, `42`, "42 is not an HTTP status"},
		{`200`, `200, "json": null, "body_file": "a.bin"`, "both json and body_file"},
		{`200`, `200, "body_file": "gone.bin"`, "gone.bin"},
		{`200`, `200, "body_file": "../a.bin"`, "beside the record"},
		{`200`, `200, "body_file": "sub/a.bin"`, "beside the record"},
		{`200`, `200, "body_file": "..\\a.bin"`, "beside the record"},
		{`200`, `200, "body_file": ".."`, "beside the record"},
		{`200`, `200, "body_file": "sub"`, "not a regular file"},
		{`200`, `200, "body_file": "link.bin"`, "not a regular file"},
	} {
		file := record("a", derived("b"), ping)
		file.Data = []byte(strings.Replace(string(file.Data), test.old, test.edited, 1))
		_, err := scenario.Load(fstest.MapFS{
			"a.json":    file,
			"a.bin":     {},
			"sub/a.bin": {},
			"link.bin":  {Mode: fs.ModeSymlink, Data: []byte("sub/a.bin")},
		}, "a")
		wantError(t, err, test.want)
	}
}

func TestLoadRefusesAHugeFileUnread(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.json")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 256<<20+1)); err != nil {
		t.Fatal(err)
	}
	_, err := scenario.Load(os.DirFS(dir), "a")
	wantError(t, err, "larger than 256 MiB")
}

func TestLoadReadsARecordSavedOnWindows(t *testing.T) {
	file := record("a", derived("b"), ping)
	file.Data = []byte("\uFEFF" + strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
	s, err := scenario.Load(fstest.MapFS{"a.json": file}, "a")
	if err != nil || s.Exchanges[0].Request.String() != "GET /ping" || s.Source[0] != '{' {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestSelect(t *testing.T) {
	folder, err := scenario.Open(fstest.MapFS{"fetch.json": {}, "fetch-ref.json": {}, "fetch.parquet": {}, "._fetch.json": {}, "dir.json/a.json": {}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := folder.Select(); err != nil || !slices.Equal(got, []string{"fetch", "fetch-ref"}) {
		t.Errorf("all names: %q, %v", got, err)
	}
	if got, err := folder.Select("fetch-ref", "fetch", "fetch-ref"); err != nil || !slices.Equal(got, []string{"fetch-ref", "fetch"}) {
		t.Errorf("repeated names: %q, %v", got, err)
	}
	_, unknown := folder.Select("fetch", "ref.json")
	wantError(t, unknown, `no scenario is named "ref.json"; try fetch-ref`)
	_, empty := scenario.Open(fstest.MapFS{"README": {}})
	if !errors.Is(unknown, scenario.ErrNotFound) || !errors.Is(empty, scenario.ErrNotFound) {
		t.Errorf("want ErrNotFound, got %v and %v", unknown, empty)
	}
}
