package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// runWork times what follows a download: the hash, then the work. If out is not
// empty, it gets the answer, after the clock has stopped.
func runWork(work, out string, files []string) error {
	ctx := context.Background()
	data := &dfo.Dataset{Members: make([]dfo.Member, len(files))}
	for i, name := range files {
		file, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		data.Members[i] = dfo.Member{Parts: []string{fmt.Sprint("part ", i)}, Parquet: file}
	}

	start := time.Now()
	for i, m := range data.Members {
		data.Members[i].Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(m.Parquet))
	}
	var answer bytes.Buffer
	var err error
	switch work {
	case "read":
		_, err = table.Read(ctx, data)
	case "rows":
		err = summarise(ctx, &answer, data)
	case "write":
		err = table.WriteParquet(ctx, &answer, data)
	default:
		err = fmt.Errorf("unknown work %q", work)
	}
	if err != nil {
		return err
	}
	fmt.Printf("%.6f\n", time.Since(start).Seconds())

	switch {
	case out == "":
		return nil
	case work == "read":
		return table.WriteFile(ctx, out, data)
	default:
		return os.WriteFile(out, answer.Bytes(), 0o666)
	}
}

// summarise visits five cells of each row. Its sum of floats depends on the order of the rows.
func summarise(ctx context.Context, answer *bytes.Buffer, data *dfo.Dataset) error {
	rows, err := table.ReadRows(ctx, data)
	if err != nil {
		return err
	}
	var years, labelled int
	var total float64
	for row := range rows {
		year, _ := row.Year()
		value, _ := row.Value()
		years, total = years+year, total+value
		if row.Provider() < row.Recipient() && row.Unit() != "" {
			labelled++
		}
	}
	fmt.Fprintf(answer, "%d %d %.6f", years, labelled, total)
	return nil
}
