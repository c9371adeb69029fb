package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

var formats = []string{"table", "csv", "jsonl", "parquet"}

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
	case !slices.Contains(formats, o.format):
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
	switch {
	case o.path != "":
		err = table.ReplaceFile(o.path, func(w io.Writer) error { return o.encode(ctx, w, data) })
	case !c.outScreen.isTerminal():
		err = o.encode(ctx, c.stdout, data)
	case o.format == "table":
		err = c.preview(ctx, data)
	default:
		err = o.encode(ctx, printable.Writer(c.stdout), data)
	}
	if o.refPath != "" && (err == nil || readerLeft(err)) {
		return writeRef(o.refPath, data.Ref)
	}
	return err
}

func (o *output) encode(ctx context.Context, w io.Writer, data *dfo.Dataset) error {
	switch o.format {
	case "csv":
		return table.WriteCSV(ctx, w, data)
	case "jsonl":
		return table.WriteJSONLines(ctx, w, data)
	case "parquet":
		return table.WriteParquet(ctx, w, data)
	}
	columns, _, err := readColumns(ctx, data, -1)
	if err != nil {
		return err
	}
	return writeAligned(w, columns)
}

// preview shows as much of the table as the screen holds, and says what it leaves out.
func (c *console) preview(ctx context.Context, data *dfo.Dataset) error {
	const otherLines = 9 // the sentence, the header, the note, the citation and the prompt, some of which wrap
	columns, moreRows, err := readColumns(ctx, data, max(c.outScreen.height-otherLines, 5))
	if err != nil {
		return err
	}
	shown := fit(columns, c.outScreen.width)
	if err := writeAligned(c.stdout, shown); err != nil {
		return err
	}
	var left []string
	if moreRows > 0 {
		left = append(left, count(moreRows, "more row"))
	}
	if more := len(columns) - len(shown); more > 0 {
		left = append(left, count(int64(more), "more column"))
	}
	if left != nil {
		c.say("… %s; -o FILE saves all.", strings.Join(left, ", "))
	} else if len(columns) == 0 || len(columns[0].cells) == 0 {
		c.say("No rows.")
	}
	return nil
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
