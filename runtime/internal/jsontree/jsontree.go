// Package jsontree walks and compares trees, which are JSON values as
// encoding/json decodes them into an any.
package jsontree

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

// Of returns a new tree of a value's JSON. Pass JSON text as a [json.RawMessage].
// A value that has no JSON gives the text of the error, which a comparison then shows.
func Of(value any) (tree any) {
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &tree)
	}
	if err != nil {
		return err.Error()
	}
	return tree
}

// OrNull returns text, or null in place of empty text.
func OrNull[T ~string](text T) any {
	if text == "" {
		return nil
	}
	return text
}

// EachObject calls visit with each object in a tree. It visits an object
// just before those inside it, and visit may change the object.
func EachObject(tree any, visit func(object map[string]any)) {
	switch tree := tree.(type) {
	case map[string]any:
		visit(tree)
		for _, member := range tree {
			EachObject(member, visit)
		}
	case []any:
		for _, item := range tree {
			EachObject(item, visit)
		}
	}
}

// Compare compares the JSON of two values. Its error says that what differs, and where.
func Compare(what string, want, got any) error {
	if diff := Diff(Of(want), Of(got)); diff != "" {
		return fmt.Errorf("%s differs\n%s", what, diff)
	}
	return nil
}

// Limits that keep a report on one screen.
const (
	maxDiffLines  = 20
	maxValueRunes = 240
)

// absent stands for a member or an item that one side lacks, which differs from null.
type absent struct{}

// Diff gives a line for each difference between two trees, led by its JSON pointer, or "" when they are equal.
func Diff(want, got any) string {
	lines := differences("", want, got)
	if more := len(lines) - maxDiffLines; more > 0 {
		lines = append(lines[:maxDiffLines], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

func differences(pointer string, want, got any) (lines []string) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			both := maps.Clone(want)
			maps.Copy(both, got)
			for _, name := range slices.Sorted(maps.Keys(both)) {
				lines = append(lines, differences(pointer+"/"+token(name), member(want, name), member(got, name))...)
			}
			return lines
		}
	case []any:
		if got, ok := got.([]any); ok {
			for i := range max(len(want), len(got)) {
				lines = append(lines, differences(pointer+"/"+strconv.Itoa(i), item(want, i), item(got, i))...)
			}
			return lines
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: want %s, got %s", pointer, show(want), show(got))}
}

func member(object map[string]any, name string) any {
	if v, ok := object[name]; ok {
		return v
	}
	return absent{}
}

func item(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return absent{}
}

// token spells a member's name for a pointer, with no control character.
func token(name string) string {
	quoted := strconv.Quote(jsonpointer.Escape(name))
	return quoted[1 : len(quoted)-1]
}

func show(v any) string {
	if v == (absent{}) {
		return "nothing"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err.Error()
	}
	runes := []rune(strings.TrimSpace(text.String()))
	if len(runes) > maxValueRunes {
		return string(runes[:maxValueRunes]) + "…"
	}
	return string(runes)
}
