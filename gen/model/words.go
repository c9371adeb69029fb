package model

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var initialisms = func() map[string]string {
	spellings := map[string]string{}
	for _, word := range strings.Fields(`API CSV DCID DCIDs DFO ETag HTML HTTP HTTPS ID IDs IP ISO JSON MCP MS
		ODA OK SHA256 SQL TTL UI UN URI URIs URL URLs UTC UUID XLSX XML`) {
		spellings[strings.ToLower(word)] = word
	}
	return spellings
}()

// signs holds the words for the signs that tell values apart, as in "C++" and "<=".
var signs = map[rune]string{
	'+': "Plus", '<': "Less", '>': "Greater", '=': "Equal", '!': "Not", '*': "Star",
	'%': "Percent", '&': "And", '|': "Or", '$': "Dollar", '@': "At", '#': "Hash",
}

// Words splits a name at punctuation and at changes of case.
func Words(name string) []string {
	words := make([]string, 0, 4)
	start, previous := 0, rune(0)
	cut := func(end, next int) {
		if end > start {
			words = append(words, name[start:end])
		}
		start = next
	}
	for i, r := range name {
		_, size := utf8.DecodeRuneInString(name[i:])
		next, _ := utf8.DecodeRuneInString(name[i+size:])
		switch {
		case r == '-' && i == 0 && unicode.IsDigit(next):
			cut(i, i+size)
			words = append(words, "Minus")
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			cut(i, i+size)
			if word, ok := signs[r]; ok {
				words = append(words, word)
			}
		case i > start && unicode.IsUpper(r) && (!unicode.IsUpper(previous) || unicode.IsLower(next)):
			cut(i, i)
		}
		previous = r
	}
	cut(len(name), 0)
	return words
}

// nameSuffix spells a name as the end of an identifier: "spec_id" is SpecID, and "1st" is 1st.
func nameSuffix(name string) string {
	words := Words(name)
	if len(words) == 0 {
		return wordless(name)
	}
	shouted := strings.ToUpper(name) == name
	var b strings.Builder
	b.Grow(len(name))
	for _, word := range words {
		lower := strings.ToLower(word)
		if spelled, ok := initialisms[lower]; ok {
			b.WriteString(spelled)
			continue
		}
		first, size := utf8.DecodeRuneInString(word)
		rest := word[size:]
		if shouted {
			rest = strings.Map(unicode.ToLower, rest)
		}
		b.WriteRune(unicode.ToUpper(first))
		b.WriteString(rest)
	}
	return b.String()
}

func wordless(name string) string {
	switch name {
	case "":
		return "Empty"
	case "-":
		return "Minus"
	}
	var b strings.Builder
	for _, r := range name {
		fmt.Fprintf(&b, "U%04X", r)
	}
	return b.String()
}

// exportedName spells a name as an exported identifier.
func exportedName(name string) string {
	id := nameSuffix(name)
	if first, _ := utf8.DecodeRuneInString(id); !unicode.IsUpper(first) {
		return "X" + id
	}
	return id
}

// localName spells a name as a parameter: "spec_id" is specID.
func localName(name string) string {
	id, first := exportedName(name), ""
	if words := Words(name); len(words) > 0 {
		first = exportedName(words[0])
	}
	if first == "" || !strings.HasPrefix(id, first) {
		first = Words(id)[0]
	}
	return strings.Map(unicode.ToLower, first) + id[len(first):]
}

// schemaName spells a component's name. FastAPI tells apart models of one name by
// their Python path, of which the package is the part worth keeping:
// search__engine__capabilities__Capabilities is SearchCapabilities.
func schemaName(name string) string {
	path := slices.DeleteFunc(strings.Split(name, "__"), func(part string) bool { return len(Words(part)) == 0 })
	if len(path) < 2 || strings.ToLower(path[0]) != path[0] {
		return exportedName(name)
	}
	// The name of a generic class has double underscores of its own.
	class := slices.IndexFunc(path, func(part string) bool { return strings.ToLower(part) != part })
	if class < 0 {
		class = len(path) - 1
	}
	return exportedName(Words(path[0])[0]) + nameSuffix(strings.Join(path[class:], "_"))
}

// itemName names one item of a list or map: ResolutionParts gives ResolutionPart.
func itemName(list string) string {
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(list, end) })
	}
	switch {
	case ends("ss", "us", "is", "eries") || !ends("s"):
		return list + "Item"
	case ends("ies"):
		return strings.TrimSuffix(list, "ies") + "y"
	case ends("sses", "xes", "ches"):
		return strings.TrimSuffix(list, "es")
	}
	return strings.TrimSuffix(list, "s")
}

// isPlain reports whether a name is spelled as most are, so that of "a_b", "a-b"
// and "_a_b" the first has the best claim to AB.
func isPlain(name string) bool {
	words := Words(name)
	return strings.Join(words, "_") == name || strings.Join(words, "") == name
}
