package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

type env = map[string]string

func hostWith(variables env) Host {
	return Host{OS: "linux", Getenv: func(name string) string { return variables[name] }}
}

// hostWithFile has a home, and a credentials file in it unless text is nil.
func hostWithFile(t *testing.T, variables env, text *string) Host {
	h := hostWith(variables)
	h.Home = t.TempDir()
	if path := filepath.Join(h.Home, ".config/dfo/credentials.toml"); text != nil {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(*text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	e, _ := errors.AsType[*Error](err)
	return string(e.Code)
}

func TestBaseURL(t *testing.T) {
	for raw, want := range map[string]BaseURL{
		"https://DFO.test/v2//":  {"https://DFO.test/v2", "https://DFO.test", "https://dfo.test:443", true},
		"http://dfo.test:81":     {"http://dfo.test:81", "http://dfo.test:81", "http://dfo.test:81", false},
		"http://localhost/a%2Fb": {"http://localhost/a%2Fb", "http://localhost", "http://localhost:80", true},
		"http://127.0.0.9/..a":   {"http://127.0.0.9/..a", "http://127.0.0.9", "http://127.0.0.9:80", true},
		"http://[::1]:9/":        {"http://[::1]:9", "http://[::1]:9", "http://[::1]:9", true},
		"http://127.0.0.1.test":  {"http://127.0.0.1.test", "http://127.0.0.1.test", "http://127.0.0.1.test:80", false},
	} {
		if got, err := hostWith(env{"DFO_BASE_URL": raw}).BaseURL(nil); got != want {
			t.Errorf("%s: got %v, %v", raw, got, err)
		}
	}
	for _, raw := range []string{
		"", "dfo.test", "ws://dfo.test", "https://", "https://:443", "https://me:hunter2@dfo.test", "https://@dfo.test",
		"https://dfo.test?", "https://dfo.test#", "https://dfo.test/./a", "https://dfo.test/%2E%2e", `https://dfo.test/a\b`,
		"https://dfo.test:", "https://dfo.test:0", "https://dfo.test:65536", "https://dfo.test:+1", "https://dfo.test/é", " https://dfo.test",
		"http://127.1", "http://2130706433", "http://0177.0.0.1", "http://0X7f000001", "http://127.0.0.1.",
	} {
		if _, err := hostWith(nil).BaseURL(&raw); codeOf(err) != "base_url_invalid" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", raw, err)
		}
	}
	if got, _ := hostWith(nil).BaseURL(nil); got.URL != "https://developmentfinance.org/api/v1" {
		t.Errorf("the default is %s", got.URL)
	}
}

func TestCredentialsPath(t *testing.T) {
	both := env{"XDG_CONFIG_HOME": "/x", "APPDATA": `D:\a`}
	for _, c := range []struct {
		os, home string
		env      env
		want     string
	}{
		{"darwin", "/h", nil, "/h/.config/dfo/credentials.toml"},
		{"linux", "/h", both, "/x/dfo/credentials.toml"},
		{"windows", `C:\h`, both, `D:\a\dfo\credentials.toml`},
		{"windows", `C:\h`, nil, `C:\h\AppData\Roaming\dfo\credentials.toml`},
		{"linux", "/h", env{"DFO_CREDENTIALS_FILE": "~/k", "XDG_CONFIG_HOME": "/x"}, "~/k"},
		{"linux", "", nil, ""},
	} {
		if got := (Host{c.os, c.home, hostWith(c.env).Getenv}).CredentialsPath(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

var credentialsFiles = map[string]string{
	"\ufeff# mine\r\n\r\n [a-1]\t\r\nkey\t=\"é #1\"\r\n[b]": "map[a-1:map[key:é #1] b:map[]]",
	"\n\nx = \"\"":                  "outside_table 3",
	"[a]\n[b]\n[a]":                 "duplicate_table 3",
	"[a]\nx = \"\"\nx = \"\"":       "duplicate_key 3",
	"[a]\nx = \"a\tb\"":             "invalid_line 2",
	"[a]\nx = \"\xe9\"":             "invalid_line 2",
	"[a]\nx = \"1\"\r\r\n":          "invalid_line 2",
	"# mine\r[a]\rx = \"1\"\r":      "invalid_line 1",
	"[a] # mine":                    "invalid_line 1",
	"\xff\xfe[\x00a\x00]\x00\n\x00": "invalid_line 1",
}

func TestParseCredentials(t *testing.T) {
	for text, want := range credentialsFiles {
		found, bad := ParseCredentials(text)
		got := fmt.Sprint(found)
		if bad != nil {
			got = fmt.Sprint(bad.Reason, " ", bad.Number)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzParseCredentials(f *testing.F) {
	for text := range credentialsFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, bad := ParseCredentials(text)
		if bad != nil {
			if bad.Number < 1 || bad.Number > strings.Count(text, "\n")+1 {
				t.Errorf("there is no line %d", bad.Number)
			}
			return
		}
		var written strings.Builder
		for name, entries := range found {
			fmt.Fprintf(&written, "[%s]\n", name)
			for name, value := range entries {
				fmt.Fprintf(&written, "%s=\"%s\"\n", name, value)
			}
		}
		if again, _ := ParseCredentials(written.String()); !reflect.DeepEqual(again, found) {
			t.Errorf("%v reads back as %v", found, again)
		}
	})
}

func TestKey(t *testing.T) {
	const file = "[default]\nkey = \"mine\"\n[work]\nkey = \"ours\"\n[empty]\n"
	for _, c := range []struct {
		argument, file *string
		env            env
		want           string
	}{
		{new("given"), new("broken"), env{"DFO_API_KEY": "set"}, "given"},
		{nil, new("broken"), env{"DFO_API_KEY": "set"}, "set"},
		{nil, new(file), nil, "mine"},
		{nil, new(file), env{"DFO_PROFILE": "work"}, "ours"},
		{nil, new("[work]"), nil, ""},
		{nil, nil, env{"DFO_PROFILE": "work"}, ""},
		{nil, nil, env{"XDG_CONFIG_HOME": "settings.go"}, ""},
		{new(""), nil, nil, "key_empty"},
		{nil, nil, env{"DFO_API_KEY": "clé"}, "key_invalid"},
		{nil, new("[default]\nkey = \"a b\""), nil, "key_invalid"},
		{nil, new(""), env{"DFO_PROFILE": "work"}, "profile_not_found"},
		{nil, new(file), env{"DFO_PROFILE": "empty"}, "profile_without_key"},
		{nil, new("[default]\nkey = hunter2"), nil, "credentials_file_invalid"},
		{nil, new(file + strings.Repeat("\n", maxCredentialsBytes)), nil, "credentials_file_invalid"},
		{nil, nil, env{"DFO_CREDENTIALS_FILE": "."}, "credentials_file_unreadable"},
	} {
		key, err := hostWithFile(t, c.env, c.file).Key(c.argument)
		if key+codeOf(err) != c.want || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("got %q, %v, want %s", key, err, c.want)
		}
	}
}

func TestCheckKeyFormat(t *testing.T) {
	// The CRC-32 of "123456789" is the standard's check value, 0xCBF43926.
	for key, want := range map[string]string{
		"dfo_k_1234567893jZRME": "",
		"dfo_p_1234567893jZRME": "",
		"dfo_k_1234567883jZRME": "key_checksum_mismatch",
		"dfo_k_000000":          "key_checksum_mismatch",
		"dfo_k_":                "key_checksum_mismatch",
		"dfo_k_1234_67893jZRME": "key_not_base62",
		"dfo_live_123":          "key_unknown_prefix",
	} {
		if got := cmp.Or(CheckKeyFormat(key), new(Error)); string(got.Code) != want {
			t.Errorf("%s: got %q, want %q", key, got.Code, want)
		}
	}
}

func TestCheckHeaders(t *testing.T) {
	if err := CheckHeaders(http.Header{"X-Dfo-Client-Id": {"é 1"}, "Empty": nil}); err != nil {
		t.Error(err)
	}
	for _, header := range []http.Header{{"X-dfo-CLIENT": nil}, {"A": {"", "b\tc"}}, {"A": {"\x7f"}}, {"A B": {""}}, {"": {""}}} {
		if err := CheckHeaders(header); codeOf(err) != "header_invalid" {
			t.Errorf("%q: got %v", header, err)
		}
	}
}

func TestIdentity(t *testing.T) {
	for release, want := range map[string]string{"go1.26.3 X:jsonv2": "c/1 (Go 1.26)", "devel go1.27-abc": "c/1 (Go 1.27)", "devel": "c/1 (Go)"} {
		if got := Identity("c", "1", "Go", release); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
