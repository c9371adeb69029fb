package drift_test

import (
	"testing"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/internal/edit"
)

// A typical commit changes one member.
func BenchmarkCompare(b *testing.B) {
	base := edit.Read(b, contract.FS)
	was, now := base.Model(b), base.With(remove(schemas+"CodeBlock/properties/code")).Model(b)
	b.ReportAllocs() // The models keep their symbols, as they do for half of the comparisons of log.
	for b.Loop() {
		drift.Compare(was, now)
	}
}
