package dfo

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// printable returns err without a URL's query or the key, either of which a transport may quote.
func (x *exchange) printable(err error) error {
	if wrapper, ok := err.(*url.Error); ok { //nolint:errorlint // only the outermost, which net/http adds
		err = wrapper.Err
	}
	text, _, _ := strings.Cut(err.Error(), "?")
	if text = string(redact([]byte(text), x.key)); text != err.Error() {
		return errors.New(text)
	}
	return err
}

// minSecret keeps a stand-in key such as "test" from being cut out of ordinary words.
const minSecret = 8

// redact removes the key from text that a server may have echoed it in.
func redact(text []byte, key string) []byte {
	if len(key) < minSecret || !bytes.Contains(text, []byte(key)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(key), []byte("[redacted]"))
}

// signedQuery matches the query of a signed URL inside a JSON string.
var signedQuery = regexp.MustCompile(`\?(?:[^\s"\\?]|\\[u/])*(?i:signature)=(?:[^\s"\\]|\\[u/])*`)

// redactSignatures is for a problem document, in which a gateway may quote the URL that it failed to fetch.
func redactSignatures(document []byte) []byte {
	return signedQuery.ReplaceAll(document, []byte("?[redacted]"))
}

func redactHeader(header http.Header, key string) {
	for _, values := range header {
		for i, value := range values {
			if key != "" && strings.Contains(value, key) {
				values[i] = string(redact([]byte(value), key))
			}
		}
	}
}

// The most bytes of a server's text that reach a message or a log record.
const (
	maxMessage = 2000
	maxQuoted  = 200
)

// oneLine makes text from a server safe to print: bounded, and with no control character.
func oneLine(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
