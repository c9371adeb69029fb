package table_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// typed returns a file of one column "x", whose cells are all int32, all int64 or all strings of bytes.
func typed(t *testing.T, logical schema.LogicalType, cells ...any) []byte {
	physical := parquet.Types.ByteArray
	switch cells[0].(type) {
	case int32:
		physical = parquet.Types.Int32
	case int64:
		physical = parquet.Types.Int64
	}
	var rows [][]any
	for _, cell := range cells {
		rows = append(rows, []any{cell})
	}
	node := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("x", parquet.Repetitions.Optional, logical, physical, -1, -1))
	return writeRows(t, schema.FieldList{node}, rows, 10)
}

func spelled(tbl arrow.Table) string {
	words := []string{tbl.Schema().Field(int(tbl.NumCols())-1).Type.String() + ":"}
	for row := range table.Rows(tbl) {
		cell, _ := row.Cell("x").MarshalJSON()
		words = append(words, string(cell))
	}
	return strings.Join(words, " ")
}

// The fixture is a column of varying length whose footer is changed to a fixed one.
func TestFixedDecimalsThatSharePrefixes(t *testing.T) {
	node := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("x", parquet.Repetitions.Optional, schema.NewDecimalLogicalType(4, 2), parquet.Types.ByteArray, -1, -1))
	varying := writeRows(t, schema.FieldList{node}, [][]any{{"\x01\x01"}, {"\x01\x00"}, {nil}, {"\xff\xfe"}}, 10,
		parquet.WithStats(false), parquet.WithDictionaryDefault(false), parquet.WithEncoding(parquet.Encodings.DeltaByteArray))
	fixed := editFooter(t, varying, func(m *metadata.FileMetaData) {
		*m.FileMetaData.Schema[1].Type++
		m.FileMetaData.Schema[1].TypeLength = new(int32(2))
		m.RowGroups[0].Columns[0].MetaData.Type++
	})
	tbl, err := table.Read(t.Context(), datasetOf(fixed), checked(t))
	must(t, err)
	defer tbl.Release()
	if got, want := spelled(tbl), "decimal(4, 2): -0.02 2.56 2.57 null"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDatesTimesAndDecimals(t *testing.T) {
	millis, micros, nanos := schema.TimeUnitMillis, schema.TimeUnitMicros, schema.TimeUnitNanos
	cents := typed(t, schema.NewDecimalLogicalType(9, 2), int32(150), nil, int32(-5), int32(-200))
	for want, members := range map[string][][]byte{
		`date32: "1969-12-31" "2024-02-29" null`:        {typed(t, schema.DateLogicalType{}, int32(19782), nil, int32(-1))},
		`time64[ns]: "00:00:01.5" "00:00:00.000001"`:    {typed(t, schema.NewTimeLogicalType(true, millis), int32(1500)), typed(t, schema.NewTimeLogicalType(false, micros), int64(1))},
		`timestamp[ms, tz=UTC]: "1969-12-31T23:59:59Z"`: {typed(t, schema.NewTimestampLogicalType(true, millis), int64(-1000))},
		`timestamp[ns]: "1970-01-01T00:00:00.001" "1970-01-01T00:00:00.000000001"`: {
			typed(t, schema.NewTimestampLogicalType(false, millis), int64(1)), typed(t, schema.NewTimestampLogicalType(false, nanos), int64(1)),
		},
		`decimal(9, 2): -2.00 -0.05 1.50 null`:        {cents},
		`decimal(21, 2): -2.00 -0.05 1.50 null -7.00`: {cents, newGrid("x", []any{-7}).encode(t)},
		`float64: -2 -0.05 1.5 null 0.1`:              {cents, newGrid("x", []any{0.1}).encode(t)},
		`decimal256(40, 2): -2.00 -0.05 1.50 null -1.00 18446744073709551616.00`: {
			cents, typed(t, schema.NewDecimalLogicalType(38, 0), "\x01\x00\x00\x00\x00\x00\x00\x00\x00", "\xff"),
		},
		`int64: 9223372036854775807`: {typed(t, schema.NewIntLogicalType(64, false), int64(math.MaxInt64))},
	} {
		tbl, err := table.Read(t.Context(), datasetOf(members...), checked(t))
		must(t, err)
		defer tbl.Release()
		saved, err := table.ReadFile(t.Context(), save(t, datasetOf(members...)), checked(t))
		must(t, err)
		defer saved.Release()
		if spelled(tbl) != want || spelled(saved) != want {
			t.Errorf("got   %s\nsaved %s\nwant  %s", spelled(tbl), spelled(saved), want)
		}
	}

	for text, members := range map[string][][]byte{
		"18446744073709551615 does not fit the type int64": {typed(t, schema.NewIntLogicalType(64, false), int64(-1))},
		"does not fit the type decimal(2, 0)":              {typed(t, schema.NewDecimalLogicalType(2, 0), int32(100))},
		"does not fit the type timestamp[ns]": {
			typed(t, schema.NewTimestampLogicalType(false, millis), int64(1)<<50), typed(t, schema.NewTimestampLogicalType(false, nanos), int64(1)),
		},
		`timestamp[ms] in member 0 "a" and timestamp[ms, tz=UTC]`: {
			typed(t, schema.NewTimestampLogicalType(false, millis), int64(1)), typed(t, schema.NewTimestampLogicalType(true, millis), int64(1)),
		},
		`date32 in member 0 "a" and int64`: {typed(t, schema.DateLogicalType{}, int32(1)), newGrid("x", []any{1}).encode(t)},
	} {
		_, err := table.Read(t.Context(), datasetOf(members...), checked(t))
		wantError(t, err, codes.ContractViolation, text)
	}
}

func TestCellsOfDatesAndDecimals(t *testing.T) {
	cell := func(file []byte) table.Cell {
		rows, err := table.ReadRows(t.Context(), datasetOf(file))
		must(t, err)
		return slices.Collect(rows)[0].Cell("x")
	}
	day, price := cell(typed(t, schema.DateLogicalType{}, int32(19782))), cell(typed(t, schema.NewDecimalLogicalType(18, 2), int64(2100087695)))
	if got, ok := day.Time(); !ok || !got.Equal(time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("the day is %v", got)
	}
	_, timed := price.Time()
	if got, ok := price.Float(); !ok || timed || got != 21000876.95 {
		t.Errorf("the price is %v", got)
	}
}

func TestReorderTakesEveryTypeOfRead(t *testing.T) {
	for typ, cells := range map[arrow.DataType][2]string{
		arrow.FixedWidthTypes.Date32:                  {`"1969-01-01"`, `"2020-01-01"`},
		arrow.FixedWidthTypes.Timestamp_ms:            {`-5`, `7`},
		arrow.FixedWidthTypes.Boolean:                 {`false`, `true`},
		&arrow.Decimal128Type{Precision: 5, Scale: 2}: {`"-1.50"`, `"0.25"`},
	} {
		rows := func(cells ...string) arrow.RecordBatch {
			return batchOf(t, `[{"x":`+strings.Join(cells, `},{"x":`)+`}]`, arrow.Field{Name: "x", Type: typ, Nullable: true})
		}
		got, err := table.Reorder(t.Context(), rows("null", cells[1], cells[0]))
		must(t, err)
		if want := rows(cells[0], cells[1], "null"); !array.RecordEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
