package table_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

type writeFunc func(context.Context, io.Writer, *dfo.Dataset, ...table.Option) error

func written(t *testing.T, write writeFunc, data *dfo.Dataset) string {
	t.Helper()
	var out strings.Builder
	must(t, write(t.Context(), &out, data))
	return out.String()
}

func TestCSVCells(t *testing.T) {
	for _, c := range []struct {
		cell any
		want string
	}{
		{-12.5, "-12.5"}, {-3, "-3"}, {21000876.95, "21000876.95"}, {1e-7, "0.0000001"}, {math.NaN(), "NaN"}, {true, "true"},
		{nil, ""}, {"", `""`}, {"Côte d'Ivoire", "Côte d'Ivoire"}, {"a-b=c", "a-b=c"},
		{"Congo, Rep.", `"Congo, Rep."`}, {`a "b"`, `"a ""b"""`}, {"a\r\nb", "\"a\r\nb\""}, {"a;=1", `"a;=1"`}, {"007", `"007"`},
		{"=1+1", `"'=1+1"`}, {"+1", `"'+1"`}, {"-5", `"'-5"`}, {"@x", `"'@x"`}, {" \t=x", "\"' \t=x\""}, {"＝x", `"'＝x"`},
	} {
		// The cell is once a constant column, and once one that varies.
		alone := written(t, table.WriteCSV, datasetOf(newGrid("value x", []any{1, c.cell}).encode(t)))
		beside := written(t, table.WriteCSV, datasetOf(newGrid("value x", []any{1, c.cell}, []any{2, nil}).encode(t)))
		if want := "value,x\n1," + c.want + "\n"; alone != want || beside != want+"2,\n" {
			t.Errorf("%#v: got %q and %q, want %q", c.cell, alone, beside, want)
		}
	}
}

func TestTextOfFewRows(t *testing.T) {
	for _, c := range []struct {
		grid
		csv, jsonLines string
	}{
		{newGrid("stat_var =x value"), "value,\"'=x\",stat_var\n", ""},
		{newGrid(""), "\n", ""},
		{newGrid("x", []any{nil}, []any{"-a"}), "x\n\"'-a\"\n\"\"\n", "{\"x\":\"-a\"}\n{\"x\":null}\n"},
		{newGrid(`value a"b`, []any{1e21, "\n"}, []any{math.Inf(1), "\n"}),
			"value,\"a\"\"b\"\n1000000000000000000000,\"\n\"\n+Inf,\"\n\"\n",
			`{"value":1000000000000000000000,"a\"b":"\n"}` + "\n" + `{"value":null,"a\"b":"\n"}` + "\n"},
	} {
		data := datasetOf(c.encode(t))
		if got := written(t, table.WriteCSV, data); got != c.csv {
			t.Errorf("got %q, want %q", got, c.csv)
		}
		if got := written(t, table.WriteJSONLines, data); got != c.jsonLines {
			t.Errorf("got %q, want %q", got, c.jsonLines)
		}
	}
}

// manyBlocks is written in many pieces, and has a column with too much text to spell in advance.
func manyBlocks(t *testing.T) *dfo.Dataset {
	g := randomGrid(9, 9000, 8)
	g.Columns = append(g.Columns, "long")
	for i := range g.Rows {
		g.Rows[i] = append(g.Rows[i], fmt.Sprint(strings.Repeat(`long, "text" `, 80), i))
	}
	return datasetOf(g.encode(t), newGrid("key0", []any{"alone"}).encode(t))
}

func TestTextHoldsEveryRowInOrder(t *testing.T) {
	t.Parallel()
	data := manyBlocks(t)
	records, err := csv.NewReader(strings.NewReader(written(t, table.WriteCSV, data))).ReadAll()
	must(t, err)
	rows, err := table.ReadRows(t.Context(), data)
	must(t, err)
	all := slices.Collect(rows)
	if len(records) != len(all)+1 || !slices.Equal(records[0], all[0].Columns()) {
		t.Fatalf("got %d records under %v", len(records), records[0])
	}
	var want bytes.Buffer
	for i, row := range all {
		for n, name := range records[0] {
			if got := records[i+1][n]; got != row.Cell(name).String() {
				t.Fatalf("row %d, %s: got %q, want %q", i, name, got, row.Cell(name))
			}
		}
		must(t, json.NewEncoder(&want).Encode(row))
	}
	if written(t, table.WriteJSONLines, data) != want.String() {
		t.Error("the JSON lines differ from the rows")
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestTextIsStreamedAndStops(t *testing.T) {
	t.Parallel()
	data := manyBlocks(t)
	for _, write := range []writeFunc{table.WriteCSV, table.WriteJSONLines} {
		if err := write(t.Context(), &smallDisk{2 << 20}, data); !errors.Is(err, errFull) {
			t.Errorf("on a full disk: got %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		size := 0
		err := write(ctx, writerFunc(func(p []byte) (int, error) {
			if size += len(p); size > 1000 {
				cancel()
			}
			return len(p), nil
		}), data)
		if cancel(); !errors.Is(err, context.Canceled) || size > 1<<20 {
			t.Errorf("got %v after %d bytes", err, size)
		}
	}
}
