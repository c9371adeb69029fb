// Command table compares dfo/table with polars and pyarrow and prints a Markdown table.
//
// DFOGEN_SHARED names the folder with the contract's table tools, and
// DFOGEN_PYTHON an interpreter that has pyarrow and polars. Each measurement is
// a process of its own. The command fails if an answer differs from the peer's.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/bench/internal/measure"
)

//go:embed peer.py
var peerScript string

// job is one row of the report.
type job struct {
	title   string
	work    string // read, rows or write
	rows    int    // of each member
	members int
}

var jobs = []job{
	{"Read 30 rows", "read", 30, 1},
	{"Read 100,000 rows", "read", 100_000, 1},
	{"Read 1,000,000 rows", "read", 1_000_000, 1},
	{"Read 2,000,000 rows", "read", 2_000_000, 1},
	{"Read and stack 5 × 200,000 rows", "read", 200_000, 5},
	{"Read and iterate 1,000,000 rows", "rows", 1_000_000, 1},
	{"Read and save 1,000,000 rows", "write", 1_000_000, 1},
}

type bench struct {
	shared, python string
	inputs, temp   string // folders
	seed, runs     int
}

func main() {
	log.SetFlags(0)
	b := bench{shared: os.Getenv("DFOGEN_SHARED"), python: os.Getenv("DFOGEN_PYTHON")}
	flag.IntVar(&b.seed, "seed", 4100, "seed of the inputs")
	flag.IntVar(&b.runs, "runs", 3, "runs of each measurement; the median is reported")
	work := flag.String("work", "", "do one `kind` of work (read, rows or write) on the named files and print its seconds")
	out := flag.String("out", "", "with -work, the `file` that gets the answer")
	flag.Parse()

	var err error
	if *work != "" {
		err = runWork(*work, *out, flag.Args())
	} else {
		err = b.report()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) report() error {
	if b.shared == "" || b.python == "" || b.runs < 1 {
		return errors.New("set DFOGEN_SHARED and DFOGEN_PYTHON, and ask for at least one run")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	b.inputs = filepath.Join(cache, "dfogen-bench")
	if err := os.MkdirAll(b.inputs, 0o777); err != nil {
		return err
	}
	if b.temp, err = os.MkdirTemp("", "dfogen-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.temp)

	fmt.Println("| Work | dfo/table | polars | pyarrow | Time ÷ polars | Peak memory ÷ polars |")
	fmt.Println("| --- | --- | --- | --- | --- | --- |")
	for _, j := range jobs {
		if err := b.compare(j); err != nil {
			return fmt.Errorf("%s: %w", j.title, err)
		}
	}
	fmt.Printf("\nMedian of %d runs (pyarrow: one), seed %d. Every answer equals polars'.\n", b.runs, b.seed)
	return nil
}

func (b *bench) compare(j job) error {
	files, err := b.generate(j)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ours := func(out string) []string { return append([]string{self, "-work", j.work, "-out", out}, files...) }
	polars := func(out string) []string { return b.peer(append([]string{j.work, out}, files...)...) }
	pyarrow := "-"
	if j.work == "read" && j.members == 1 {
		polars = func(out string) []string { return b.baseline("polars", files[0], out) }
		cost, err := trial(b.baseline("pyarrow", files[0], ""))()
		if err != nil {
			return err
		}
		pyarrow = cost.String()
	}

	got, want := filepath.Join(b.temp, "ours"), filepath.Join(b.temp, "theirs")
	for _, command := range [][]string{ours(got), polars(want), b.peer("same", j.work, got, want)} {
		if _, _, err := run(command); err != nil {
			return err
		}
	}
	costs, err := measure.Medians(b.runs, trial(ours("")), trial(polars("")))
	if err != nil {
		return err
	}
	us, them := costs[0], costs[1]
	fmt.Printf("| %s | %s | %s | %s | %.2f | %.2f |\n", j.title, us, them, pyarrow, us.Seconds/them.Seconds, us.Megabytes/them.Megabytes)
	return nil
}

// generate returns the job's input files, which are kept between runs.
func (b *bench) generate(j job) ([]string, error) {
	files := make([]string, j.members)
	for i := range files {
		rows, seed := strconv.Itoa(j.rows), strconv.Itoa(b.seed+i)
		files[i] = filepath.Join(b.inputs, strings.Join([]string{"table", rows, seed}, "-")+".parquet")
		if _, err := os.Stat(files[i]); err == nil {
			continue
		}
		partial := files[i] + ".partial"
		if _, _, err := run([]string{b.python, filepath.Join(b.shared, "tools", "make_table.py"), rows, partial, seed}); err != nil {
			return nil, err
		}
		if err := os.Rename(partial, files[i]); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (b *bench) baseline(engine, file, out string) []string {
	command := []string{b.python, filepath.Join(b.shared, "tools", "table_baseline.py"), engine, file}
	if out != "" {
		command = append(command, out)
	}
	return command
}

func (b *bench) peer(args ...string) []string {
	return append([]string{b.python, "-c", peerScript}, args...)
}
