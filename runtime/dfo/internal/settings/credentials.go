package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/internal/bom"
)

const maxCredentialsBytes = 1 << 20

// profiles holds the entries of each profile.
type profiles map[string]map[string]string

// readCredentials returns nil when there is no file.
func readCredentials(path string) (profiles, error) {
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
		return nil, errorf(codes.CredentialsFileInvalid, "%s, %s", path, bad)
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

func (b *BadLine) String() string {
	return fmt.Sprintf("line %d: %s (%s)", b.Number, b.remedy, b.Reason)
}

var (
	profileLine = regexp.MustCompile(`^\[([\w-]+)\]$`)
	entryLine   = regexp.MustCompile(`^([\w-]+)[ \t]*=[ \t]*"([^"\\\p{Cc}]*)"$`)
)

// ParseCredentials applies the credentials-file rule, and returns the entries of each profile.
func ParseCredentials(text string) (map[string]map[string]string, *BadLine) {
	found := profiles{}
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
