// Command table compares dfo/table with polars and prints a Markdown table.
//
// DFOGEN_SHARED names the folder with the contract's table tools, and
// DFOGEN_PYTHON an interpreter that has pyarrow and polars. Each measurement is
// a process of its own. The command fails if an answer differs from the peer's.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/dfogen/dfogen/bench/internal/measure"
)

// job is one row of the report.
type job struct {
	title    string
	work     string // It is read, rows, write or csv.
	rows     int    // The rows of each member.
	members  int
	distinct bool // Five key columns have another string in every row.
	extra    bool // It runs only with -all.
}

var jobs = []job{
	{title: "Read 30 rows", work: "read", rows: 30, members: 1},
	{title: "Read 100,000 rows", work: "read", rows: 100_000, members: 1},
	{title: "Read 1,000,000 rows", work: "read", rows: 1_000_000, members: 1},
	{title: "Read 1,000,000 rows whose key strings all differ", work: "read", rows: 1_000_000, members: 1, distinct: true},
	{title: "`dfo fetch --format csv`, 1,000,000 rows", work: "csv", rows: 1_000_000, members: 1},
	{title: "Read and stack 5 × 200,000 rows", work: "read", rows: 200_000, members: 5, extra: true},
	{title: "Read and iterate 1,000,000 rows", work: "rows", rows: 1_000_000, members: 1, extra: true},
	{title: "Read and save 1,000,000 rows", work: "write", rows: 1_000_000, members: 1, extra: true},
}

type bench struct {
	shared, python string
	inputs, temp   string // folders
	seed, runs     int
	all            bool
}

func main() {
	log.SetFlags(0)
	b := bench{shared: os.Getenv("DFOGEN_SHARED"), python: os.Getenv("DFOGEN_PYTHON")}
	flag.IntVar(&b.seed, "seed", 4100, "seed of the inputs")
	flag.IntVar(&b.runs, "runs", 3, "runs of each measurement; the median is reported")
	flag.BoolVar(&b.all, "all", false, "also measure stacking, iterating and saving")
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

	fmt.Println("| Work | dfo/table | polars | Time ÷ polars | Peak memory ÷ polars |")
	fmt.Println("| --- | --- | --- | --- | --- |")
	for _, j := range jobs {
		if j.extra && !b.all {
			continue
		}
		if err := b.compare(j); err != nil {
			return fmt.Errorf("%s: %w", j.title, err)
		}
	}
	fmt.Printf("\nMedian of %d runs, seed %d. Every answer equals polars'.\n", b.runs, b.seed)
	return nil
}

func (b *bench) compare(j job) error {
	files, err := b.generate(j)
	if err != nil {
		return err
	}
	ours, polars, err := b.sides(j, files)
	if err != nil {
		return err
	}
	got, want := filepath.Join(b.temp, "ours"), filepath.Join(b.temp, "theirs")
	if _, err := measure.Medians(1, ours(got), polars(want)); err != nil {
		return err
	}
	if err := run(exec.Command(b.python, "-c", peerScript, "same", j.work, got, want)); err != nil {
		return err
	}
	if j.work != "csv" { // Only there is writing the answer part of the work.
		got, want = "", ""
	}
	costs, err := measure.Medians(b.runs, ours(got), polars(want))
	if err != nil {
		return err
	}
	us, them := costs[0], costs[1]
	fmt.Printf("| %s | %s | %s | %.2f | %.2f |\n", j.title, us, them, us.Seconds/them.Seconds, us.Megabytes/them.Megabytes)
	return nil
}

// generate returns the job's input files.
func (b *bench) generate(j job) (files []string, err error) {
	files = make([]string, j.members)
	for i := range files {
		rows, seed := strconv.Itoa(j.rows), strconv.Itoa(b.seed+i)
		files[i], err = b.input("table-"+rows, seed, b.tool("make_table.py"), rows)
		if err == nil && j.distinct {
			files[i], err = b.input("distinct-"+rows, seed, "-c", peerScript, "distinct", files[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// input returns the path of a file that Python writes, unless an earlier run left it.
// After args, Python is given the path to write and the seed.
func (b *bench) input(name, seed string, args ...string) (string, error) {
	path := filepath.Join(b.inputs, name+"-"+seed+".parquet")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := run(exec.Command(b.python, append(args, path+".partial", seed)...)); err != nil {
		return "", err
	}
	return path, os.Rename(path+".partial", path)
}

func (b *bench) tool(name string) string { return filepath.Join(b.shared, "tools", name) }
