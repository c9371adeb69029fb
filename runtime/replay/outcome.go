package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
	"github.com/dfogen/dfogen/runtime/scenario"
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
		"sentence": jsontree.OrNull(a.Sentence),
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
	members := object{"class": string(e.Class), "code": jsontree.OrNull(e.Code), "trace_id": jsontree.OrNull(e.TraceID)}
	if e.Class == codes.ClassVersionUnavailable {
		members["newest_version"] = jsontree.OrNull(e.NewestVersion)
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
		members["part_rows"], err = partRows(data.Members, rows)
	}
	return outcome{"dataset", members}, err
}

// partRows counts the rows of each member, and checks the table's first column against them.
// It counts in the members' files, because neighbours may share a part or have no rows.
func partRows(members []dfo.Member, rows arrow.Table) (entries []object, err error) {
	var want, got []string
	for _, m := range members {
		f, err := file.NewParquetReader(bytes.NewReader(m.Parquet))
		if err != nil {
			return nil, err
		}
		want = append(want, slices.Repeat([]string{m.Part()}, int(f.NumRows()))...)
		entries = append(entries, object{"part": m.Part(), "rows": f.NumRows()})
	}
	for row := range table.Rows(rows) {
		got = append(got, row.Cell(rows.Column(0).Name()).String())
	}
	return entries, jsontree.Compare("the part column", want, got)
}

// list maps items to a JSON list, which is empty and not null when there are none.
func list[T any](items []T, describe func(T) any) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = describe(item)
	}
	return values
}

// format says what a record's silence means.
type format struct {
	statesTotals       bool // an outcome without party totals says that none were left out
	statesEveryWarning bool // as ours do; upstream's must list only the warnings that a response's headers issue
}

// formatOf reads the format of a record from the schema that came with it. That
// has not always had a member for party totals. Without a schema at hand, a build
// that posts party_totals shows that the record is recent enough to state them.
func formatOf(s *scenario.Scenario, schema []byte) format {
	if schema != nil {
		return format{statesTotals: bytes.Contains(schema, []byte(strconv.Quote(totalsMember)))}
	}
	return format{statesEveryWarning: true, statesTotals: slices.ContainsFunc(s.Exchanges, func(e scenario.Exchange) bool {
		options, _ := e.Request.JSON["options"].(object)
		return options["party_totals"] != nil
	})}
}

// compare reports each member that differs from the expected outcome, and each that only one of them has.
func (o outcome) compare(expect json.RawMessage, f format) error {
	want, _ := jsontree.Of(expect).(object)
	stated, _ := want[o.kind].(object)
	if issued, _ := o.members["warnings"].([]codes.Code); issued != nil && !f.statesEveryWarning {
		listed, _ := stated["warnings"].([]any)
		o.members["warnings"] = slices.DeleteFunc(issued, func(code codes.Code) bool {
			return code != codes.RouteDeprecated && code != codes.ServerWarning && !slices.Contains(listed, any(string(code)))
		})
	}
	maps.DeleteFunc(o.members, func(name string, value any) bool {
		_, found := stated[name]
		return !found && (mayBeLeftOut(name, value) || name == totalsMember && !f.statesTotals)
	})
	return jsontree.Compare("the outcome", expect, object{o.kind: o.members})
}

// mayBeLeftOut is true of the members that the format allows and does not
// demand: an answer's null sentence and empty specs, an empty list of warnings,
// and the long builds of a step that never polled.
func mayBeLeftOut(name string, value any) bool {
	switch name {
	case "sentence":
		return value == nil
	case "specs":
		return len(value.([]any)) == 0
	case "warnings":
		return len(value.([]codes.Code)) == 0
	case "long_builds":
		return !slices.ContainsFunc(value.([]longBuild), func(b longBuild) bool { return len(b.PollWaits) > 0 })
	}
	return false
}
