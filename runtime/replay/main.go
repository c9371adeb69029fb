package replay

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/dfogen/dfogen/runtime/dfo/vectors"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// Main does a [scenario.Job], which it reads as JSON, and writes a JSON list
// with a [scenario.Result] for each scenario, vector and example.
func Main(input io.Reader, results io.Writer) error {
	var job scenario.Job
	if err := json.NewDecoder(input).Decode(&job); err != nil {
		return err
	}
	var r Replayer
	var err error
	if r.Document, err = openapi.Parse(job.Document); err != nil {
		return err
	}
	if job.WrittenFor != nil {
		if r.WrittenFor, err = openapi.Parse(job.WrittenFor); err != nil {
			return err
		}
	}
	r.Format, _ = os.ReadFile(filepath.Join(job.Scenarios, "..", "scenario.schema.json")) // a folder need not have one
	folder, err := scenario.Open(os.DirFS(job.Scenarios))
	if err != nil {
		return err
	}
	ctx := context.Background()
	var all []scenario.Result
	for _, name := range job.Names {
		result := scenario.Result{Name: name}
		if err := r.Run(ctx, folder, name); errors.As(err, new(LeftOutError)) {
			result.Skipped = err.Error()
		} else if err != nil {
			result.Failure = err.Error()
		}
		all = append(all, result)
	}
	if job.Contract != "" {
		all = append(all, vectors.Run(ctx, os.DirFS(job.Contract))...)
	}
	return json.NewEncoder(results).Encode(all)
}
