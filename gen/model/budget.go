package model

import (
	"maps"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// Go has no inheritance and no nested unions, so the model copies a base's
// members into each subclass, and a union's variants into each union above it.
// A small contract can thus ask for a huge output. These limits bound the copies.
const (
	freeCopies     = 100_000 // that any contract may make
	copiesForEach  = 10      // further ones, for each schema and enum value that it has
	maxTypeNesting = 16      // of lists and maps, past which a reference is to the component's Box
)

// budget counts what the model has copied. The nil budget has no limit.
type budget struct {
	contract    *load.Contract
	spent, size int // the size is counted only once the free copies are spent
}

// overBudget is the panic that takes [Build] out of the schemas that it is in.
type overBudget struct{ load.Faults }

// spend accounts for n copies that a schema asks for.
func (b *budget) spend(s *load.Schema, n int) {
	if b == nil {
		return
	}
	if b.spent += n; b.spent <= freeCopies {
		return
	}
	if b.size == 0 {
		b.size = sizeOf(b.contract)
	}
	if limit := freeCopies + copiesForEach*b.size; b.spent > limit {
		var refusal overBudget
		refusal.Addf(load.OpenAPIFile, s.Pointer,
			"merging allOf and spreading nested unions copies more than %d members, variants and values, "+
				"which is the limit for this document: %d, and %d for each of its schemas and enum values", limit, freeCopies, copiesForEach)
		panic(refusal)
	}
}

// sizeOf counts the schemas of a contract, inline ones included, and the values of its enums.
func sizeOf(c *load.Contract) (size int) {
	queue := slices.Collect(maps.Values(c.Schemas))
	for _, op := range c.Operations {
		queue = append(append(queue, op.RequestSchemas()...), op.ResponseSchemas()...)
	}
	seen := map[*load.Schema]bool{nil: true}
	for i := 0; i < len(queue); i++ {
		if s := queue[i]; !seen[s] {
			seen[s], size = true, size+1+len(s.Enum)
			queue = append(slices.AppendSeq(queue, maps.Values(s.Properties)), unnamedParts(s)...)
		}
	}
	return size
}

// unnamedParts returns the schemas directly inside s, apart from its properties. Some may be nil.
func unnamedParts(s *load.Schema) []*load.Schema {
	return slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*load.Schema{s.Items, s.Additional})
}
