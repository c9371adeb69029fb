package fit_test

import (
	"testing"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/internal/edit"
)

func BenchmarkCheck(b *testing.B) {
	m := edit.Read(b, contract.FS).Model(b)
	for b.Loop() {
		check(m)
	}
}
