package table_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// untyped has one row of one column "x" of the null type.
func untyped(t testing.TB) []byte {
	node := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("x", parquet.Repetitions.Optional, schema.NullLogicalType{}, parquet.Types.Int32, -1, -1))
	return writeRows(t, schema.FieldList{node}, [][]any{{nil}}, 1)
}

func TestStack(t *testing.T) {
	x := func(cell any) []byte { return newGrid("x", []any{cell}).encode(t) }
	empty := newGrid("x y").encode(t)
	for name, c := range map[string]struct {
		members [][]byte
		want    grid
	}{
		"each member is sorted on its own, and the stack decides what varies": {
			[][]byte{
				newGrid("fixed currency time_period", []any{"f", "USD", 2021}, []any{"f", "USD", 2020}).encode(t),
				newGrid("time_period flag currency fixed", []any{2019, true, "EUR", "f"}).encode(t),
			},
			newGrid("part time_period currency flag fixed",
				[]any{"a", 2020, "USD", nil, "f"}, []any{"a", 2021, "USD", nil, "f"}, []any{"b", 2019, "EUR", true, "f"}),
		},
		"integers widen to floats": {
			[][]byte{x(1 << 53), x(0.5), x(-3)},
			newGrid("part x", []any{"a", float64(1 << 53)}, []any{"b", 0.5}, []any{"c", -3.0}),
		},
		"the null type widens to any": {
			[][]byte{untyped(t), x(true), untyped(t)},
			newGrid("part x", []any{"a", nil}, []any{"b", true}, []any{"c", nil}),
		},
		"only the null type": {[][]byte{untyped(t), untyped(t)}, newGrid("part x", []any{"a", nil}, []any{"b", nil})},
		"empty members give neither columns nor types": {
			[][]byte{empty, x(1), empty}, newGrid("part x", []any{"b", 1}),
		},
		"of only empty members the first gives the columns": {[][]byte{empty, newGrid("z").encode(t)}, newGrid("part x y")},
		"a column without a value yields its type": {
			[][]byte{x(nil), x(2022), x(nil), x(0.5)},
			newGrid("part x", []any{"a", nil}, []any{"b", 2022.0}, []any{"c", nil}, []any{"d", 0.5}),
		},
		"so does a number column, to text": {
			[][]byte{writeRows(t, schema.FieldList{schema.NewInt64Node("x", parquet.Repetitions.Optional, -1)}, [][]any{{nil}}, 1), x("a")},
			newGrid("part x", []any{"a", nil}, []any{"b", "a"}),
		},
		"a pivoted member has none of the usual columns": {
			[][]byte{newGrid("country 2021 2022", []any{"Peru", 1.0, nil}, []any{"Chad", 1.0, 2.0}).encode(t)},
			newGrid("country 2022 2021", []any{"Chad", 2.0, 1.0}, []any{"Peru", nil, 1.0}),
		},
	} {
		t.Run(name, func(t *testing.T) { wantGrid(t, read(t, datasetOf(c.members...)), c.want) })
	}

	for text, members := range map[string][][]byte{
		`"x" is int64 in member 0 "a" and string in member 1 "b"`: {x(2020), x("2020-Q1")},
		`"x" is string in member 0 "a" and int64 in member 1 "b"`: {newGrid("x", []any{nil}, []any{""}).encode(t), x(2020)},
		`"x" is bool in member 1 "b" and float64 in member 2 "c"`: {empty, x(true), x(1.5)},
		"9007199254740993 is too large":                           {x(1<<53 + 1), x(0.5)},
		`member 1 "b" already has a column "part"`:                {x(1), newGrid("part").encode(t)},
	} {
		_, err := table.Read(t.Context(), datasetOf(members...), checked(t))
		wantError(t, err, codes.ContractViolation, text)
	}
}

func TestColumnsOfNoRows(t *testing.T) {
	for _, want := range []grid{newGrid("time_period value note stat_var"), newGrid("value b a", []any{1, "x", "k"}, []any{1, "y", "k"})} {
		served := newGrid("stat_var note value time_period")
		if len(want.Rows) > 0 {
			served = newGrid("a b value", []any{"k", "x", 1}, []any{"k", "y", 1})
		}
		got, err := table.Columns(t.Context(), datasetOf(served.encode(t)))
		if err != nil || !slices.Equal(got, want.Columns) {
			t.Errorf("got %v, %v; want %v", got, err, want.Columns)
		}
	}
}

func TestPartValues(t *testing.T) {
	one := newGrid("x", []any{1}).encode(t)
	data := &dfo.Dataset{Members: []dfo.Member{
		{Parts: []string{"water", "energy"}, Parquet: one},
		{Sentence: "All sectors.", Parquet: one},
	}}
	wantGrid(t, read(t, data), newGrid("part x", []any{"water; energy", 1}, []any{"All sectors.", 1}))

	data.Members[1].Sentence = "\xff"
	_, err := table.Read(t.Context(), data, checked(t))
	wantError(t, err, codes.ContractViolation, "not UTF-8")
}

func TestNoMembers(t *testing.T) {
	for _, data := range []*dfo.Dataset{nil, {}} {
		_, err := table.Read(t.Context(), data)
		wantError(t, err, codes.InvalidArgument, "no members")
	}
}

func TestContextEnds(t *testing.T) {
	data := datasetOf(randomGrid(1, 100, 4).encode(t))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	late, cancel := context.WithDeadline(t.Context(), time.Unix(0, 0))
	defer cancel()

	for _, ctx := range []context.Context{cancelled, late} {
		_, err := table.Read(ctx, data, checked(t))
		for _, err := range []error{err, table.WriteParquet(ctx, io.Discard, data)} {
			if !errors.Is(err, ctx.Err()) || errors.Is(err, codes.ClassContract) {
				t.Errorf("got %v, want %v", err, ctx.Err())
			}
		}
	}
}

// cancellingAllocator ends a context while the table's arrays are being built.
type cancellingAllocator struct {
	memory.Allocator
	left   atomic.Int32
	cancel func()
}

func (a *cancellingAllocator) Allocate(size int) []byte {
	if a.left.Add(-1) == 0 {
		a.cancel()
	}
	return a.Allocator.Allocate(size)
}

func TestCancellingReleasesWhatWasBuilt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	cancelling := &cancellingAllocator{Allocator: mem, cancel: cancel}
	cancelling.left.Store(10)
	data := datasetOf(randomGrid(1, 30, 20+runtime.GOMAXPROCS(0)*10).encode(t))
	if _, err := table.Read(ctx, data, table.WithAllocator(cancelling)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	mem.AssertSize(t, 0)
}
