package emit_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/internal/gotypes"
	"github.com/dfogen/dfogen/internal/upstream"
)

// serveFastAPI starts the shared cases' server on loopback, and returns its origin and its OpenAPI document.
func serveFastAPI(t *testing.T) (origin string, document []byte) {
	app, python := filepath.Join(upstream.Dir(t), "..", "cases", "fastapi"), os.Getenv("DFOGEN_PYTHON")
	if python == "" {
		t.Skip("set DFOGEN_PYTHON to an interpreter that has fastapi, uvicorn and python-multipart")
	}
	// The server inherits the socket, so the first request waits until it is up.
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	socket := must(listener.File())
	var log strings.Builder
	server := exec.CommandContext(t.Context(), python, "-B", "-m", "uvicorn", "app:app", "--app-dir", app, "--fd", "3", "--log-level", "warning")
	server.ExtraFiles, server.Stderr = []*os.File{socket}, &log
	err := server.Start()
	origin = "http://" + listener.Addr().String()
	_, _ = listener.Close(), socket.Close()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() { // the test's context has ended it
			t.Log(&log)
		}
	})
	reply, err := (&http.Client{Timeout: 2 * time.Minute}).Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, origin+"/openapi.json", nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return origin, must(io.ReadAll(reply.Body))
}

// TestFastAPI generates a client for a real server, and runs testdata/fastapi against that server.
func TestFastAPI(t *testing.T) {
	t.Parallel()
	origin, document := serveFastAPI(t)
	const caller = "testdata/fastapi"
	_, files := generate(t, overEmpty(map[string][]byte{load.OpenAPIFile: document}), "github.com/dfogen/dfogen/gen/emit/"+caller+"/out")

	replace := gotypes.Overlay(t, caller+"/out", files)
	calls := exec.CommandContext(t.Context(), "go", "test", "-trimpath", "-vet=off", "-count=1", "-overlay", replace, "./"+caller, "-origin", origin)
	if out, err := calls.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
