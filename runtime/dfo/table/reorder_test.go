package table_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

func batchOf(t *testing.T, rows string, fields ...arrow.Field) arrow.RecordBatch {
	t.Helper()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	must(t, err)
	t.Cleanup(batch.Release)
	return batch
}

func TestReorder(t *testing.T) {
	list := arrow.ListOf(arrow.PrimitiveTypes.Float64)
	same, differs := arrow.Field{Name: "same", Type: list}, arrow.Field{Name: "differs", Type: list}
	period := arrow.Field{Name: "time_period", Type: arrow.PrimitiveTypes.Int64}
	unit := arrow.Field{Name: "unit", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}}
	const (
		early = `{"same": ["NaN"], "differs": [1.0000001], "time_period": 2020, "unit": "u"}`
		late  = `{"same": ["NaN"], "differs": [1], "time_period": 2021, "unit": "u"}`
	)
	got, err := table.Reorder(t.Context(), batchOf(t, "["+late+","+early+"]", same, differs, period, unit), checked(t))
	must(t, err)
	defer got.Release()
	want := batchOf(t, "["+early+","+late+"]", period, unit, differs, same)
	if !got.Schema().Equal(want.Schema()) || !array.RecordApproxEqual(got, want, array.WithNaNsEqual(true), array.WithAbsTolerance(0)) {
		t.Errorf("got %v, want %v", got, want)
	}

	_, err = table.Reorder(t.Context(), batchOf(t, `[{"small": 1}]`, arrow.Field{Name: "small", Type: arrow.PrimitiveTypes.Int8}))
	wantError(t, err, codes.InvalidArgument, `column "small"`)
}

// A batch from elsewhere may be a slice, repeat a word in its dictionary, and have any value under a null.
func TestReorderComparesCellsAndNotHowTheyAreStored(t *testing.T) {
	parse := func(typ arrow.DataType, cells string) arrow.Array {
		parsed, _, err := array.FromJSON(memory.DefaultAllocator, typ, strings.NewReader(cells))
		must(t, err)
		return parsed
	}
	encode := func(values arrow.Array, indexes string) arrow.Array {
		small := arrow.PrimitiveTypes.Int8
		return array.NewDictionaryArray(&arrow.DictionaryType{IndexType: small, ValueType: values.DataType()}, parse(small, indexes), values)
	}
	ints, text := arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String
	hidden := array.NewInt64Builder(memory.DefaultAllocator)
	hidden.AppendValues([]int64{0, 9, 5, 3, 5, -1}, []bool{true, false, true, false, true, true})

	for _, x := range []arrow.Array{
		hidden.NewArray(),
		parse(text, `["z", null, "b", null, "b", "a"]`),
		encode(parse(text, `["b", null, "a", "b"]`), `[2, null, 3, 1, 0, 2]`),
		encode(parse(ints, `[7, null, -7, 7]`), `[2, null, 3, 1, 0, 2]`),
		parse(&arrow.Decimal256Type{Precision: 70}, `["0", null, "1e60", null, "1e60", "-1e61"]`),
	} {
		fields := []arrow.Field{{Name: "value", Type: ints}, {Name: "x", Type: x.DataType(), Nullable: true}}
		batch := array.NewRecordBatch(arrow.NewSchema(fields, nil), []arrow.Array{parse(ints, `[0, 1, 2, 3, 4, 5]`), x}, 6)
		got, err := table.Reorder(t.Context(), batch.NewSlice(1, 6), checked(t))
		must(t, err)
		defer got.Release()
		if rows := got.Column(0).String(); rows != "[5 2 4 1 3]" || !got.Schema().Equal(batch.Schema()) {
			t.Errorf("%v: got the rows %s of %v", x, rows, got.Schema())
		}
	}
}
