package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// scenariosDir is where a contract folder has its scenarios.
const scenariosDir = "scenarios"

var embeddedScenarios, _ = fs.Sub(contract.FS, scenariosDir) // It fails for an invalid name only.

// Scenarios opens the scenarios in dir, or the embedded ones if dir is empty. It
// returns the given names, or without any all of them. An unknown name and a
// folder without scenarios are errors.
func Scenarios(dir string, names ...string) (*scenario.Folder, []string, error) {
	fsys := embeddedScenarios
	if dir != "" {
		if _, err := os.Stat(dir); err != nil {
			return nil, nil, fmt.Errorf("no folder of scenarios: %w", err)
		}
		// Its tables would be taken for records.
		if _, err := os.Stat(filepath.Join(dir, load.OpenAPIFile)); err == nil {
			return nil, nil, fmt.Errorf("%s is a contract: --scenarios takes a folder such as %s", dir, filepath.Join(dir, scenariosDir))
		}
		fsys = os.DirFS(dir)
	}
	folder, err := scenario.Open(fsys)
	if err == nil {
		names, err = folder.Select(names...)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", cmp.Or(dir, string(source.Embedded)), err)
	}
	return folder, names, nil
}

// ListScenarios prints the name and the first sentence of each scenario in dir,
// or of each embedded one if dir is empty.
func ListScenarios(console Console, dir string) error {
	folder, names, err := Scenarios(dir)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(console.Out, 0, 0, 2, ' ', 0)
	for _, name := range names {
		var about string
		if s, err := folder.Load(name); err != nil {
			about = "cannot be served: " + err.Error()
		} else {
			about, _, _ = strings.Cut(s.Description, ". ")
		}
		fmt.Fprintf(table, "%s\t%s\n", printable.Line(name), printable.Line(strings.TrimSuffix(about, ".")))
	}
	return table.Flush()
}

// Mock serves one scenario of dir, or an embedded one if dir is empty, at a
// TCP address until ctx ends. The base URL is all that it prints to Out.
func Mock(ctx context.Context, console Console, dir, name, address string) error {
	folder, _, err := Scenarios(dir, name)
	if err != nil {
		return err
	}
	s, err := folder.Load(name)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	reached := *listener.Addr().(*net.TCPAddr)
	if reached.IP.IsUnspecified() { // a client cannot dial "any address"
		reached.IP = net.IPv4(127, 0, 0, 1)
	}
	fmt.Fprintln(console.Out, s.BaseURLAt("http://"+reached.String()))

	notes := log.New(console.Err, "", 0)
	notes.Printf("Serving %s at that base URL, for any API key. Stop with Ctrl-C.", name)
	for _, step := range s.Call {
		if step.Question != "" {
			notes.Printf("It answers the question %q.", step.Question)
		}
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: scenario.NewMock(s, func(r *http.Request, mismatch error) {
			notes.Println(r.Method, r.URL.EscapedPath())
			if mismatch != nil {
				notes.Println("refused:", mismatch)
			}
		}),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
