package settings

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/codec/bom"
)

// Key applies the key-lookup rule. argument is nil when the caller gave none.
// The key is empty when no source has one.
func (h Host) Key(argument *string) (key string, err error) {
	switch key = h.Getenv(rules.KeyLookupVariable); {
	case argument != nil && *argument == "":
		return "", errorf(codes.KeyEmpty, "the API key is empty; give a key, or use WithoutAPIKey")
	case argument != nil:
		key = *argument
	case key == "":
		key, err = h.profileKey()
	}
	if !visibleASCII(key) {
		return "", errorf(codes.KeyInvalid, "the API key holds a space, a line end, or a control or non-ASCII character; copy it again")
	}
	return key, err
}

func (h Host) profileKey() (string, error) {
	path := h.CredentialsPath()
	if path == "" {
		return "", nil
	}
	found, err := readCredentials(path)
	if found == nil {
		return "", err
	}
	named := h.Getenv(rules.KeyLookupProfileVariable)
	name := cmp.Or(named, rules.KeyLookupDefaultProfile)
	switch profile := found[name]; {
	case profile == nil && named != "":
		return "", errorf(codes.ProfileNotFound, "%s has no profile %q; add it or change %s", path, name, rules.KeyLookupProfileVariable)
	case profile != nil && profile["key"] == "":
		return "", errorf(codes.ProfileWithoutKey, "profile %q of %s has no key; add one", name, path)
	default:
		return profile["key"], nil
	}
}

const (
	base62         = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	checksumLength = rules.KeyFormatChecksumLength
)

// CheckKeyFormat applies the key-format rule. A failure is only a warning.
func CheckKeyFormat(key string) *Error {
	rest := key
	for _, prefix := range rules.KeyFormatPrefixes() {
		if after, ok := strings.CutPrefix(key, prefix); ok {
			rest = after // the list is sorted, so the longest prefix wins
		}
	}
	split := len(rest) - checksumLength
	switch {
	case rest == key:
		return errorf(codes.KeyUnknownPrefix, "the API key does not start with %s", strings.Join(rules.KeyFormatPrefixes(), " or "))
	case strings.Trim(rest, base62) != "":
		return errorf(codes.KeyNotBase62, "the API key holds more than letters and digits after its prefix")
	case split <= 0 || rest[split:] != checksum(rest[:split]):
		return errorf(codes.KeyChecksumMismatch, "the API key fails its checksum, so it may be mistyped or cut short")
	}
	return nil
}

func checksum(body string) string {
	sum := crc32.ChecksumIEEE([]byte(body))
	var digits [checksumLength]byte
	for i := range digits {
		digits[checksumLength-1-i] = base62[sum%62]
		sum /= 62
	}
	return string(digits[:])
}

const maxCredentialsBytes = 1 << 20

// Profiles holds the entries of each profile, by their names.
type Profiles = map[string]map[string]string

// readCredentials returns nil when there is no file.
func readCredentials(path string) (Profiles, error) {
	text, err := readStart(path, maxCredentialsBytes+1)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, errorf(codes.CredentialsFileUnreadable, "cannot read the credentials file (%v); fix its permissions or set %s", err, rules.KeyLookupVariable)
	case len(text) > maxCredentialsBytes:
		return nil, errorf(codes.CredentialsFileInvalid, "%s is larger than 1 MiB, so it is no credentials file; check that path", path)
	}
	found, bad := ParseCredentials(string(text))
	if bad != nil {
		return nil, errorf(codes.CredentialsFileInvalid, "%s, line %d: %s (%s)", path, bad.Number, bad.remedy, bad.Reason)
	}
	return found, nil
}

func readStart(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// BadLine is the first line that breaks the credentials-file rule.
type BadLine struct {
	Number int
	Reason string // the rule's name for it
	remedy string
}

var (
	profileLine = regexp.MustCompile(`^\[([\w-]+)\]$`)
	entryLine   = regexp.MustCompile(`^([\w-]+)[ \t]*=[ \t]*"([^"\\\p{Cc}]*)"$`)
)

// ParseCredentials applies the credentials-file rule.
func ParseCredentials(text string) (Profiles, *BadLine) {
	found := Profiles{}
	var current map[string]string
	for i, line := range strings.Split(bom.Trim(text), "\n") {
		line = strings.Trim(strings.TrimSuffix(line, "\r"), " \t")
		if strings.Contains(strings.TrimRight(line, "\r"), "\r") { // with CR line ends, a comment would swallow the rest of the file
			return nil, &BadLine{i + 1, "invalid_line", "save the file with LF or CRLF line ends"}
		}
		if line == "" || line[0] == '#' {
			continue
		}
		profile, entry := profileLine.FindStringSubmatch(line), entryLine.FindStringSubmatch(line)
		switch {
		case !utf8.ValidString(line):
			return nil, &BadLine{i + 1, "invalid_line", "save the file as UTF-8"}
		case profile != nil && found[profile[1]] != nil:
			return nil, &BadLine{i + 1, "duplicate_table", "remove the second profile of this name"}
		case profile != nil:
			current = map[string]string{}
			found[profile[1]] = current
		case entry == nil:
			return nil, &BadLine{i + 1, "invalid_line", `write [profile] or name = "value", with no escape and no comment after it`}
		case current == nil:
			return nil, &BadLine{i + 1, "outside_table", "put a [profile] line above the entry"}
		default:
			if _, again := current[entry[1]]; again {
				return nil, &BadLine{i + 1, "duplicate_key", "remove the second entry of this name"}
			}
			current[entry[1]] = entry[2]
		}
	}
	return found, nil
}
