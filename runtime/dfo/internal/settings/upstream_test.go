package settings

import (
	"cmp"
	"fmt"
	"net/http"
	"testing"

	"github.com/dfogen/dfogen/internal/upstream"
)

// vector has the members of every rule's vectors.
type vector struct {
	Name, Platform, Home, Path, Text, URL, Key, Verdict, Reason, Client, Version, Value, Directory string

	Env      map[string]string
	Headers  map[string]string
	Profiles profiles
	File     *string
	CacheDir string  `json:"cache_dir"`
	Legacy   string  `json:"legacy_directory"`
	BaseURL  *string `json:"base_url"`
	APIKey   any     `json:"api_key"`
	Runtime  struct{ Name, Version string }
	Error    struct {
		Reason string
		Line   int
	}
}

// outcomes gives, for each rule, what this package makes of a vector and what the vector expects.
var outcomes = map[string]func(*testing.T, vector) (got, want string){
	"base-url": func(_ *testing.T, v vector) (string, string) {
		base, err := hostWith(v.Env).BaseURL(v.BaseURL)
		return base.URL + codeOf(err), v.URL + v.Error.Reason
	},
	"credentials-path": func(_ *testing.T, v vector) (string, string) {
		return hostOn(v.Platform, v.Home, v.Env).CredentialsPath(), v.Path
	},
	"cache-dir": func(_ *testing.T, v vector) (string, string) {
		dir, legacy, err := hostOn(v.Platform, v.Home, v.Env).CacheDirs(v.CacheDir)
		return dir + " " + legacy + codeOf(err), v.Directory + " " + v.Legacy
	},
	"credentials-file": func(_ *testing.T, v vector) (string, string) {
		found, bad := parseCredentials(v.Text)
		bad = cmp.Or(bad, new(badLine))
		return fmt.Sprint(found, bad.reason, bad.number), fmt.Sprint(v.Profiles, v.Error.Reason, v.Error.Line)
	},
	"key-lookup": func(t *testing.T, v vector) (string, string) {
		var argument *string
		switch given := v.APIKey.(type) {
		case string:
			argument = &given
		case bool:
			t.Skip("this is WithoutAPIKey, which package dfo tests")
		}
		key, err := hostWithFile(t, v.Env, v.File).Key(argument)
		return key + codeOf(err), v.Key + v.Error.Reason
	},
	"key-format": func(_ *testing.T, v vector) (string, string) {
		return string(cmp.Or(CheckKeyFormat(v.Key), &Error{Code: "key_"}).Code), "key_" + v.Reason
	},
	"client-identity": func(_ *testing.T, v vector) (string, string) {
		if v.Verdict == "" {
			return Identity(v.Client, v.Version, v.Runtime.Name, v.Runtime.Version), v.Value
		}
		header := http.Header{}
		for name, value := range v.Headers {
			header[name] = []string{value}
		}
		return codeOf(CheckHeaders(header)), v.Reason
	},
}

func TestUpstreamVectors(t *testing.T) {
	for rule, outcome := range outcomes {
		for _, v := range upstream.Vectors[vector](t, rule) {
			t.Run(rule+"/"+v.Name, func(t *testing.T) {
				if got, want := outcome(t, v); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}
