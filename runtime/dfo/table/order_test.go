package table_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/dfogen/dfogen/runtime/dfo/table"
)

func TestReadingOrder(t *testing.T) {
	nan, inf, minusZero := math.NaN(), math.Inf(1), math.Copysign(0, -1)
	for name, c := range map[string]struct{ served, want grid }{
		"slots, varying, constant, stat_var": {
			newGrid("stat_var fixed unit value loose unit_label time_period",
				[]any{"v", "x", "u", 1.0, "b", "U", 2020},
				[]any{"v", "x", "u", 2.0, "a", "U", 2021}),
			newGrid("time_period value unit_label loose fixed unit stat_var",
				[]any{2021, 2.0, "U", "a", "x", "u", "v"},
				[]any{2020, 1.0, "U", "b", "x", "u", "v"}),
		},
		"stat_var sorts before the period, and ties stay as served": {
			newGrid("stat_var time_period value",
				[]any{"b", "2019", 1.0}, []any{"a", "2021", 3.0}, []any{"a", "2021", 2.0}, []any{"a", "2020/2021", 4.0}),
			newGrid("time_period value stat_var",
				[]any{"2020/2021", 4.0, "a"}, []any{"2021", 3.0, "a"}, []any{"2021", 2.0, "a"}, []any{"2019", 1.0, "b"}),
		},
		"text sorts by code point, null last": {
			newGrid("x", []any{nil}, []any{"\U0001F600"}, []any{"\uFFFD"}, []any{"é"}, []any{"a"}, []any{"Z"}, []any{""}),
			newGrid("x", []any{""}, []any{"Z"}, []any{"a"}, []any{"é"}, []any{"\uFFFD"}, []any{"\U0001F600"}, []any{nil}),
		},
		"text that differs only late, or in length": {
			newGrid("x", []any{"id/a23456789"}, []any{"id/a\x00"}, []any{"id/a23456780"}, []any{"id/b"}, []any{"id/a"}),
			newGrid("x", []any{"id/a"}, []any{"id/a\x00"}, []any{"id/a23456780"}, []any{"id/a23456789"}, []any{"id/b"}),
		},
		"floats that differ in their last bit": {
			newGrid("x", []any{math.Nextafter(1, 2)}, []any{1.0}, []any{-inf}, []any{math.Nextafter(1, 0)}),
			newGrid("x", []any{-inf}, []any{math.Nextafter(1, 0)}, []any{1.0}, []any{math.Nextafter(1, 2)}),
		},
		"floats": {
			newGrid("x", []any{nil}, []any{nan}, []any{inf}, []any{0.0}, []any{-0.5}, []any{-2.0}, []any{-inf}),
			newGrid("x", []any{-inf}, []any{-2.0}, []any{-0.5}, []any{0.0}, []any{inf}, []any{nan}, []any{nil}),
		},
		"integers": {
			newGrid("x", []any{nil}, []any{int64(math.MaxInt64)}, []any{10}, []any{9}, []any{int64(math.MinInt64)}),
			newGrid("x", []any{int64(math.MinInt64)}, []any{9}, []any{10}, []any{int64(math.MaxInt64)}, []any{nil}),
		},
		"NaNs and zeros are constant, a null beside a zero is not": {
			newGrid("nan zero flag", []any{nan, 0.0, nil}, []any{-nan, minusZero, false}),
			newGrid("flag nan zero", []any{false, nan, 0.0}, []any{nil, nan, 0.0}),
		},
		"one row":  {newGrid("x value", []any{"a", 1.0}), newGrid("value x", []any{1.0, "a"})},
		"no rows":  {newGrid("stat_var x value"), newGrid("value x stat_var")},
		"own part": {newGrid("part value", []any{"p", 1.0}), newGrid("value part", []any{1.0, "p"})},
	} {
		t.Run(name, func(t *testing.T) {
			served := c.served.encode(t)
			wantGrid(t, read(t, datasetOf(served)), c.want)
			wantGrid(t, readFile(t, tempFile(t, served)), c.want)
		})
	}
}

// The keys of the wider tables take several 64-bit words.
func TestRowsSortAsByComparison(t *testing.T) {
	for seed, size := range [][2]int{{50, 1}, {300, 3}, {5000, 2}, {4096, 40}, {700, 90}} {
		served := randomGrid(uint64(seed), size[0], size[1])
		wantGrid(t, read(t, datasetOf(served.write(t, 3000, parquet.Repetitions.Optional))), sorted(served))
	}
}

// The ranks of these columns are too many for one key, and rows tie until the last of them.
func TestManyTextColumnsSortAsByComparison(t *testing.T) {
	rng, served := rand.New(rand.NewPCG(3, 0)), newGrid("value a b c d e f g h")
	for i := range 3000 {
		row := []any{int64(i)}
		if i > 0 {
			row = append(row, served.Rows[rng.IntN(i)][1:][:rng.IntN(9)]...)
		}
		for len(row) < len(served.Columns) {
			row = append(row, fmt.Sprint(rng.IntN(500)))
		}
		served.Rows = append(served.Rows, row)
	}
	wantGrid(t, read(t, datasetOf(served.encode(t))), sorted(served))
}

// Text is sorted a few bytes at a time, so the words share prefixes of every length, and some differ only by zero bytes.
func TestManyWordsSortByCodePoint(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 0))
	served := newGrid("value x", []any{0, ""})
	for i := range 6000 {
		word := served.Rows[rng.IntN(len(served.Rows))][1].(string) + []string{"\x00", "\x00", "a", "é", "shared/prefix/"}[rng.IntN(5)]
		if i < 40 {
			word = strings.Repeat("\x00", 40-i)
		}
		served.Rows = append(served.Rows, []any{int64(i + 1), word})
	}
	wantGrid(t, read(t, datasetOf(served.encode(t))), sorted(served))
}

