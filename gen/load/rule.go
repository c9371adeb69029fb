package load

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Rule is one file of rules/ without its vectors.
type Rule struct {
	Name string

	// Constants holds the values that the file states, and the [RuleFacts] that
	// its vectors show. Each is compact, with sorted keys.
	Constants map[string]json.RawMessage

	// VectorsDigest changes when the vectors ask something else of a client. It
	// ignores their names, prose and order. It is empty when the file has neither
	// vectors nor a digest of them, as in a contract that dfogen 0.1.0 pinned.
	VectorsDigest string
}

// vectorsDigestKey is the JSON member in which a pinned rule file keeps [Rule.VectorsDigest].
const vectorsDigestKey = "vectors_digest"

// isRuleProse reports whether a JSON member of a rule file, or of one vector, is only wording.
func isRuleProse(key string) bool {
	return strings.HasPrefix(key, "x-") || slices.Contains([]string{
		"$comment", "$schema", "comment", "condition", "description", "example", "examples", "note", "notes", "summary", "title",
	}, key)
}

// readRule adds a rule to the contract, and returns the facts of its file. Reading those facts gives the same rule.
func (c *Contract) readRule(name string, table object) object {
	facts := maps.Clone(table)
	maps.DeleteFunc(facts, func(key string, _ any) bool { return isRuleProse(key) || key == "vectors" })
	facts["rule"] = name
	if vectors := member[[]any](table, "vectors"); len(vectors) > 0 {
		facts[vectorsDigestKey] = digestVectors(vectors)
		addVectorFacts(facts, name, vectors)
	}

	rule := Rule{Name: name, Constants: map[string]json.RawMessage{}, VectorsDigest: member[string](facts, vectorsDigestKey)}
	for key, value := range facts {
		if key != "rule" && key != "format_version" && key != vectorsDigestKey {
			rule.Constants[key] = compact(value)
		}
	}
	c.Rules = append(c.Rules, rule)
	return facts
}

func digestVectors(vectors []any) string {
	lines := make([]string, len(vectors))
	for i, item := range vectors {
		if members, ok := item.(object); ok {
			members = maps.Clone(members)
			maps.DeleteFunc(members, func(key string, _ any) bool { return isRuleProse(key) || key == "name" })
			item = members
		}
		lines[i] = string(compact(item))
	}
	slices.Sort(lines)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(slices.Compact(lines), "\n"))))
}
