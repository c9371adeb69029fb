package harness_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/gen/harness"
)

// run runs an SDK whose replay.Main has this body.
func run(t *testing.T, body string) (report string, err error) {
	t.Helper()
	sdk := map[string][]byte{"replay/main.go": []byte(`package replay
import "io"
func Main(args []string, stdout, _ io.Writer) int {
	io.WriteString(stdout, args[0])
	` + body + `
}`)}
	var out strings.Builder
	err = harness.Run(t.Context(), t.TempDir(), sdk, []string{"-first"}, &out)
	return out.String(), err
}

func TestOutcomes(t *testing.T) {
	if report, err := run(t, "return 0"); err != nil || report != "-first" {
		t.Errorf("passing: %q, %v", report, err)
	}
	if report, err := run(t, "return 1"); !errors.Is(err, harness.ErrFailed) || report != "-first" {
		t.Errorf("failing: %q, %v", report, err)
	}
	if _, err := run(t, `panic("broken")`); err == nil || !strings.Contains(err.Error(), "panic: broken") {
		t.Errorf("crashing: %v", err)
	}
	_, err := run(t, "return gone")
	if lines, _ := errors.AsType[harness.CompileError](err); len(lines) != 1 || !strings.HasSuffix(lines[0], "main.go:5:9: undefined: gone") {
		t.Errorf("not compiling: %#v", err)
	}
}
