package table_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestWhatIsLinked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ pkg, links, avoids string }{
		{".", "github.com/apache/arrow-go", "google.golang.org/grpc"},
		{"..", "net/http", "github.com/apache/arrow-go"},
	} {
		deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", c.pkg).Output()
		must(t, err)
		if !strings.Contains(string(deps), c.links) || strings.Contains(string(deps), c.avoids) {
			t.Errorf("package %q should link %s and not %s, but links:\n%s", c.pkg, c.links, c.avoids, deps)
		}
	}
}
