// Package harness builds and runs the program that replays scenarios against an SDK.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/templates"
)

const (
	// Root is the import path that the SDK given to [Run] must have.
	Root = dfogen.Module + "/" + sdkDir

	sdkDir = "sdk"
)

// CompileError holds the lines in which the compiler refused the SDK.
type CompileError []string

func (e CompileError) Error() string { return strings.Join(e, "\n") }

// ErrFailed says that the report holds a scenario that failed.
var ErrFailed = errors.New("a scenario failed")

// Run makes a module of sdk in the empty folder dir, with the library versions
// of this module, and runs replay.Main in it with these arguments.
//
// go run keeps the linked program in the build cache, and with -trimpath its
// key does not depend on dir, so the next run of the same SDK builds nothing.
func Run(ctx context.Context, dir string, sdk map[string][]byte, args []string, report io.Writer) error {
	if err := writeModule(dir, sdk); err != nil {
		return err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", append([]string{"run", "."}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, report, &stderr
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=-trimpath -mod=readonly -buildvcs=false",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	cmd.WaitDelay = time.Second // what go has started may outlive it
	err := cmd.Run()

	// go run exits 1 whatever went wrong, so its words tell the cases apart. It
	// heads the errors of a package with the import path.
	said := "\n" + strings.TrimSpace(stderr.String())
	_, complaints, refused := strings.Cut(said, "\n# "+Root)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("replay builds the SDK, so it needs Go: %w", err)
	case refused:
		lines := strings.Split(complaints, "\n")[1:]
		return CompileError(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "# ") }))
	case strings.HasSuffix(said, "\nexit status 1"):
		return ErrFailed
	default:
		return fmt.Errorf("go run, in the temporary module: %w%s", err, said)
	}
}

func writeModule(dir string, sdk map[string][]byte) error {
	main, err := templates.Render("replay.go.tmpl", Root)
	if err != nil {
		return err
	}
	files := map[string][]byte{"go.mod": dfogen.GoMod, "go.sum": dfogen.GoSum, "main.go": main}
	for name, data := range sdk {
		files[sdkDir+"/"+name] = data
	}
	return output.WriteFiles(dir, files)
}
