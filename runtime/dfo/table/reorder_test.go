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
