package table_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

func TestRowAccessors(t *testing.T) {
	flows := newGrid("financingProvider financingProvider_label financingRecipient unit time_period value",
		[]any{"p/1", "Norway", "r/1", "USD", "2020", 3},
		[]any{"p/2", nil, "r/2", nil, "2018/2023", nil})
	places := newGrid("observationAbout_label value", []any{"Peru", 0.5})
	rows, err := table.ReadRows(t.Context(), datasetOf(flows.encode(t), places.encode(t)))
	must(t, err)

	var got []string
	for _, row := range slices.Collect(rows) {
		got = append(got, fmt.Sprintf("%s|%s|%s|%s|%s|%s|%s|%s", row.Part(), row.Provider(), row.Recipient(),
			row.Subject(), row.Unit(), row.Period(), fmt.Sprint(row.Year()), fmt.Sprint(row.Value())))
		if !row.Cell("absent").IsNull() || row.Columns()[0] != "part" {
			t.Errorf("columns %v, absent cell %v", row.Columns(), row.Cell("absent"))
		}
	}
	want := []string{
		"a|Norway|r/1||USD|2020|2020 true|3 true",
		"a|p/2|r/2|||2018/2023|0 false|0 false",
		"b|||Peru|||0 false|0.5 true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRowsAsJSON(t *testing.T) {
	g := newGrid("note value time_period flag", []any{"a \"b\"\n", 1.5, 2020, true}, []any{nil, math.NaN(), 2021, true})
	rows, err := table.ReadRows(t.Context(), datasetOf(g.encode(t)))
	must(t, err)
	all := slices.Collect(rows)
	got, err := json.Marshal([]any{all[0], all[1], all[0].Cell("value")})
	must(t, err)
	want := `[{"time_period":2020,"value":1.5,"note":"a \"b\"\n","flag":true},{"time_period":2021,"value":null,"note":null,"flag":true},1.5]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCellAsText(t *testing.T) {
	g := newGrid("a b c d e f g h i", []any{1000, 2999, 3000, -7, 1.25, true, 21000876.95, -1e21, 1e-7})
	spelled := strings.Fields("1000 2999 3000 -7 1.25 true 21000876.95 -1000000000000000000000 0.0000001")
	rows, err := table.ReadRows(t.Context(), datasetOf(g.encode(t)))
	must(t, err)
	row := slices.Collect(rows)[0]
	for i, name := range g.Columns {
		if got, want := row.Cell(name).String(), spelled[i]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRowsDoNotAllocate(t *testing.T) {
	g := newGrid("time_period value unit note")
	for i := range 1000 {
		g.Rows = append(g.Rows, []any{1990 + i%30, float64(i), "USD", fmt.Sprint("note ", i)})
	}
	rows, err := table.ReadRows(t.Context(), datasetOf(g.encode(t)))
	must(t, err)
	length := 0
	allocations := testing.AllocsPerRun(3, func() {
		for row := range rows {
			value, _ := row.Value()
			length += int(value) + len(row.Period()) + len(row.Unit()) + len(row.Cell("note").String())
		}
	})
	if allocations > 5 || length == 0 {
		t.Errorf("%v allocations for %d rows", allocations, len(g.Rows))
	}
}

// It is the race detector that fails this test.
func TestRowsCanBeShared(t *testing.T) {
	rows, err := table.ReadRows(t.Context(), twoMembers(t))
	must(t, err)
	first := slices.Collect(rows)[0]
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			if part := first.Part(); part != "water" {
				t.Errorf("got %q, want water", part)
			}
		})
	}
	readers.Wait()
}

func TestRowsOfSeveralChunks(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.BinaryTypes.String, Nullable: true}}, nil)
	tbl, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{`[{"x":"a"},{"x":null}]`, `[]`, `[{"x":"b"}]`})
	must(t, err)
	defer tbl.Release()
	wantGrid(t, gridOf(tbl), newGrid("x", []any{"a"}, []any{nil}, []any{"b"}))
}

// A fake derives a dataset's ids from its bytes, and its users store refs that hold those ids.
// The footer names the version of the Parquet library, so an upgrade of that changes these digests too.
func TestEncodeKeepsItsBytes(t *testing.T) {
	for want, g := range map[string]grid{
		"73824cb7c16e49f25f8668da3c40821db6fed7113d2aa04bef19c6ed3aabf6b7": newGrid("time_period value", []any{2022, 5.3}, []any{2021, 4.8}),
		"8a9b2ae8fd45363f0fc700d017e811b73bc9a75034bf1f987eff7748c5573362": newGrid("x"),
		"60606a1239e94b9d627e8928092ccf68a5b954ee8a5eabb623b2f0e9ac22284d": newGrid("text constant empty int widened bool",
			[]any{"b", "x", nil, 2022, 1, true}, []any{nil, "x", nil, nil, 4.8, nil}, []any{"a", "x", nil, -1, nil, false}),
	} {
		if got := fmt.Sprintf("%x", sha256.Sum256(g.encode(t))); got != want {
			t.Errorf("the file of %v has the digest %s, want %s", g.Columns, got, want)
		}
	}
}

func TestEncodeRefuses(t *testing.T) {
	for text, g := range map[string]grid{
		"row 1 has 2 cells for 1 columns": newGrid("x", []any{1}, []any{1, 2}),
		`two columns are named "x"`:       newGrid("x x"),
		"int64 and string cells":          newGrid("x", []any{1}, []any{"1"}),
		"type uint8":                      newGrid("x", []any{uint8(1)}),
	} {
		_, err := table.Encode(g.Columns, g.Rows...)
		wantError(t, err, codes.InvalidArgument, text)
	}
}
