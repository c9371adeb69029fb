package load

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// RuleFact is a value that a client needs, and that a rule shows only through its
// vectors or does not state in every revision.
type RuleFact struct {
	Rule, Key string
	Meaning   string // completes the sentence "The value is ..."

	// Default is the JSON value for a contract that does not show the fact: one
	// that was pinned without it, or that is older than the rule. It is what
	// dfogen 0.1.0 assumed, so that such a contract gives the client it always gave.
	Default string

	read func([]vector) any // gives nil, or a nil list, when the vectors do not show the fact
}

const (
	noPaths     = `{"linux":[],"macos":[],"windows":[]}`
	byPlatform  = ` by platform. The first path that can be expanded applies: "$NAME" is a variable and "~" the home directory`
	inCacheDir  = "the folder, inside the cache directory, of "
	environment = "the environment variable that "
)

// RuleFacts lists what the loader reads from vectors. A fact that is read
// wrongly, or not at all, makes "dfogen replay" fail on the vectors that state it.
var RuleFacts = []RuleFact{
	{"base-url", "default", "the base URL of the public API", `"https://developmentfinance.org/api/v1"`,
		agreed(func(v vector) (string, bool) { return v.URL, v.Source == "default" })},
	{"base-url", "variable", environment + "holds the base URL", `"DFO_BASE_URL"`,
		agreed(func(v vector) (string, bool) { return v.soleVariable(), v.Source == "environment" })},

	{"key-lookup", "variable", environment + "holds the API key", `"DFO_API_KEY"`,
		agreed(func(v vector) (string, bool) { return v.soleVariable(), v.Source == "environment" })},
	{"key-lookup", "profile_variable", environment + "names a profile of the credentials file", `"DFO_PROFILE"`,
		agreed(func(v vector) (string, bool) { return v.soleVariable(), v.Source == "credentials_file" })},
	{"key-lookup", "default_profile", "the profile that applies when none is named", `"default"`, agreed(defaultProfile)},

	{"key-format", "prefixes", "the prefixes with which an API key can start", `["dfo_k_","dfo_p_"]`, keyPrefixes},
	{"key-format", "checksum_length", "the number of characters in the checksum that ends an API key", `6`, agreed(checksumLength)},

	{"credentials-path", "variables", "the environment variables that name the credentials file, strongest first",
		`["DFO_CREDENTIALS_FILE"]`, overrides(func(v vector) string { return v.Path })},
	{"credentials-path", "defaults", "the default paths of the credentials file" + byPlatform,
		`{"linux":["$XDG_CONFIG_HOME/dfo/credentials.toml","~/.config/dfo/credentials.toml"],` +
			`"macos":["$XDG_CONFIG_HOME/dfo/credentials.toml","~/.config/dfo/credentials.toml"],` +
			`"windows":["$APPDATA\\dfo\\credentials.toml","~\\AppData\\Roaming\\dfo\\credentials.toml"]}`,
		platformPaths(func(v vector) string { return v.Path })},

	{"cache-dir", "variables", "the environment variables that name the cache root, strongest first",
		`["DFO_CACHE_DIR","BBLOCKS_CACHE_DIR"]`, overrides(func(v vector) string { return v.Root })},
	{"cache-dir", "roots", "the default cache roots" + byPlatform,
		`{"linux":["$XDG_CACHE_HOME/readerkit","~/.cache/readerkit"],"macos":["~/Library/Caches/readerkit"],` +
			`"windows":["$LOCALAPPDATA\\readerkit\\Cache","~\\AppData\\Local\\readerkit\\Cache"]}`,
		platformPaths(func(v vector) string { return v.Root })},
	{"cache-dir", "subfolder", "the slash path from the cache root to the cache directory", `"v1/dfo/cache1"`,
		agreed(func(v vector) (string, bool) {
			rest, ok := strings.CutPrefix(v.Directory, v.Root)
			return subfolder(strings.ReplaceAll(rest, `\`, "/")), ok
		})},
	{"cache-dir", "legacy", "the cache directories of earlier clients, which are only read," + byPlatform, noPaths,
		platformPaths(func(v vector) string { return v.LegacyDirectory })},

	{"cache-layout", "files", inCacheDir + "downloaded files", `"files/sha256"`,
		agreed(func(v vector) (string, bool) { return subfolder(path.Dir(v.Path)), v.Entry == "file" })},
	{"cache-layout", "fetched", inCacheDir + "the times at which files were downloaded", `"fetched/sha256"`,
		agreed(func(v vector) (string, bool) { return subfolder(path.Dir(v.Path)), v.Entry == "fetched" })},
	{"cache-layout", "manifests", inCacheDir + "manifests", `"manifests"`,
		agreed(func(v vector) (string, bool) {
			folder, _, ok := strings.Cut(v.Path, "/"+v.SpecID+"/")
			return subfolder(folder), ok && v.Entry == "manifest"
		})},

	{"role-keys", "columns", "the role key of each column that can hold a party's role", `{}`,
		func([]vector) any { return nil }}, // newer rule files state it

	{"timeout-and-retries", "seconds_variable", environment + "holds the time limit of a call, in seconds", `"DFO_TIMEOUT"`,
		agreed(func(v vector) (string, bool) { return v.Variable, v.Call != "" })},
	{"timeout-and-retries", "search_seconds", "the default time limit of a search, in seconds", `60`,
		agreed(func(v vector) (json.Number, bool) { return v.Resolved, v.Source == "default" && v.Call == "search" })},
	{"timeout-and-retries", "count_variable", environment + "holds the number of retries", `"DFO_MAX_RETRIES"`,
		agreed(func(v vector) (string, bool) { return v.Variable, v.Call == "" })},
	{"timeout-and-retries", "default_count", "the default number of retries", `2`,
		agreed(func(v vector) (json.Number, bool) {
			return v.Resolved, v.Source == "default" && v.Call == "" && isCount(v.Resolved.String())
		})},
	{"timeout-and-retries", "max_count", "the largest number of retries that a client accepts", `2147483647`, maxRetries},
}

// vector has the JSON members, of any rule's vectors, from which facts are read.
type vector struct {
	Source, URL, Key, Verdict, File string
	Platform, Home, Path, Entry     string
	Root, Directory, Variable, Call string

	Env             map[string]string
	Resolved        json.Number
	Argument        any
	Error           struct{ Source string }
	CacheDir        string `json:"cache_dir"`
	LegacyDirectory string `json:"legacy_directory"`
	SpecID          string `json:"spec_id"`
}

// addVectorFacts adds to the facts of a rule file those that its vectors show. A value that the file states itself wins.
func addVectorFacts(facts *node, rule string, written []*node) {
	if !slices.ContainsFunc(RuleFacts, func(fact RuleFact) bool { return fact.Rule == rule }) {
		return
	}
	vectors := make([]vector, len(written))
	for i, item := range written {
		_ = json.Unmarshal(raw(item), &vectors[i]) // a JSON member of another type stays empty, and so shows nothing
	}
	for _, fact := range RuleFacts {
		if fact.Rule != rule || get(facts, fact.Key) != nil {
			continue
		}
		if value := string(compact(fact.read(vectors))); value != "null" {
			put(facts, fact.Key, scalarNode(dataTag, value))
		}
	}
}

// agreed reads a fact that single vectors show. It gives nil unless all that show it agree. An empty value shows nothing.
func agreed[T comparable](shown func(vector) (T, bool)) func([]vector) any {
	return func(vectors []vector) (fact any) {
		var empty T
		for _, v := range vectors {
			switch value, ok := shown(v); {
			case !ok || value == empty:
			case fact != nil && fact != value:
				return nil
			default:
				fact = value
			}
		}
		return fact
	}
}

// subfolder returns a slash path without its leading slash, or "" if it would not stay below its parent.
func subfolder(name string) string {
	if name = strings.TrimPrefix(name, "/"); name == "." || !fs.ValidPath(name) || strings.ContainsAny(name, `\:`) {
		return ""
	}
	return name
}

// variables returns the sorted names of the variables that a vector sets. An empty variable is unset.
func (v vector) variables() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.Env)), func(name string) bool { return v.Env[name] == "" })
}

func (v vector) soleVariable() string {
	if names := v.variables(); len(names) == 1 {
		return names[0]
	}
	return ""
}

// defaultProfile finds the profile that holds the key which a vector reads from its file when no variable is set.
func defaultProfile(v vector) (string, bool) {
	before, _, found := strings.Cut(v.File, `"`+v.Key+`"`)
	name, _, closed := strings.Cut(before[strings.LastIndex(before, "[")+1:], "]")
	return name, v.Source == "credentials_file" && len(v.variables()) == 0 && found && closed
}

const base62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// keyPrefixes finds what stands before the base62 digits of each key that passes.
func keyPrefixes(vectors []vector) any {
	var prefixes []string
	for _, v := range vectors {
		if prefix := strings.TrimRight(v.Key, base62); v.Verdict == "pass" && prefix != "" {
			prefixes = append(prefixes, prefix)
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

// checksumLength finds how many digits at the end of a key that passes spell the CRC32 of the digits before them.
func checksumLength(v vector) (int, bool) {
	const longest = 10 // digits that still fit in 64 bits
	digits := v.Key[len(strings.TrimRight(v.Key, base62)):]
	tail, weight := uint64(0), uint64(1)
	for n := 1; v.Verdict == "pass" && n <= longest && n < len(digits); n, weight = n+1, weight*62 {
		body := digits[:len(digits)-n]
		tail += weight * uint64(strings.IndexByte(base62, digits[len(body)]))
		if tail == uint64(crc32.ChecksumIEEE([]byte(body))) {
			return n, true
		}
	}
	return 0, false
}

var isCount = regexp.MustCompile(`^[0-9]{1,9}$`).MatchString

// maxRetries finds the number just below the smallest positive number of retries that is refused.
func maxRetries(vectors []vector) any {
	var refused []int
	for _, v := range vectors {
		given := v.Env[v.Variable]
		if v.Error.Source == "argument" {
			given = string(compact(v.Argument))
		}
		if n, _ := strconv.Atoi(given); v.Call == "" && v.Error.Source != "" && isCount(given) && n > 0 {
			refused = append(refused, n)
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return slices.Min(refused) - 1
}

// overrides reads the variables whose value is the whole path. One that wins against more of the others comes first.
func overrides(result func(vector) string) func([]vector) any {
	return func(vectors []vector) any {
		beaten := map[string]int{}
		for _, v := range vectors {
			for _, name := range v.variables() {
				if v.Env[name] == result(v) {
					beaten[name] = max(beaten[name], len(v.variables()))
				}
			}
		}
		return slices.SortedFunc(maps.Keys(beaten), func(a, b string) int { return cmp.Or(beaten[b]-beaten[a], cmp.Compare(a, b)) })
	}
}

// platformPaths reads where a path lies by default on each platform: below the
// variables that the vectors show, and then below the home directory.
func platformPaths(result func(vector) string) func([]vector) any {
	return func(vectors []vector) any {
		paths := map[string][]string{}
		homes, examples := map[string]string{}, map[string]string{}
		for _, v := range vectors {
			found := result(v)
			if v.CacheDir != "" || slices.Contains(slices.Collect(maps.Values(v.Env)), found) {
				continue // the caller chose this path
			}
			underHome := homes
			for _, name := range v.variables() {
				if template := rebase(found, v.Env[name], "$"+name); template != "" {
					paths[v.Platform], underHome = append(paths[v.Platform], template), examples
				}
			}
			underHome[v.Platform] = cmp.Or(underHome[v.Platform], rebase(found, v.Home, "~"))
		}
		// Where no vector leaves the variable unset, the variable's value in a vector is its usual one.
		for platform, example := range examples {
			homes[platform] = cmp.Or(homes[platform], example)
		}
		for platform, home := range homes {
			if slices.Sort(paths[platform]); home != "" {
				paths[platform] = append(slices.Compact(paths[platform]), home)
			}
		}
		if paths["linux"] == nil || paths["macos"] == nil || paths["windows"] == nil {
			return nil // a client would have no path at all on that platform
		}
		return paths
	}
}

// rebase returns a path with its leading folder replaced by a symbol, or "" if it is not below that folder.
func rebase(name, folder, symbol string) string {
	if rest, ok := strings.CutPrefix(name, folder); ok && folder != "" && strings.IndexAny(rest, `/\`) == 0 {
		return symbol + rest
	}
	return ""
}
