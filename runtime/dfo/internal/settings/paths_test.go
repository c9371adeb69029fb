package settings

import (
	"strings"
	"testing"
)

func hostOn(goos, home string, variables env) Host {
	return Host{OS: strings.Replace(goos, "macos", "darwin", 1), Home: home, Getenv: hostWith(variables).Getenv}
}

func TestCacheDirs(t *testing.T) {
	for _, c := range []struct {
		host                   Host
		root, wantRoot, legacy string
	}{
		{hostOn("linux", "/h", env{"DFO_CACHE_DIR": "/d"}), "/given/", "/given", ""},
		{hostOn("linux", "/h", env{"DFO_CACHE_DIR": "~/d", "BBLOCKS_CACHE_DIR": "/b"}), "", "/h/d", ""},
		{hostOn("linux", "", env{"BBLOCKS_CACHE_DIR": "/b", "XDG_CACHE_HOME": "/x"}), "", "/b", ""},
		{hostOn("linux", "", env{"XDG_CACHE_HOME": "/x/"}), "", "/x/dfo", "/x/readerkit"},
		{hostOn("linux", "/h", env{"XDG_CACHE_HOME": "~/x"}), "", "/h/x/dfo", "/h/x/readerkit"},
		{hostOn("freebsd", "/h", nil), "", "/h/.cache/dfo", "/h/.cache/readerkit"},
		{hostOn("linux", "/h", nil), "~", "/h", ""},
		{hostOn("linux", "/", nil), "~", "", ""},
		{hostOn("linux", "/h", nil), "~other", "~other", ""},
		{hostOn("darwin", "/h", env{"XDG_CACHE_HOME": "/x"}), "", "/h/Library/Caches/dfo", "/h/Library/Caches/readerkit"},
		{hostOn("windows", `C:\h`, env{"LOCALAPPDATA": `E:\l`}), "", `E:\l\dfo\Cache`, `E:\l\readerkit\Cache`},
		{hostOn("windows", `C:\h`, nil), "", `C:\h\AppData\Local\dfo\Cache`, `C:\h\AppData\Local\readerkit\Cache`},
		{hostOn("windows", `C:\h`, nil), "~/d", `C:\h\d`, ""},
	} {
		below := strings.ReplaceAll("/v1/dfo/cache1", "/", c.host.separators()[:1])
		if c.legacy != "" {
			c.legacy += below
		}
		if dir, legacy, err := c.host.CacheDirs(c.root); dir != c.wantRoot+below || legacy != c.legacy || err != nil {
			t.Errorf("got %q, %q, %v, want %q, %q", dir, legacy, err, c.wantRoot+below, c.legacy)
		}
	}
	for _, root := range []string{"", "~/d"} {
		if _, _, err := hostWith(nil).CacheDirs(root); codeOf(err) != "invalid_argument" {
			t.Errorf("%q without a home: got %v", root, err)
		}
	}
}
