package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dfogen/dfogen/bench/internal/measure"
)

// generate times generate against oapi-codegen, on the contract and on other projects' documents.
func (b *bench) generate() {
	for _, contract := range append([]string{b.next}, b.documents()...) {
		title, ours := filepath.Base(contract), b.dfogen(contract, fresh)
		if contract != b.next {
			title, ours = title+", `--no-runtime`", append(ours, "--no-runtime")
		}
		rows := []row{{"oapi-codegen", b.timed(b.oapi(contract, fresh))}, {"`generate`", b.timed(ours)}}
		if _, err := rows[0].trial(); err != nil {
			title, rows = title+", on which oapi-codegen fails", rows[1:]
		}
		compare(title, 5, rows...)
	}
}

// commands times the other commands on the contract.
func (b *bench) commands() {
	const runs = 7
	b.run(b.dfogen(b.next, "checked")...)
	compare("One contract", runs,
		row{"`generate`", b.timed(b.dfogen(b.next, fresh))},
		row{"`generate --no-runtime`", b.timed(b.dfogen(b.next, fresh, "--no-runtime"))},
		row{"`check`", b.timed(b.tool("dfogen", "check", "--out", "checked"))},
		row{"`pin`", b.timed(b.tool("dfogen", "pin", b.next, "--to", fresh))},
		row{"`replay`, warm build cache", b.timed(b.tool("dfogen", "replay", "--contract", b.next))})
	compare("The two revisions", runs,
		row{"oasdiff changelog", b.timed(b.tool("oasdiff", "changelog", document(b.upstream), document(b.next)))},
		row{"`diff`", b.timed(b.tool("dfogen", "diff", b.upstream, b.next, "--fail-on", "never"))})
}

// log compares dfogen log over a history with oasdiff on each pair of its commits.
func (b *bench) log() {
	const (
		commits     = 100
		sampleEvery = 10 // oasdiff takes about the same time on every pair
	)
	url, documents := b.history(commits)
	theirs := func() (total measure.Cost, _ error) {
		for i := sampleEvery; i < len(documents); i += sampleEvery {
			cost := must(b.timed(b.tool("oasdiff", "changelog", documents[i-1], documents[i]))())
			total.Seconds, total.Megabytes = total.Seconds+sampleEvery*cost.Seconds, max(total.Megabytes, cost.Megabytes)
		}
		return total, nil
	}
	compare(fmt.Sprint(commits, " commits, each with another document"), 3,
		row{fmt.Sprintf("oasdiff changelog on each pair (every %dth is timed)", sampleEvery), theirs},
		row{"`log`, empty cache, fetch included", b.timed(b.tool("dfogen", "log", url+"@start", url+"@main"))})
}

// compile times a build of the generated packages alone. The first round also
// builds what they import, and the median leaves that round out.
func (b *bench) compile() {
	ours := func(dir string) (packages []string) {
		for name := range strings.FieldsSeq("wire strict codes rules api dialect") {
			packages = append(packages, "./"+dir+"/"+name)
		}
		return packages
	}
	b.run(b.dfogen(b.next, "later", "--no-table")...)
	compare("Building generated code", 3,
		b.build("ogen, earlier revision; it fails on the newest", "./ogen"),
		b.build("oapi-codegen, earlier revision", "./oapi"),
		b.build("dfogen, earlier revision", ours("ours")...),
		b.build("dfogen, newest revision", ours("later")...))
}

// build times go build. A new comment in each file keeps the packages out of the cache.
func (b *bench) build(title string, packages ...string) row {
	sources, lines := map[string][]byte{}, 0
	for _, pkg := range packages {
		for _, name := range must(filepath.Glob(filepath.Join(b.module, pkg, "*.go"))) {
			sources[name] = must(os.ReadFile(name))
			lines += bytes.Count(sources[name], []byte("\n"))
		}
	}
	return row{fmt.Sprintf("%s (%d lines)", title, lines), func() (measure.Cost, error) {
		for name, src := range sources {
			check(os.WriteFile(name, fmt.Appendf(src, "\n// %v\n", time.Now()), 0o666))
		}
		return b.timed(append([]string{"go", "build"}, packages...))()
	}}
}

// codec runs testdata/codec, which can only be built beside the generated code.
func (b *bench) codec() {
	check(os.CopyFS(filepath.Join(b.module, "codec"), os.DirFS("peers/testdata/codec")))
	fmt.Printf("%s\n", b.run("go", "run", "./codec", filepath.Join(b.upstream, "scenarios")))
}

// scale times generate on thirty copies of the contract against one. It leaves
// out the runtime, whose fixed cost would flatter the ratio.
//
// Making the copies raises the peak memory of this process, and a child's peak
// starts from its parent's. So this part runs last, and gives no memory.
func (b *bench) scale() {
	timeOf := func(copies int) measure.Trial {
		trial := b.timed(b.dfogen(b.copies(copies), fresh, "--no-runtime"))
		return func() (measure.Cost, error) {
			cost, err := trial()
			return measure.Cost{Seconds: cost.Seconds}, err
		}
	}
	compare("`generate --no-runtime`", 3, row{"The contract", timeOf(1)}, row{"30 copies of it", timeOf(30)})
}
