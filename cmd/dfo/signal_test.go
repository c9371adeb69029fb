//go:build unix

package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
)

// TestMain makes the test binary the command itself, for the tests that need a process.
func TestMain(m *testing.M) {
	if os.Getenv("DFO_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestSignals(t *testing.T) {
	for name, c := range map[string]struct {
		prelude string
		signal  syscall.Signal
		outage  time.Duration
		status  int
	}{
		"a termination leaves the earlier file": {"", syscall.SIGTERM, 30 * time.Second, exitBad},
		"a hang-up under nohup is ignored":      {"trap '' HUP;", syscall.SIGHUP, time.Second, 0},
	} {
		t.Run(name, func(t *testing.T) {
			fake, s := start(t)
			path := filepath.Join(t.TempDir(), "aid.csv")
			s.same(nil, os.WriteFile(path, []byte("earlier"), 0o600))
			cmd := exec.Command("sh", "-c", c.prelude+` exec "$@"`, "sh", os.Args[0], "fetch", "aid", "-o", path)
			cmd.Env = []string{"DFO_TEST_AS_COMMAND=1", "DFO_BASE_URL=" + s.url, "DFO_MAX_RETRIES=10"}

			// The outage keeps the command waiting for a retry while the signal arrives.
			stop := fake.RefuseAll(dfotest.Refusal{Status: http.StatusServiceUnavailable, RetryAfter: c.outage})
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			for deadline := time.Now().Add(time.Minute); len(fake.Requests()) == 0 && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			s.same(nil, cmd.Process.Signal(c.signal))
			if c.status == 0 {
				stop()
			}
			_ = cmd.Wait()
			s.same(c.status, cmd.ProcessState.ExitCode())
			written, _ := os.ReadFile(path)
			s.same(c.status != 0, string(written) == "earlier")
			names, _ := os.ReadDir(filepath.Dir(path))
			s.same(1, len(names))
		})
	}
}
