package gen

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/templates"
)

// ReplayRequest holds the flags and arguments of replay.
type ReplayRequest struct {
	Contract, Out string   // with neither, the contract is that of the module's output, or else the embedded one
	Scenarios     string   // a folder of scenarios to use in place of the contract's
	Names         []string // the scenarios to replay; with none, all of them

	brief bool // leave out what passed and what was skipped
}

// Replay builds the SDK of a contract in a temporary module and takes it through
// the contract's scenarios. Unless the request names scenarios or their folder,
// it runs the contract's rule vectors and examples too. Any failure is a
// finding, and so is a contract that the client does not fit.
func Replay(ctx context.Context, console Console, req ReplayRequest) error {
	src, err := req.source(ctx)
	if err != nil {
		return err
	}
	m, err := interruptible(ctx, func() (*model.Model, error) { return modelOf(load.Load(src.FS)) })
	if err != nil {
		return err
	}
	return req.run(ctx, console, src, m)
}

// source opens the contract to replay.
func (req ReplayRequest) source(ctx context.Context) (*source.Source, error) {
	if req.Contract != "" {
		return output.OpenSource(ctx, req.Contract)
	}
	f, err := output.Open(req.Out)
	if err != nil {
		return nil, err
	} else if f.Lock == nil && req.Out != "" {
		return nil, f.NoLock()
	}
	return contractFor(ctx, f, "")
}

// run replays the contract in src, of which m is the model, and prints the report.
func (req ReplayRequest) run(ctx context.Context, console Console, src *source.Source, m *model.Model) error {
	job, caveat, err := req.job(ctx, src)
	if err != nil {
		return err
	}
	job.Document = m.Contract.Facts[load.OpenAPIFile]
	files, err := interruptible(ctx, func() (map[string][]byte, error) {
		return sdk(m, replayRoot, []string{output.Replay, output.Table, output.Impl, output.Rest}, console.Err)
	})
	misfits, _ := errors.AsType[misfitError](err)
	if err != nil && misfits == nil {
		return err
	}
	// A client whose requests are refused still builds, and its scenarios show where they part.
	var results []scenario.Result
	if files["dialect/dialect.go"] != nil && !slices.ContainsFunc(misfits, func(f fit.Misfit) bool { return f.Symbol != "" }) {
		if results, err = runJob(ctx, files, job); err != nil {
			return err
		}
	}
	if job.Contract != "" && job.Scenarios != "" && len(results) == len(job.Names) {
		caveat = "The contract's folder has no rule vectors and no examples, so only its scenarios were replayed."
	}
	for flow, reasons := range misfits.byFlow() {
		results = append(results, scenario.Result{Name: "fit/" + flow, Failure: strings.Join(reasons, "\n")})
	}
	return req.report(console.Out, results, caveat)
}

// job decides what to run. The caveat is for the closing report, and says what was not at hand.
func (req ReplayRequest) job(ctx context.Context, src *source.Source) (job scenario.Job, caveat string, err error) {
	if job.Scenarios = req.Scenarios; job.Scenarios == "" {
		records, fetchErr := src.Records(ctx)
		if ctx.Err() != nil {
			return job, "", ctx.Err()
		}
		if len(req.Names) == 0 {
			job.Contract = records
		}
		dir := filepath.Join(records, scenariosDir)
		if _, err := scenario.Open(os.DirFS(dir)); records != "" && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, scenario.ErrNotFound) {
			job.Scenarios = dir
		} else {
			job.WrittenFor, _ = fs.ReadFile(contract.FS, load.OpenAPIFile) // it is embedded
			caveat = "Upstream's scenarios are not at hand, so only dfogen's own, the embedded ones, were replayed."
		}
		if fetchErr != nil {
			caveat = "Upstream's records could not be fetched: " + fetchErr.Error() + "\n" + caveat
		}
	}
	_, job.Names, err = Scenarios(job.Scenarios, req.Names...)
	return job, caveat, err
}

