//go:build unix

package main

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// dfogenIn prepares a run of the command, which TestMain has put on the PATH.
func dfogenIn(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("dfogen", args...)
	cmd.Dir = dir
	return cmd
}

func mustRun(t *testing.T, dir string, args ...string) {
	t.Helper()
	if out, err := dfogenIn(dir, args...).CombinedOutput(); err != nil {
		t.Errorf("dfogen %q: %v\n%s", args, err, out)
	}
}

// snapshot returns every file and folder below dir.
func snapshot(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		files[name], _ = os.ReadFile(filepath.Join(dir, name))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func same(a, b map[string][]byte) bool { return maps.EqualFunc(a, b, bytes.Equal) }

// twoWays gives, for generate and for pin, two commands that write different files into one folder.
func twoWays(t *testing.T) map[string][2][]string {
	tiny, err := filepath.Abs("testdata/work/tiny")
	if err != nil {
		t.Fatal(err)
	}
	return map[string][2][]string{
		"generate": {
			{"generate", "--out", "out", "--contract", tiny, "--no-runtime", "--no-table"},
			{"generate", "--out", "out", "--contract", "embedded", "--no-runtime=false"},
		},
		"pin": {{"pin", tiny, "--to", "out"}, {"pin", "embedded", "--to", "out"}},
	}
}

func newModule(t *testing.T) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/service\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestRunsTakeTurns(t *testing.T) {
	t.Parallel()
	for name, ways := range twoWays(t) {
		dir := newModule(t)
		var whole [2]map[string][]byte
		for i, args := range ways {
			mustRun(t, dir, args...)
			whole[i] = snapshot(t, dir)
		}
		for range 3 {
			var wg sync.WaitGroup
			for i := range 4 {
				wg.Go(func() { mustRun(t, dir, ways[i%2]...) })
			}
			wg.Wait()
			if got := snapshot(t, dir); !same(got, whole[0]) && !same(got, whole[1]) {
				t.Fatalf("%s: the folder is neither run's output", name)
			}
		}
	}
}

func TestTheSameCommandMendsAKilledRun(t *testing.T) {
	t.Parallel()
	for name, ways := range twoWays(t) {
		dir := newModule(t)
		mustRun(t, dir, ways[0]...)
		mustRun(t, dir, ways[1]...)
		want := snapshot(t, dir)
		for _, c := range []struct {
			signal syscall.Signal
			when   string // the file whose appearance is the moment for it
		}{
			{syscall.SIGKILL, ".dfogen-busy"}, {syscall.SIGKILL, ".dfogen-stage"},
			{syscall.SIGKILL, ".dfogen-stage/journal"}, {syscall.SIGHUP, ".dfogen-stage/journal"},
		} {
			mustRun(t, dir, ways[0]...)
			cmd, ended := dfogenIn(dir, ways[1]...), make(chan error)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			go func() { ended <- cmd.Wait() }()
			for running := true; running; {
				if _, err := os.Stat(filepath.Join(dir, "out", c.when)); err == nil {
					_ = cmd.Process.Signal(c.signal)
					<-ended
					break
				}
				select {
				case <-ended:
					running = false
				case <-time.After(20 * time.Microsecond):
				}
			}
			mustRun(t, dir, ways[1]...)
			if !same(snapshot(t, dir), want) {
				t.Fatalf("%s: after %v at %s, the same command does not give the whole output alone", name, c.signal, c.when)
			}
		}
	}
}
