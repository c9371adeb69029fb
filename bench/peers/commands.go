package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dfogen/dfogen/bench/internal/measure"
)

// fresh is a folder that is removed before each run, so that a generator writes every file.
const fresh = "fresh"

// timed measures a whole process, after prepare.
func (b *bench) timed(command []string, prepare func() error) measure.Trial {
	return func() (measure.Cost, error) {
		if err := prepare(); err != nil {
			return measure.Cost{}, err
		}
		start := time.Now()
		r, err := b.run(command)
		if err != nil {
			return measure.Cost{}, err
		}
		return measure.Of(time.Since(start).Seconds(), r.state), nil
	}
}

func (b *bench) commands() error {
	tenfold, err := b.tenfold()
	if err != nil {
		return err
	}
	rows := []struct {
		title   string
		command []string
		base    int // the row that it is compared with
	}{
		{"oapi-codegen, types and client", b.oapi(fresh), 0},
		{"ogen, client", b.ogen(fresh), 0},
		{"`generate`", b.dfogen(b.upstream, fresh), 0},
		{"`generate --no-runtime`", b.dfogen(b.upstream, fresh, "--no-runtime"), 0},
		{"`generate`, later revision", b.dfogen(b.next, fresh), 2},
		{"`generate`, ten times the contract", b.dfogen(tenfold, fresh), 2},
		{"`check`", b.tool("dfogen", "check", "--out", "ours"), 2},
		{"`pin`", b.tool("dfogen", "pin", b.upstream, "--to", fresh), 2},
		{"oasdiff changelog", b.tool("oasdiff", "changelog", document(b.upstream), document(b.next)), 8},
		{"`diff`", b.tool("dfogen", "diff", b.upstream, b.next, "--fail-on", "never"), 8},
		{"`replay`, 87 scenarios, warm build cache", b.tool("dfogen", "replay", "--contract", b.upstream), 10},
	}
	var trials []measure.Trial
	for _, row := range rows {
		trials = append(trials, b.timed(row.command, func() error { return os.RemoveAll(filepath.Join(b.module, fresh)) }))
	}
	const runs = 7
	costs, err := measure.Medians(runs, trials...)
	if err != nil {
		return err
	}
	fmt.Println("| Whole process | Time, peak memory | Time ratio | To |\n| --- | --- | --- | --- |")
	for i, row := range rows {
		ratio := "|"
		if row.base != i {
			ratio = fmt.Sprintf("%.2f | %s", costs[i].Seconds/costs[row.base].Seconds, rows[row.base].title)
		}
		fmt.Printf("| %s | %s | %s |\n", row.title, costs[i], ratio)
	}
	fmt.Printf("\nMedian of %d runs.\n", runs)
	return nil
}

// compile times a build of the generated packages alone: what they import is
// built already, and a new comment in each file keeps them out of the cache.
func (b *bench) compile() error {
	tools := []struct {
		title    string
		packages []string
	}{
		{"ogen", []string{"./ogen"}},
		{"oapi-codegen", []string{"./oapi"}},
		{"dfogen", []string{"./ours/wire", "./ours/strict", "./ours/codes", "./ours/rules", "./ours/api"}},
	}
	trials, lines := make([]measure.Trial, len(tools)), make([]int, len(tools))
	for i, tool := range tools {
		build := append([]string{"go", "build"}, tool.packages...)
		if _, err := b.run(build); err != nil {
			return err
		}
		sources := map[string][]byte{}
		for _, pkg := range tool.packages {
			names, _ := fs.Glob(os.DirFS(filepath.Join(b.module, pkg)), "*.go")
			for _, name := range names {
				name = filepath.Join(b.module, pkg, name)
				src, err := os.ReadFile(name)
				if err != nil {
					return err
				}
				sources[name], lines[i] = src, lines[i]+bytes.Count(src, []byte("\n"))
			}
		}
		trials[i] = b.timed(build, func() error {
			for name, src := range sources {
				if err := os.WriteFile(name, fmt.Appendf(src, "\n// %v\n", time.Now()), 0o666); err != nil {
					return err
				}
			}
			return nil
		})
	}
	costs, err := measure.Medians(3, trials...)
	if err != nil {
		return err
	}
	fmt.Println("| Generated code | Lines | Build | Time ÷ ogen |\n| --- | --- | --- | --- |")
	for i, tool := range tools {
		fmt.Printf("| %s | %d | %s | %.2f |\n", tool.title, lines[i], costs[i], costs[i].Seconds/costs[0].Seconds)
	}
	return nil
}

// codec runs testdata/codec, which can only be built beside the generated code.
func (b *bench) codec() error {
	if err := os.CopyFS(filepath.Join(b.module, "codec"), os.DirFS("peers/testdata/codec")); err != nil {
		return err
	}
	r, err := b.run([]string{"go", "run", "./codec", filepath.Join(b.upstream, "scenarios")})
	if err == nil {
		fmt.Print(r.printed)
	}
	return err
}