// report prints a line for each result, and closes with the counts.
func (req ReplayRequest) report(out io.Writer, results []scenario.Result, caveat string) error {
	details := out
	if req.brief {
		details = io.Discard
	}
	passed, failed := 0, 0
	for _, r := range results {
		switch name := printable.Line(r.Name); {
		case r.Failure != "":
			failed++
			fmt.Fprintf(out, "FAIL  %s\n      %s\n", name, strings.ReplaceAll(r.Failure, "\n", "\n      "))
		case r.Skipped != "":
			fmt.Fprintf(details, "skip  %s: %s\n", name, printable.Line(r.Skipped))
		default:
			passed++
			fmt.Fprintf(details, "ok    %s\n", name)
		}
	}
	if skipped := len(results) - passed - failed; skipped > 0 {
		fmt.Fprintf(details, "%d skipped, each for the reason on its line.\n", skipped)
	}
	if caveat != "" {
		fmt.Fprintln(out, caveat)
	}
	fmt.Fprintf(out, "%d passed, %d failed\n", passed, failed)
	if failed > 0 {
		return ErrFinding
	}
	return nil
}

// The SDK's folder in the temporary module, and its import path.
const (
	replayDir  = "sdk"
	replayRoot = dfogen.Module + "/" + replayDir
)

// runJob makes a temporary module of an SDK, with the library versions of this
// module, and has its package replay do the job. An SDK that does not compile is one failed result.
//
// go run keeps the linked program in the build cache, and with -trimpath its key
// does not depend on the folder, so the next run of the same SDK builds nothing.
func runJob(ctx context.Context, sdk map[string][]byte, job scenario.Job) (results []scenario.Result, err error) {
	temp, err := os.MkdirTemp("", "dfogen-replay-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	input, err := writeJob(temp, sdk, job)
	if err != nil {
		return nil, err
	}
	module := output.Module{Dir: temp}
	env := []string{"GOWORK=off", "GOFLAGS=-trimpath -mod=readonly -buildvcs=false", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}
	stdout, stderr, err := module.Go(ctx, env, bytes.NewReader(input), "run", ".")

	// go run exits 1 whatever went wrong. It heads the compiler's errors with "# " and the package's import path.
	switch _, complaints, refused := strings.Cut("\n"+strings.TrimSpace(stderr), "\n# "+replayRoot); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("replay builds the SDK, so it needs Go: %w", errors.Unwrap(err))
	case err != nil && refused:
		causes := slices.DeleteFunc(strings.Split(complaints, "\n")[1:], func(line string) bool { return strings.HasPrefix(line, "# ") })
		return []scenario.Result{{Name: "fit/build", Failure: "the client does not compile against this contract\n" + strings.Join(causes, "\n")}}, nil
	case err != nil:
		return nil, fmt.Errorf("in the temporary module: %w", err)
	}
	if err := json.Unmarshal(stdout, &results); err != nil {
		return nil, fmt.Errorf("the results of the replay cannot be read: %w", err)
	}
	return results, nil
}

// writeJob writes the module, and the embedded scenarios if the job names no folder. It returns the program's input.
func writeJob(dir string, sdk map[string][]byte, job scenario.Job) (input []byte, err error) {
	if job.Scenarios == "" {
		job.Scenarios = filepath.Join(dir, scenariosDir)
		if err := os.CopyFS(job.Scenarios, embeddedScenarios); err != nil {
			return nil, err
		}
	}
	module := map[string][]byte{"go.mod": dfogen.GoMod, "go.sum": dfogen.GoSum, "main.go": templates.Render("replay.go.tmpl", replayRoot)}
	job.Scenarios, err = filepath.Abs(job.Scenarios)
	if err = errors.Join(err, output.WriteFiles(dir, module), output.WriteFiles(filepath.Join(dir, replayDir), sdk)); err != nil {
		return nil, err
	}
	return json.Marshal(job)
}
