package model

import (
	"fmt"
	"slices"
	"strconv"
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
			rest = strings.ToLower(rest)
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
	id := exportedName(name)
	first := Words(id)[0]
	if words := Words(name); len(words) > 0 && strings.HasPrefix(id, exportedName(words[0])) {
		first = exportedName(words[0])
	}
	return strings.ToLower(first) + id[len(first):]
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

// nameScope hands out identifiers, each once. It holds each name that is taken, with the last number tried after it.
type nameScope map[string]int

// newScope returns a scope in which the given names are taken.
func newScope(reserved ...string) nameScope {
	s := nameScope{}
	for _, name := range reserved {
		s.take(name)
	}
	return s
}

// take takes a name, and reports whether it was free.
func (s nameScope) take(name string) bool {
	if s[name] > 0 {
		return false
	}
	s[name] = 1
	return true
}

// claim takes the first of the wished names that is free. If none is, it adds a number to the first.
func (s nameScope) claim(wishes ...string) string {
	for _, wish := range wishes {
		if s.take(wish) {
			return wish
		}
	}
	for {
		s[wishes[0]]++
		if numbered := wishes[0] + strconv.Itoa(s[wishes[0]]); s.take(numbered) {
			return numbered
		}
	}
}

// claimAll gives each of a contract's names an identifier, whatever their
// order. Every first wish that can be met is met before any second one, and
// plainly spelled names choose first.
func (s nameScope) claimAll(names []string, wishes func(name string) []string) map[string]string {
	byPlainness := map[bool][]string{}
	for _, name := range distinct(names) {
		plain := isPlain(name)
		byPlainness[plain] = append(byPlainness[plain], name)
	}
	var unmet []string
	ids := make(map[string]string, len(names))
	for _, name := range append(byPlainness[true], byPlainness[false]...) {
		if ids[name] = wishes(name)[0]; !s.take(ids[name]) {
			unmet = append(unmet, name)
		}
	}
	for _, name := range unmet {
		ids[name] = s.claim(wishes(name)...)
	}
	return ids
}
