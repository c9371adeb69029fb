package gen

import (
	"context"
	"fmt"

	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/pin"
)

// Pin writes the facts of the contract that any SRC names into dir. After an
// error the folder is as it was.
func Pin(ctx context.Context, console Console, src, dir string) error {
	claim, err := output.ClaimFolder(ctx, dir)
	if err != nil {
		return err
	}
	defer claim.Release()
	opened, err := output.OpenSource(ctx, src)
	if err != nil {
		return err
	}
	var record *pin.Record
	changes, err := interruptible(ctx, func() ([]output.Change, error) {
		facts, err := pin.Facts(opened.FS)
		if err != nil {
			return nil, err
		}
		record = pin.NewRecord(opened, facts)
		return output.PlanPin(dir, facts, record)
	})
	if err == nil {
		err = claim.Apply(changes)
	}
	if err == nil {
		fmt.Fprintf(console.Out, "%s: %s, at %s\n", dir, output.Tally(changes), record.Digest)
	}
	return err
}
