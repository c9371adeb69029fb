// Package bom removes the byte-order mark that some editors and servers put before UTF-8 text.
package bom

const mark = "\ufeff"

// Trim returns text without a leading byte-order mark.
func Trim[T ~string | ~[]byte](text T) T {
	if len(text) >= len(mark) && string(text[:len(mark)]) == mark {
		return text[len(mark):]
	}
	return text
}
