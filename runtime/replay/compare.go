package replay

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/dfogen/dfogen/runtime/scenario"
)

// compare reports each member that differs from the expected outcome, and each that only one of them has.
func (o outcome) compare(expect json.RawMessage) error {
	var want, got object
	if err := json.Unmarshal(expect, &want); err != nil {
		return err
	}
	stated, _ := want[o.kind].(object)
	maps.DeleteFunc(o.members, func(name string, value any) bool {
		_, found := stated[name]
		return !found && mayBeLeftOut(name, value)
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
// demand: an answer's null sentence and empty specs, and the long builds of a
// step that never polled.
func mayBeLeftOut(name string, value any) bool {
	switch name {
	case "sentence":
		return value == nil
	case "specs":
		return len(value.([]any)) == 0
	case "long_builds":
		return !slices.ContainsFunc(value.([]longBuild), func(b longBuild) bool { return len(b.PollWaits) > 0 })
	}
	return false
}
