// Package refformat checks JSON against the frozen DatasetRef formats, 1 and 2.
package refformat

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// MaxBytes is the size of the largest ref that is read. A member takes about 1 KB.
const MaxBytes = 16 << 20

// The rules that a ref of the right shape can break.
const (
	SpecIDMismatch = "definition_spec_id_mismatch"
	RepeatedSpecID = "repeated_spec_id"
)

// Fault is the first place at which a ref breaks its format.
type Fault struct {
	Pointer string
	Problem string
	Rule    string // set when the shape is right and a rule across members is broken
}

func (f *Fault) Error() string {
	if f.Pointer == "" {
		return "it " + f.Problem
	}
	return f.Pointer + " " + f.Problem
}

var escapeToken = strings.NewReplacer("~", "~0", "/", "~1")

func (f *Fault) under(token string) *Fault {
	f.Pointer = "/" + escapeToken.Replace(token) + f.Pointer
	return f
}

func id(prefix string) shape { return matching(prefix + "_[0-9a-f]{32}") }

var (
	rendering = members{
		"format":                oneOf("csv", "xlsx", "parquet"),
		"bundle":                boolean,
		"layout?":               oneOf("frame"),
		"without_party_totals?": is("true, or left out", func(b bool) bool { return b }),
		"party_totals?":         is("false, or left out", func(b bool) bool { return !b }),
	}
	artifact = object(members{"digest": matching("sha256:[0-9a-f]{64}"), "rendering": object(rendering)})

	datasetMember = object(members{
		"parts":    listOf(text),
		"sentence": text,
		"spec": object(members{
			"spec_id": id("spec"),
			"definition": object(members{
				"schema_version": integer("an integer", math.Inf(-1), math.Inf(1)),
				"spec_id":        id("spec"),
				"identity":       anyObject,
			}),
		}),
		"content_version": id("cv"),
		"artifact":        artifact,
	})

	root = object(members{
		"spec_id":         id("spec"),
		"content_version": id("cv"),
		"rendering": object(rendering.with(members{"groupby?": object(members{
			"by":      all(filledList, listOf(text), distinct),
			"op":      oneOf("sum"),
			"levels?": mapOf(integer("an integer from 0 to 99", 0, 99)),
		})})),
	})
	period = object(members{
		"anchor": oneOf("latest"),
		"offset": integer("an integer of at most 0", math.Inf(-1), 0),
		"rule":   oneOf("half1"),
		"period": matching("[0-9]{4}"),
	})
	derivedMember = object(members{
		"parts":    emptyList,
		"sentence": text,
		"spec": object(members{
			"spec_id": id("ops"),
			"recipe":  object(members{"normal_form_hash": id("rnf"), "replay_key": id("rpk")}),
		}),
		"content_version":    id("ocv"),
		"output_digest":      id("out"),
		"roots":              all(filledList, listOf(root), distinct),
		"execution_identity": matching(`[0-9A-Za-z.+-]+(\|[0-9A-Za-z.+-]+){2}`),
		"resolved_periods":   all(listOf(period), distinct),
		"artifact":           artifact,
	})

	format1 = format(datasetMember)
	format2 = format(derivedMember)
)

func format(member shape) shape {
	return object(members{
		"format_version": integer("1 or 2; a later format needs a later client", 1, 2),
		"members":        all(filledList, listOf(member), specIDs),
	})
}

// Check returns nil if data is a ref.
func Check(data []byte) *Fault {
	return check(data, func(ref any) *Fault {
		if top, _ := ref.(map[string]any); top["format_version"] == 2.0 {
			return format2(ref)
		}
		return format1(ref)
	})
}

func check(data []byte, format shape) *Fault {
	if len(data) > MaxBytes {
		return &Fault{Problem: fmt.Sprintf("is larger than %d MiB", MaxBytes>>20)}
	}
	if !utf8.Valid(data) {
		return &Fault{Problem: "is not UTF-8"}
	}
	var ref any
	if err := json.Unmarshal(data, &ref); err != nil {
		return &Fault{Problem: "is not JSON: " + err.Error()}
	}
	if repeatsAName(jx.DecodeBytes(data)) {
		return &Fault{Problem: "has an object that names a member twice"}
	}
	return format(ref)
}

// repeatsAName looks in well-formed JSON for what readers disagree on: two members of one name.
func repeatsAName(d *jx.Decoder) (found bool) {
	switch d.Next() {
	case jx.Object:
		seen := map[string]bool{}
		_ = d.Obj(func(d *jx.Decoder, name string) error {
			found = repeatsAName(d) || seen[name] || found
			seen[name] = true
			return nil
		})
	case jx.Array:
		_ = d.Arr(func(d *jx.Decoder) error {
			found = repeatsAName(d) || found
			return nil
		})
	default:
		_ = d.Skip()
	}
	return found
}

// specIDs holds the two rules that the shapes of single members cannot state.
func specIDs(value any) *Fault {
	seen := map[any]bool{}
	for i, member := range value.([]any) {
		spec := member.(map[string]any)["spec"].(map[string]any)
		at := fmt.Sprintf("/%d/spec", i)
		if definition, ok := spec["definition"].(map[string]any); ok && definition["spec_id"] != spec["spec_id"] {
			return &Fault{at + "/definition/spec_id", "differs from the member's spec_id", SpecIDMismatch}
		}
		if seen[spec["spec_id"]] {
			return &Fault{at + "/spec_id", "repeats an earlier member's", RepeatedSpecID}
		}
		seen[spec["spec_id"]] = true
	}
	return nil
}
