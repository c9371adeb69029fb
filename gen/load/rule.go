package load

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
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

func isRule(file string) bool { return strings.HasPrefix(file, RulesDir+"/") }

// readRule turns a rule file, whose vectors have been taken out, into its facts, and
// returns the rule. Reading those facts gives the same rule.
func readRule(name string, table *node, vectors []*node) Rule {
	remove(table, isRuleProse)
	put(table, "rule", scalarNode(stringTag, name))
	if len(vectors) > 0 {
		addVectorFacts(table, name, vectors)
		put(table, vectorsDigestKey, scalarNode(stringTag, digestVectors(vectors)))
	}
	rule := Rule{Name: name, Constants: map[string]json.RawMessage{}, VectorsDigest: textOf(get(table, vectorsDigestKey))}
	for key, value := range members(table) {
		if key != "rule" && key != "format_version" && key != vectorsDigestKey {
			rule.Constants[key] = raw(value)
		}
	}
	return rule
}

// digestVectors strips vectors of their wording, and hashes the rest.
func digestVectors(vectors []*node) string {
	var lines []string
	for _, vector := range vectors {
		remove(vector, func(key string) bool { return isRuleProse(key) || key == "name" })
		lines = append(lines, string(raw(vector)))
	}
	slices.Sort(lines)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(slices.Compact(lines), "\n"))))
}
