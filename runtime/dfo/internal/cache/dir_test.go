package cache

import (
	"errors"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/internal/upstream"
)

func host(goos, home string, env map[string]string) Host {
	return Host{OS: goos, Home: home, Getenv: func(name string) string { return env[name] }}
}

func TestDir(t *testing.T) {
	type env = map[string]string
	for _, c := range []struct {
		host       Host
		root, want string
	}{
		{host("linux", "/h", env{"DFO_CACHE_DIR": "/d"}), "/given/", "/given/v1/dfo/cache1"},
		{host("linux", "/h", env{"DFO_CACHE_DIR": "~/d", "BBLOCKS_CACHE_DIR": "/b"}), "", "/h/d/v1/dfo/cache1"},
		{host("linux", "", env{"BBLOCKS_CACHE_DIR": "/b", "XDG_CACHE_HOME": "/x"}), "", "/b/v1/dfo/cache1"},
		{host("linux", "", env{"XDG_CACHE_HOME": "/x"}), "", "/x/readerkit/v1/dfo/cache1"},
		{host("freebsd", "/h", nil), "", "/h/.cache/readerkit/v1/dfo/cache1"},
		{host("linux", "/h", nil), "~", "/h/v1/dfo/cache1"},
		{host("linux", "/h", nil), "~other", "~other/v1/dfo/cache1"},
		{host("darwin", "/h", env{"XDG_CACHE_HOME": "/x"}), "", "/h/Library/Caches/readerkit/v1/dfo/cache1"},
		{host("windows", `C:\h`, env{"LOCALAPPDATA": `E:\l`}), "", `E:\l\readerkit\Cache\v1\dfo\cache1`},
		{host("windows", `C:\h`, nil), "", `C:\h\AppData\Local\readerkit\Cache\v1\dfo\cache1`},
		{host("windows", `C:\h`, nil), "~/d", `C:\h\d\v1\dfo\cache1`},
	} {
		if got, err := c.host.Dir(c.root); got != c.want || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, c.want)
		}
	}
	if _, err := host("linux", "", nil).Dir(""); !errors.Is(err, ErrNoHome) {
		t.Errorf("without a home: got %v", err)
	}
}

func TestDirVectors(t *testing.T) {
	for _, v := range upstream.Vectors[struct {
		Name, Platform, Home, Directory string
		CacheDir                        string `json:"cache_dir"`
		Env                             map[string]string
	}](t, "cache-dir") {
		h := host(strings.Replace(v.Platform, "macos", "darwin", 1), v.Home, v.Env)
		if got, err := h.Dir(v.CacheDir); got != v.Directory || err != nil {
			t.Errorf("%s: got %q, %v, want %q", v.Name, got, err, v.Directory)
		}
	}
}

func TestLayoutVectors(t *testing.T) {
	for _, v := range upstream.Vectors[struct {
		Name, Entry, Digest, Path string
		SpecID                    string `json:"spec_id"`
		ContentVersion            string `json:"content_version"`
		Rendering                 struct {
			Format, Layout string
			Bundle         bool
		}
	}](t, "cache-layout") {
		got, _ := filePath(v.Digest)
		if r := v.Rendering; v.Entry == "manifest" {
			got, _ = Key{v.SpecID, v.ContentVersion, r.Format, r.Bundle, r.Layout == "frame"}.path()
		}
		if got != v.Path {
			t.Errorf("%s: got %q, want %q", v.Name, got, v.Path)
		}
	}
}
