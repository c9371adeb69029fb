package gen

import (
	"context"
	"errors"
	"testing"
)

func TestAnInterruptDoesNotWaitForTheComputation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := interruptible(ctx, func() (int, error) {
		cancel()
		<-t.Context().Done()
		return 0, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}
