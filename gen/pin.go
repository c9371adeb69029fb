package gen

import (
	"context"
	"fmt"

	"github.com/dfogen/dfogen/gen/pin"
)

// Pin writes the facts of the contract that any SRC names into dir.
func Pin(ctx context.Context, console Console, src, dir string) error {
	opened, err := openSource(ctx, src)
	if err != nil {
		return err
	}
	record, changes, err := pin.Write(opened, dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(console.Out, "%s: %s, at %s\n", dir, tally(changes), record.Digest)
	return nil
}
