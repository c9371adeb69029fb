package gen

import (
	"context"
	"errors"
	"fmt"
	"strings"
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

func TestALongReportFitsAPullRequest(t *testing.T) {
	const line = "- `é.go:1`: left\n"
	got := fitBody(strings.Repeat(line, 10_000))
	kept := strings.Count(got, line)
	want := strings.Repeat(line, kept) + fmt.Sprintf("\n%d more lines", 10_000-kept)
	if len(got) > 65_536 || kept < 3000 || !strings.HasPrefix(got, want) {
		t.Errorf("%d bytes and %d whole lines, ending in %q", len(got), kept, got[len(got)-100:])
	}
}
