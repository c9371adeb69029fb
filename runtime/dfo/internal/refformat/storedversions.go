package refformat

import (
	"fmt"

	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
)

// MaxHeads is the most specs that one check of stored versions covers.
const MaxHeads = 64

var storedVersions = shape.Closed(shape.Properties{
	"format_version": shape.Integer("1; a later format needs a later client", 1, 1),
	"heads": shape.All(
		shape.Is(fmt.Sprintf("a list of 1 to %d heads", MaxHeads), func(heads []any) bool { return len(heads) >= 1 && len(heads) <= MaxHeads }),
		shape.ListOf(shape.Closed(shape.Properties{"spec_id": id("spec"), "content_version": shape.OrNull(id("cv"))})),
		sortedBySpecID,
	),
})

// CheckStoredVersions returns nil if data is the saved form of a check of stored versions.
func CheckStoredVersions(data []byte) *Fault { return storedVersions.Check(data) }

func sortedBySpecID(value any) *Fault {
	last := ""
	for i, head := range value.([]any) {
		specID := head.(map[string]any)["spec_id"].(string)
		if specID <= last {
			return &Fault{Pointer: fmt.Sprintf("/%d/spec_id", i), Problem: "must sort after the one before it"}
		}
		last = specID
	}
	return nil
}