// randomGrid has the columns "value", which numbers the rows, and keys others
// that all vary. Most rows repeat the first keys of an earlier row.
func randomGrid(seed uint64, rows, keys int) grid {
	rng := rand.New(rand.NewPCG(seed, 0))
	g := grid{Columns: []string{"value"}}
	for k := range keys {
		g.Columns = append(g.Columns, fmt.Sprint("key", k))
	}
	for r := range rows {
		row := []any{float64(r)}
		if r > 20 {
			row = append(row, g.Rows[rng.IntN(r)][1:][:rng.IntN(keys+1)]...)
		}
		for k := len(row) - 1; k < keys; k++ {
			n := rng.IntN(2+k%5*100+300/keys) - 1
			cell := []any{fmt.Sprint("word ", n), int64(n) * 1001, float64(n) / 3, n%2 == 0}[k%4]
			if r == k%20 || r > 20 && rng.IntN(9) == 0 {
				cell = nil
			}
			row = append(row, cell)
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

// sorted is the reading order of a randomGrid, by comparison of cells.
func sorted(g grid) grid {
	rows := slices.Clone(g.Rows)
	slices.SortStableFunc(rows, func(a, b []any) int { return slices.CompareFunc(a[1:], b[1:], compareCells) })
	return grid{g.Columns, rows}
}

func compareCells(a, b any) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	default:
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	}
}

// The words tie for many bytes, are prefixes of one another, and hold zero bytes. They are enough to be sorted in parallel.
func TestWordsThatTieSortAsBytes(t *testing.T) {
	rng, served := rand.New(rand.NewPCG(4, 5)), newGrid("x")
	for i := range 36_000 {
		word := fmt.Sprintf("%s%05d-shared-by-three", strings.Repeat("id/", i/3%3*4), i/3*7919%12_000)
		for range rng.IntN(12) {
			word += []string{"\x00", "\x00", "é"}[rng.IntN(3)]
		}
		served.Rows = append(served.Rows, []any{word})
	}
	got := read(t, datasetOf(served.encode(t)))
	slices.SortFunc(served.Rows, func(a, b []any) int { return strings.Compare(a[0].(string), b[0].(string)) })
	wantGrid(t, got, served)
}

func TestPivotedRowsAreNotSortedByTheirAmounts(t *testing.T) {
	served := newGrid("Chad time_period Kenya Peru", []any{nil, 2021, 1.0, 5.0}, []any{nil, 2019, 2.0, 4.0}, []any{nil, 2020, 3.0, nil})
	data := datasetOf(served.encode(t))
	data.Members[0].PivotIndex = "time_period"
	want := newGrid("time_period Chad Kenya Peru", []any{2019, nil, 2.0, 4.0}, []any{2020, nil, 3.0, nil}, []any{2021, nil, 1.0, 5.0})
	wantGrid(t, read(t, data), want)
	wantGrid(t, readFile(t, save(t, data)), want)

	data.Members[0].PivotIndex = "left out by Columns"
	wantGrid(t, read(t, data), served)
	data.Members[0].PivotIndex = "Chad" // It does not vary.
	wantGrid(t, read(t, data), served)
}

// Integers share a key with the text before them if their range is small and none is null.
func TestIntegersAfterTextSortAsByComparison(t *testing.T) {
	for _, values := range [][]any{
		{int64(2021), int64(-3), int64(1995)},
		{int64(2021), nil, int64(-3)},
		{int64(math.MaxInt64), int64(math.MaxInt64 - 2)},
		{int64(math.MaxInt64), int64(0), int64(math.MinInt64)},
		{int64(math.MaxInt64), int64(0), int64(math.MinInt64 + 1)},
		{int64(1 << 47), int64(0), int64(1)},
	} {
		rng, served := rand.New(rand.NewPCG(6, 7)), newGrid("value a n b")
		for i := range 9000 {
			served.Rows = append(served.Rows, []any{int64(i), fmt.Sprint(rng.IntN(3)), values[rng.IntN(len(values))], fmt.Sprint(rng.IntN(40))})
		}
		wantGrid(t, read(t, datasetOf(served.encode(t))), sorted(served))
	}
}

// Words that seldom repeat end a key, so the later keys are first asked for by several goroutines at once.
func TestManyTiesSortAsByComparison(t *testing.T) {
	rng, served := rand.New(rand.NewPCG(8, 9)), newGrid("value a b c")
	for i := range 20_000 {
		served.Rows = append(served.Rows, []any{int64(i), fmt.Sprint(rng.IntN(20_000)), rng.IntN(2) == 0, fmt.Sprint("a long prefix ", rng.IntN(9000))})
	}
	wantGrid(t, read(t, datasetOf(served.encode(t))), sorted(served))
}

// countdown is a context that is cancelled once it has been asked for its error so many times.
type countdown struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int32
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

// Only the walk along the prefix asks the context that often.
func TestSortOfALongCommonPrefixIsCancelled(t *testing.T) {
	prefix := strings.Repeat("a", 100_000)
	data := datasetOf(newGrid("x", []any{prefix + "b"}, []any{prefix + "a"}).encode(t))
	ctx := new(countdown)
	ctx.Context, ctx.cancel = context.WithCancel(t.Context())
	ctx.left.Store(1000)
	if _, err := table.Read(ctx, data, checked(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
