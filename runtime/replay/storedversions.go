//dfogen:flow stored versions

package replay

import (
	"context"
	"encoding/json"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
	"github.com/dfogen/dfogen/runtime/scenario"
)

func init() { optionalSteps["stored_versions"] = (*call).storedVersions }

func (c *call) storedVersions(ctx context.Context, step scenario.Step) (_ outcome, err error) {
	targets := make([]dfo.Target, len(step.Targets))
	for i, target := range step.Targets {
		switch {
		case target.Spec != nil:
			var spec dfo.Spec
			err = json.Unmarshal(target.Spec, &spec)
			targets[i] = spec
		case target.Ref != nil:
			targets[i], err = dfo.ParseRef(target.Ref)
		case recipeOf == nil:
			err = LeftOutError{"analysis"}
		default:
			targets[i] = recipeOf(target.Tree).(dfo.Target)
		}
		if err != nil {
			return outcome{}, err
		}
	}
	var built *dfo.StoredVersions
	if step.Built != nil {
		if built, err = dfo.ParseStoredVersions(step.Built); err != nil {
			return outcome{}, err
		}
	}
	stored, err := c.client.StoredVersions(ctx, targets...)
	if err != nil {
		return outcome{}, err
	}
	members := object{"heads": list(stored.Heads, func(h dfo.Head) any {
		return object{"spec_id": h.SpecID, "content_version": jsontree.OrNull(h.ContentVersion)}
	})}
	if built != nil {
		members["changed"] = append([]string{}, stored.ChangedSince(built)...)
	}
	return outcome{"stored_versions", members}, nil
}
