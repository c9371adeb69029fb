// Command peers compares dfogen with ogen, oapi-codegen and oasdiff, and prints Markdown tables.
//
// DFOGEN_SHARED names the folder with the real contract. The peers are
// installed, and their code is generated, at each run, outside the checkout.
// Arguments choose among the parts: generate, commands, log, compile, codec and scale.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

type bench struct {
	upstream, next string // contract folders
	bin            string // holds dfogen and the peers
	module         string // a temporary module that every tool generates into
}

func main() {
	log.SetFlags(0)
	if err := report(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func report(parts []string) error {
	shared := os.Getenv("DFOGEN_SHARED")
	if !filepath.IsAbs(shared) {
		return errors.New("set DFOGEN_SHARED to an absolute path")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	b := bench{
		upstream: filepath.Join(shared, "upstream"), next: filepath.Join(shared, "upstream-next"),
		bin: filepath.Join(cache, "dfogen-bench", "bin"),
	}
	if b.module, err = os.MkdirTemp("", "dfogen-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.module)
	if err := b.setUp(); err != nil {
		return err
	}
	for _, part := range []struct {
		name string
		run  func() error
	}{{"generate", b.generate}, {"commands", b.commands}, {"log", b.log}, {"compile", b.compile}, {"codec", b.codec}, {"scale", b.scale}} {
		if len(parts) > 0 && !slices.Contains(parts, part.name) {
			continue
		}
		if err := part.run(); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}

func (b *bench) setUp() error {
	root, err := filepath.Abs("..")
	if err != nil {
		return err
	}
	steps := [][]string{{"go", "-C", root, "install", "./cmd/dfogen"}}
	for _, peer := range peers {
		steps = append(steps, []string{"go", "install", peer})
	}
	steps = append(steps,
		[]string{"go", "mod", "init", "generated"},
		[]string{"go", "get", "github.com/ogen-go/ogen@" + ogenVersion, "github.com/oapi-codegen/runtime@v1.9.1"},
		b.dfogen(b.upstream, "ours", "--no-table"), b.ogen("ogen"), b.oapi(b.upstream, "oapi"),
		[]string{"go", "mod", "tidy"})
	if err := os.WriteFile(filepath.Join(b.module, "ogen.yml"), []byte(ogenConfig), 0o666); err != nil {
		return err
	}
	for _, step := range steps {
		if _, err := b.run(step); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) tool(name string, args ...string) []string {
	return append([]string{filepath.Join(b.bin, name)}, args...)
}

func document(contract string) string { return filepath.Join(contract, "served", "openapi.json") }

func (b *bench) dfogen(contract, out string, flags ...string) []string {
	return append(b.tool("dfogen", "generate", "--contract", contract, "--out", out), flags...)
}

func (b *bench) ogen(out string) []string {
	return b.tool("ogen", "--config", "ogen.yml", "--target", out, "--package", "ogen", "--loglevel", "error", document(b.upstream))
}

func (b *bench) oapi(contract, out string) []string {
	return b.tool("oapi-codegen", "-generate", "types,client", "-package", "oapi", "-o", filepath.Join(out, "oapi.go"), document(contract))
}

// run runs a command in the temporary module, and returns what it printed.
func (b *bench) run(command []string) (*result, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = b.module, append(os.Environ(), "GOBIN="+b.bin, "GOWORK=off")
	printed, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, printed)
	}
	return &result{string(printed), cmd.ProcessState}, nil
}

type result struct {
	printed string
	state   *os.ProcessState
}
