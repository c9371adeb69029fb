package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

// Limits that keep a report on one screen.
const (
	maxDiffLines  = 20
	maxValueRunes = 240
)

// absent stands for a member or an item that one side lacks, which differs from null.
type absent struct{}

// Diff compares two values as encoding/json decodes them into an any. It gives
// a line for each difference, led by its JSON pointer, or "" when they are equal.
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
