package settings

import (
	"cmp"
	"hash/crc32"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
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
