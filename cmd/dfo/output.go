package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

var formats = []string{"table", "csv", "jsonl", "parquet"}

// writers has the function that writes each of formats.
var writers = map[string]func(context.Context, io.Writer, *dfo.Dataset, ...table.Option) error{
	"table": writeTable, "csv": table.WriteCSV, "jsonl": table.WriteJSONLines, "parquet": table.WriteParquet,
}

// formatOf returns the format that a file's extension names, or "".
func formatOf(path string) string {
	return map[string]string{".txt": "table", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}[strings.ToLower(filepath.Ext(path))]
}

// output says where the result of a fetch goes. An empty path is standard output, and an empty refPath saves no ref.
type output struct{ format, path, refPath string }

// settle picks the format, and refuses before any request what could not be written.
func (o *output) settle(stdout screen) error {
	if o.path == "-" || o.path == "/dev/stdout" {
		o.path = ""
	}
	switch {
	case o.format != "":
	case o.path != "":
		if o.format = formatOf(o.path); o.format == "" {
			return fmt.Errorf("the extension of %q names no format; use .csv, .jsonl, .parquet or .txt, or add --format", o.path)
		}
	case stdout.isTerminal():
		o.format = "table"
	default:
		o.format = "csv"
	}
	switch {
	case writers[o.format] == nil:
		return fmt.Errorf("--format is one of %s, not %q", strings.Join(formats, ", "), o.format)
	case o.format == "parquet" && o.path == "" && stdout.isTerminal():
		return errors.New("a terminal cannot show Parquet; add -o FILE")
	case o.refPath == "-":
		return errors.New("standard output is for the data; give --save-ref a file")
	case o.path != "" && filepath.Clean(o.path) == filepath.Clean(o.refPath):
		return errors.New("-o and --save-ref name the same file")
	}
	for _, path := range []string{o.path, o.refPath} {
		if _, err := os.Stat(filepath.Dir(path)); path != "" && err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("cannot write %s: it is a folder, a device or a pipe, and not a file", path)
		}
	}
	return nil
}

// write saves the ref after the data, so that a failure leaves no ref to data that was never written.
func (o *output) write(ctx context.Context, c *console, data *dfo.Dataset) (err error) {
	encode := func(w io.Writer) error { return writers[o.format](ctx, w, data) }
	switch {
	case o.path != "":
		err = table.ReplaceFile(o.path, encode)
	case !c.outScreen.isTerminal():
		err = encode(c.stdout)
	case o.format == "table":
		err = c.preview(ctx, data)
	default:
		err = encode(printable.Writer(c.stdout))
	}
	if o.refPath != "" && (err == nil || readerLeft(err)) {
		return writeRef(o.refPath, data.Ref)
	}
	return err
}

// writeTable writes every row and column, aligned.
func writeTable(ctx context.Context, w io.Writer, data *dfo.Dataset, _ ...table.Option) error {
	columns, _, err := readColumns(ctx, data, math.MaxInt)
	if err != nil {
		return err
	}
	return writeAligned(w, columns)
}

// preview shows as much of the table as the screen holds, and says what it leaves out.
func (c *console) preview(ctx context.Context, data *dfo.Dataset) error {
	const otherLines = 9 // the sentence, the header, the note, the citation and the prompt, some of which wrap
	shownRows := max(c.outScreen.height-otherLines, 5)
	columns, rows, err := readColumns(ctx, data, shownRows)
	if err != nil {
		return err
	}
	shown := fit(columns, c.outScreen.width)
	if err := writeAligned(c.stdout, shown); err != nil {
		return err
	}
	left := slices.Concat(more(rows-shownRows, "row"), more(len(columns)-len(shown), "column"))
	if len(left) > 0 {
		c.say("… %s; -o FILE saves all.", strings.Join(left, ", "))
	} else if rows == 0 {
		c.say("No rows.")
	}
	return nil
}

// more returns the phrase for n things that are left out, or no phrase if there are none.
func more(n int, noun string) []string {
	if n <= 0 {
		return nil
	} else if n > 1 {
		noun += "s"
	}
	return []string{fmt.Sprint(n, " more ", noun)}
}
