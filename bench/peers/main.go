// Command peers compares dfogen with ogen, oapi-codegen and oasdiff, and prints Markdown tables.
//
// DFOGEN_SHARED names the folder with the real contract. The peers are
// installed, and their code is generated, at each run, outside the checkout.
// Arguments choose among the parts: generate, commands, log, compile, codec and scale.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/bench/internal/measure"
)

const ogenVersion = "v1.25.0"

var peers = []string{
	"github.com/ogen-go/ogen/cmd/ogen@" + ogenVersion,
	"github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0",
	"github.com/oasdiff/oasdiff@v1.39.0",
}

const ogenConfig = `generator:
  ignore_not_implemented: ["all"]
  features: {disable_all: true, enable: ["paths/client"]}
`

// fresh is a folder that is removed before each timed run, so that a generator
// writes every file. It is dfogen's cache too, so that log fetches every commit.
const fresh = "fresh"

type bench struct {
	upstream, next string // contract folders
	bin            string // holds dfogen and the peers
	module         string // a temporary module that every tool generates into
}

func main() {
	log.SetFlags(0)
	shared, parts := os.Getenv("DFOGEN_SHARED"), os.Args[1:]
	if !filepath.IsAbs(shared) {
		log.Fatal("set DFOGEN_SHARED to an absolute path")
	}
	b := bench{
		upstream: filepath.Join(shared, "upstream"),
		next:     filepath.Join(shared, "upstream-next"),
		bin:      filepath.Join(must(os.UserCacheDir()), "dfogen-bench", "bin"),
		module:   must(os.MkdirTemp("", "dfogen-bench")),
	}
	defer os.RemoveAll(b.module)
	b.setUp()
	for _, part := range []struct {
		name string
		run  func()
	}{{"generate", b.generate}, {"commands", b.commands}, {"log", b.log}, {"compile", b.compile}, {"codec", b.codec}, {"scale", b.scale}} {
		if len(parts) == 0 || slices.Contains(parts, part.name) {
			part.run()
		}
	}
}

// check ends the program at an error, since no figure after it could be trusted.
// It panics so that the temporary module is still removed.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// must is [check] for a call that also returns a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// setUp installs the tools, and has each generator write the earlier revision into the module.
func (b *bench) setUp() {
	b.run("go", "-C", must(filepath.Abs("..")), "install", "./cmd/dfogen")
	for _, peer := range peers {
		b.run("go", "install", peer)
	}
	b.run("go", "mod", "init", "generated")
	b.run("go", "get", "github.com/ogen-go/ogen@"+ogenVersion, "github.com/oapi-codegen/runtime@v1.9.1")
	check(os.WriteFile(filepath.Join(b.module, "ogen.yml"), []byte(ogenConfig), 0o666))
	b.run(b.dfogen(b.upstream, "ours", "--no-table")...)
	b.run(b.tool("ogen", "--config", "ogen.yml", "--target", "ogen", "--package", "ogen", "--loglevel", "error", document(b.upstream))...)
	b.run(b.oapi(b.upstream, "oapi")...)
	b.run("go", "mod", "tidy")
}

func (b *bench) tool(name string, args ...string) []string {
	return append([]string{filepath.Join(b.bin, name)}, args...)
}

func document(contract string) string { return filepath.Join(contract, "served", "openapi.json") }

func (b *bench) dfogen(contract, out string, flags ...string) []string {
	return append(b.tool("dfogen", "generate", "--contract", contract, "--out", out), flags...)
}

func (b *bench) oapi(contract, out string) []string {
	return b.tool("oapi-codegen", "-generate", "types,client", "-package", "oapi", "-o", filepath.Join(out, "oapi.go"), document(contract))
}

// try runs a command in the temporary module, and returns what it printed and what it cost.
func (b *bench) try(command []string) (printed []byte, _ measure.Cost, err error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = b.module, append(os.Environ(), "GOBIN="+b.bin, "GOWORK=off", "DFOGEN_CACHE_DIR="+filepath.Join(b.module, fresh))
	start := time.Now()
	if printed, err = cmd.CombinedOutput(); err != nil {
		return nil, measure.Cost{}, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, printed)
	}
	return printed, measure.Of(time.Since(start).Seconds(), cmd.ProcessState), nil
}

// run is [bench.try] for a command that must succeed.
func (b *bench) run(command ...string) []byte {
	printed, _, err := b.try(command)
	return must(printed, err)
}

// timed measures a whole process.
func (b *bench) timed(command []string) measure.Trial {
	return func() (measure.Cost, error) {
		check(os.RemoveAll(filepath.Join(b.module, fresh)))
		_, cost, err := b.try(command)
		return cost, err
	}
}

// row is one thing that is measured.
type row struct {
	title string
	trial measure.Trial
}

// compare measures some rows in turn, and prints them. Each after the first gets its time divided by the first one's.
func compare(title string, runs int, rows ...row) {
	var trials []measure.Trial
	for _, row := range rows {
		trials = append(trials, row.trial)
	}
	costs := must(measure.Medians(runs, trials...))
	fmt.Printf("| %s | Median of %d | Time ratio |\n| --- | --- | --- |\n", title, runs)
	for i, row := range rows {
		ratio := ""
		if i > 0 {
			ratio = fmt.Sprintf("%.2f", costs[i].Seconds/costs[0].Seconds)
		}
		fmt.Printf("| %s | %s | %s |\n", row.title, costs[i], ratio)
	}
	fmt.Println()
}
