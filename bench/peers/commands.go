package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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

// empty removes the folder [fresh].
func (b *bench) empty() error { return os.RemoveAll(filepath.Join(b.module, fresh)) }

func (b *bench) commands() error {
	if _, err := b.run(b.dfogen(b.next, "checked")); err != nil {
		return err
	}
	rows := []struct {
		title   string
		command []string
		base    int // the row that it is compared with
	}{
		{"`generate`", b.dfogen(b.next, fresh), 0},
		{"`generate --no-runtime`", b.dfogen(b.next, fresh, "--no-runtime"), 0},
		{"`check`", b.tool("dfogen", "check", "--out", "checked"), 0},
		{"`pin`", b.tool("dfogen", "pin", b.next, "--to", fresh), 0},
		{"oasdiff changelog", b.tool("oasdiff", "changelog", document(b.upstream), document(b.next)), 4},
		{"`diff`", b.tool("dfogen", "diff", b.upstream, b.next, "--fail-on", "never"), 4},
		{"`replay`, warm build cache", b.tool("dfogen", "replay", "--contract", b.next), 6},
	}
	var trials []measure.Trial
	for _, row := range rows {
		trials = append(trials, b.timed(row.command, b.empty))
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

// compile times a build of the generated packages alone. A new comment in each
// file keeps them out of the cache. The first round also builds what they
// import, and the median leaves that round out.
func (b *bench) compile() error {
	ours := func(dir string) (packages []string) {
		for name := range strings.FieldsSeq("wire strict codes rules api dialect") {
			packages = append(packages, "./"+dir+"/"+name)
		}
		return packages
	}
	if _, err := b.run(b.dfogen(b.next, "later", "--no-table")); err != nil {
		return err
	}
	tools := []struct {
		title    string
		packages []string
	}{
		{"ogen, earlier revision; it fails on the newest", []string{"./ogen"}},
		{"oapi-codegen, earlier revision", []string{"./oapi"}},
		{"dfogen, earlier revision", ours("ours")},
		{"dfogen, newest revision", ours("later")},
	}
	trials, lines := make([]measure.Trial, len(tools)), make([]int, len(tools))
	for i, tool := range tools {
		build := append([]string{"go", "build"}, tool.packages...)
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
