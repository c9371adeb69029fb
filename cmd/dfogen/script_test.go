package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/runtime/dfo/version"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dfogen": main})
}

func TestCommands(t *testing.T) { runScripts(t, "testdata/script") }

func TestUpstream(t *testing.T) {
	runScripts(t, "testdata/upstream", "UPSTREAM="+upstream.Dir(t), "NEXT="+upstream.NextDir(t))
}

// runScripts starts each script in a copy of testdata/work. $ROOT is this
// module, and the go command has the user's caches and settings.
func runScripts(t *testing.T, dir string, vars ...string) {
	t.Parallel() // so that one group's slowest script does not leave cores idle
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOENV").Output()
	var goEnv map[string]string
	if err := errors.Join(err, json.Unmarshal(out, &goEnv)); err != nil {
		t.Fatal(err)
	}
	for name, value := range goEnv {
		vars = append(vars, name+"="+value)
	}
	vars = append(vars, "ROOT="+root, "VERSION="+version.Version,
		"GOFLAGS=-trimpath -buildvcs=false", "GOWORK=off", "GORACE=atexit_sleep_ms=0",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "DFO") || strings.HasPrefix(v, "GIT_") || strings.HasPrefix(v, "XDG_")
	})
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = slices.Concat(inherited, env.Vars, vars, []string{"HOME=" + filepath.Join(env.WorkDir, ".home")})
			return os.CopyFS(env.WorkDir, os.DirFS("testdata/work"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "replace": replace, "crlf": crlf, "await": await,
		},
	})
}

// status CODE PROGRAM ARGS... runs a program that must exit with that code.
func status(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// replace FILE OLD NEW replaces each occurrence of a text that the file must have.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o666))
}

// crlf DIR gives every file below a folder CRLF line ends.
func crlf(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.WriteFile(file, []byte(strings.ReplaceAll(ts.ReadFile(file), "\n", "\r\n")), 0o666)
	}))
}

// await FILE VARIABLE waits for a background program to write a line to a file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for range 1200 {
		data, _ := os.ReadFile(ts.MkAbs(args[0]))
		if line, _, whole := bytes.Cut(data, []byte("\n")); whole && len(line) > 0 {
			ts.Setenv(args[1], string(line))
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	ts.Fatalf("%s got no line", args[0])
}
