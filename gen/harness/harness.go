// Package harness builds the program that replays scenarios against an SDK.
package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/gen/write"
	"github.com/dfogen/dfogen/templates"
)

const (
	// Root is the import path that the SDK given to [Build] must have.
	Root = dfogen.Module + "/" + sdkDir

	sdkDir  = "sdk"
	mainDir = "dfogen-replay"
)

// CompileError holds the lines in which the compiler refused the SDK.
type CompileError []string

func (e CompileError) Error() string { return strings.Join(e, "\n") }

// Build makes a module of sdk in the empty folder dir, with the library
// versions of this module, and returns the path of a program that runs
// replay.Main.
//
// The program is in Go's build cache. As a tool of the module it is cached
// linked, and with -trimpath its key does not depend on dir, so the next build
// of the same SDK compiles and links nothing.
func Build(ctx context.Context, dir string, sdk map[string][]byte) (string, error) {
	if err := writeModule(dir, sdk); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "go", "tool", "-n", mainDir)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=-trimpath -mod=readonly -buildvcs=false", "GOOS=", "GOARCH=")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		return strings.TrimSpace(string(out)), nil
	}
	// The go command heads the errors of a package with its import path.
	if _, complaints, ok := strings.Cut("\n"+stderr.String(), "\n# "+Root); ok {
		lines := strings.Split(strings.TrimSpace(complaints), "\n")[1:]
		return "", CompileError(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "# ") }))
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("replay builds the SDK, so it needs Go: %w", err)
	}
	return "", fmt.Errorf("building the SDK: %w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
}

func writeModule(dir string, sdk map[string][]byte) error {
	main, err := templates.Render("replay.go.tmpl", Root)
	if err != nil {
		return err
	}
	files := map[string][]byte{
		"go.mod":             fmt.Appendf(nil, "%s\ntool %s/%s\n", dfogen.GoMod, dfogen.Module, mainDir),
		"go.sum":             dfogen.GoSum,
		mainDir + "/main.go": main,
	}
	for name, data := range sdk {
		files[sdkDir+"/"+name] = data
	}
	changes, err := write.Output{Dir: dir, Files: files}.Compare()
	if err != nil {
		return err
	}
	return write.Apply(dir, changes)
}
