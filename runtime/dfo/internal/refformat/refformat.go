// Package refformat checks JSON against the frozen DatasetRef formats, 1 and 2.
package refformat

import (
	"fmt"
	"math"

	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
)

// The rules that a ref of the right shape can break.
const (
	SpecIDMismatch = "definition_spec_id_mismatch"
	RepeatedSpecID = "repeated_spec_id"
)

// Fault is the first point at which a ref breaks its format.
type Fault = shape.Fault

func id(prefix string) shape.Shape { return shape.Matching(prefix + "_[0-9a-f]{32}") }

var (
	rendering = shape.Properties{
		"format":                shape.OneOf("csv", "xlsx", "parquet"),
		"bundle":                shape.Boolean,
		"layout?":               shape.OneOf("frame"),
		"without_party_totals?": shape.Is("true, or left out", func(b bool) bool { return b }),
		"party_totals?":         shape.Is("false, or left out", func(b bool) bool { return !b }),
	}
	artifact = shape.Closed(shape.Properties{"digest": shape.Matching("sha256:[0-9a-f]{64}"), "rendering": shape.Closed(rendering)})

	datasetMember = shape.Closed(shape.Properties{
		"parts":    shape.ListOf(shape.Text),
		"sentence": shape.Text,
		"spec": shape.Closed(shape.Properties{
			"spec_id": id("spec"),
			"definition": shape.Closed(shape.Properties{
				"schema_version": shape.Integer("an integer", math.Inf(-1), math.Inf(1)),
				"spec_id":        id("spec"),
				"identity":       shape.AnyObject,
			}),
		}),
		"content_version": id("cv"),
		"artifact":        artifact,
	})

	root = shape.Closed(shape.Properties{
		"spec_id":         id("spec"),
		"content_version": id("cv"),
		"rendering": shape.Closed(rendering.With(shape.Properties{"groupby?": shape.Closed(shape.Properties{
			"by": shape.All(shape.FilledList, shape.SetOf(shape.Text)),
			"op": shape.OneOf("sum"),
			"levels?": shape.All(
				shape.Is("an object that is not empty", func(m map[string]any) bool { return len(m) > 0 }),
				shape.MapOf(shape.Integer("an integer from 0 to 99", 0, 99))),
		})})),
	})
	period = shape.Closed(shape.Properties{
		"anchor": shape.OneOf("latest"),
		"offset": shape.Integer("an integer of at most 0", math.Inf(-1), 0),
		"rule":   shape.OneOf("half1"),
		"period": shape.Matching("[0-9]{4}"),
	})
	derivedMember = shape.Closed(shape.Properties{
		"parts":    shape.Is("an empty list", func(l []any) bool { return len(l) == 0 }),
		"sentence": shape.Text,
		"spec": shape.Closed(shape.Properties{
			"spec_id": id("ops"),
			"recipe":  shape.Closed(shape.Properties{"normal_form_hash": id("rnf"), "replay_key": id("rpk")}),
		}),
		"content_version":    id("ocv"),
		"output_digest":      id("out"),
		"roots":              shape.All(shape.FilledList, shape.SetOf(root)),
		"execution_identity": shape.Matching(`[0-9A-Za-z.+-]+(\|[0-9A-Za-z.+-]+){2}`),
		"resolved_periods":   shape.SetOf(period),
		"artifact":           artifact,
	})

	format1 = format(datasetMember)
	format2 = format(derivedMember)
)

func format(member shape.Shape) shape.Shape {
	return shape.Closed(shape.Properties{
		"format_version": shape.Integer("1 or 2; a later format needs a later client", 1, 2),
		"members":        shape.All(shape.FilledList, shape.ListOf(member), specIDs),
	})
}

// Shape is the shape of a ref, for the formats that hold one.
func Shape(ref any) *Fault {
	if top, _ := ref.(map[string]any); top["format_version"] == 2.0 {
		return format2(ref)
	}
	return format1(ref)
}

// Check returns nil if data is a ref.
func Check(data []byte) *Fault { return shape.Shape(Shape).Check(data) }

// specIDs holds the two rules that the shapes of single members cannot state.
func specIDs(value any) *Fault {
	seen := map[any]bool{}
	for i, member := range value.([]any) {
		spec := member.(map[string]any)["spec"].(map[string]any)
		at := fmt.Sprintf("/%d/spec", i)
		if definition, ok := spec["definition"].(map[string]any); ok && definition["spec_id"] != spec["spec_id"] {
			return &Fault{Pointer: at + "/definition/spec_id", Problem: "differs from the member's spec_id", Rule: SpecIDMismatch}
		}
		if seen[spec["spec_id"]] {
			return &Fault{Pointer: at + "/spec_id", Problem: "repeats an earlier member's", Rule: RepeatedSpecID}
		}
		seen[spec["spec_id"]] = true
	}
	return nil
}
