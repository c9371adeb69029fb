package golden

import (
	"testing"

	"github.com/dfogen/dfogen/golden/enums/out/wire"
)

func TestMinusSignsAreInTheNames(t *testing.T) {
	equal(t, []wire.Sort{wire.SortAge, wire.SortMinusAge, wire.SortUtf8}, []wire.Sort{"age", "-age", "utf-8"})
	equal(t, []wire.Grade{wire.GradeBPlus, wire.GradeBMinus, wire.GradeGmtMinus3, wire.GradeXMinus1}, []wire.Grade{"B+", "B-", "GMT-3", "x-1"})
	equal(t, []wire.Step{wire.StepMinus0Point5, wire.Step0Point5, wire.Step1eMinus07}, []wire.Step{-0.5, 0.5, 1e-7})
}

func TestKnownAgreesWithTheListedValues(t *testing.T) {
	for _, v := range wire.OddValues() {
		equal(t, v.Known(), true)
	}
	equal(t, len(wire.OddValues()), 12)
	equal(t, wire.Odd("even").Known(), false)
	equal(t, []bool{wire.Level(-1).Known(), wire.Level(0).Known(), wire.Level(1).Known()}, []bool{true, false, true})
}
