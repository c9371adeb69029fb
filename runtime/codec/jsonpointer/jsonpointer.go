// Package jsonpointer spells the tokens of JSON pointers (RFC 6901).
package jsonpointer

import "strings"

// Escape returns the token for a member's name.
func Escape(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

// Unescape returns the member's name that a token stands for.
func Unescape(token string) string {
	return strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
}
