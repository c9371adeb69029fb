package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/scenario"
)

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
	var want, got object
	if err := json.Unmarshal(expect, &want); err != nil {
		return err
	}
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
	text, err := json.Marshal(object{o.kind: o.members})
	if err == nil {
		err = json.Unmarshal(text, &got)
	}
	if err != nil {
		return err
	}
	if diff := scenario.Diff(want, got); diff != "" {
		return fmt.Errorf("the outcome differs\n%s", diff)
	}
	return nil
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
