package replay

import (
	"bytes"
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// outcome is what a step came to, in the form of an item of a record's expect.
type outcome struct {
	kind    string
	members object
}

type object = map[string]any

const totalsMember = "party_totals_left_out"

func answerOutcome(a *dfo.Answer) outcome {
	members := object{
		"kind":     a.Kind,
		"sentence": orNull(a.Sentence),
		"complete": a.Complete,
		"specs":    list(a.Specs, func(s dfo.Spec) any { return s.SpecID }),
		"gaps": list(a.Gaps, func(g dfo.Gap) any {
			return object{"part": g.Part, "kind": g.Kind, "options": len(g.Options)}
		}),
	}
	if a.Status != "" {
		members["status"] = a.Status
	}
	return outcome{"answer", members}
}

func errorOutcome(e *dfo.Error) outcome {
	members := object{"class": string(e.Class), "code": orNull(string(e.Code)), "trace_id": orNull(e.TraceID)}
	if e.Class == codes.ClassVersionUnavailable {
		members["newest_version"] = orNull(e.NewestVersion)
	}
	return outcome{"error", members}
}

func datasetOutcome(ctx context.Context, data *dfo.Dataset) (outcome, error) {
	rows, err := table.Read(ctx, data)
	if err != nil {
		return outcome{}, err
	}
	defer rows.Release()
	members := object{
		"rows":     rows.NumRows(),
		"columns":  list(rows.Schema().Fields(), func(f arrow.Field) any { return f.Name }),
		"complete": data.Complete,
		"missing":  list(data.Missing, func(g dfo.Gap) any { return object{"part": g.Part, "kind": g.Kind} }),
		"members": list(data.Members, func(m dfo.Member) any {
			return object{
				"parts":           append([]string{}, m.Parts...),
				"spec_id":         m.SpecID,
				"content_version": m.ContentVersion,
				"sentence":        m.Sentence,
			}
		}),
	}
	if len(data.PartyTotalsLeftOut) > 0 {
		members[totalsMember] = data.PartyTotalsLeftOut
	}
	if len(data.Members) > 1 {
		members["part_rows"], err = partRows(data.Members, rows.Column(0))
	}
	return outcome{"dataset", members}, err
}

// partRows checks the part column against the members. Their files say where
// each one's rows end, because neighbours may share a value or have no rows.
func partRows(members []dfo.Member, part *arrow.Column) ([]object, error) {
	var cells []string
	for _, chunk := range part.Data().Chunks() {
		for i := range chunk.Len() {
			cells = append(cells, chunk.ValueStr(i))
		}
	}
	var entries []object
	for i, m := range members {
		f, err := file.NewParquetReader(bytes.NewReader(m.Parquet))
		if err != nil {
			return nil, err
		}
		value, rows := m.Part(), 0
		for rows < min(len(cells), int(f.NumRows())) && cells[rows] == value {
			rows++
		}
		if rows != int(f.NumRows()) {
			return nil, fmt.Errorf("member %d has %d rows, but %d of the table's have the part %q", i, f.NumRows(), rows, value)
		}
		cells = cells[rows:]
		entries = append(entries, object{"part": value, "rows": rows})
	}
	return entries, nil
}

// list maps items to a JSON list, which is empty and not null when there are none.
func list[T any](items []T, describe func(T) any) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = describe(item)
	}
	return values
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
