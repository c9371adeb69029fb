package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/gen/emit"
	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/source"
)

// contractFor opens the contract that src names. Without one, that is the
// output's own, and the embedded one for a new output.
func contractFor(ctx context.Context, f *output.Folder, src string) (*source.Source, error) {
	if src == "" && f.Lock != nil {
		return f.Contract(ctx)
	}
	return output.OpenSource(ctx, cmp.Or(src, string(source.Embedded)))
}

// planOutput is [plan] for the contract that [contractFor] gives. With keepSource,
// the lock goes on naming the source that it has.
func planOutput(ctx context.Context, f *output.Folder, contract string, keepSource bool, notes io.Writer) (*output.Plan, error) {
	if err := f.Usable(); err != nil {
		return nil, err
	}
	src, err := contractFor(ctx, f, contract)
	if err != nil {
		return nil, err
	}
	return interruptible(ctx, func() (*output.Plan, error) {
		c, err := load.Load(src.FS)
		if err != nil {
			return nil, err
		}
		if keepSource {
			src = nil
		}
		return plan(f, c, src, notes)
	})
}

// plan compares a folder with the output of a contract. If from is nil, the lock keeps its source.
func plan(f *output.Folder, c *load.Contract, from *source.Source, notes io.Writer) (*output.Plan, error) {
	return f.Plan(c, from, func() (map[string][]byte, error) {
		return sdk(model.Build(c), f.ImportPath(), runtimePackages(f.Options), notes)
	})
}

// modelOf models a contract that has loaded. It is an error if the contract is too large to model.
func modelOf(c *load.Contract, err error) (*model.Model, error) {
	if err != nil {
		return nil, err
	}
	m := model.Build(c)
	return m, m.Refusal
}

// runtimePackages lists the packages to copy for these options. What they import comes with them.
func runtimePackages(o output.Options) []string {
	if o.NoRuntime {
		return nil
	}
	packages := []string{output.Client, output.Codec, output.Impl, output.Rest, output.Fakes, output.Recipe}
	if !o.NoTable {
		packages = append(packages, output.Table)
	}
	return packages
}

// sdk returns the Go files of an output whose import path is root: the
// generated packages, and these packages of the runtime. Without any, the
// generated ones link against this module's codec.
//
// If the client does not fit the contract, the error is a [misfitError], and the files come with it.
func sdk(m *model.Model, root string, runtime []string, notes io.Writer) (map[string][]byte, error) {
	for _, warning := range m.Warnings {
		fmt.Fprintln(notes, "warning:", warning)
	}
	if err := m.Faults.Err(); err != nil {
		return nil, err
	}
	report := fit.Plan(m)
	options := emit.Options{Import: root, Codec: path.Join(dfogen.Module, output.Codec), Dialect: report.Dialect}
	if len(runtime) == 0 {
		return emit.Files(m, options)
	}

	var copying errgroup.Group
	var copied map[string][]byte
	copying.Go(func() (err error) {
		report.Verify(m)
		copied, err = output.Copy(root, report.Keeps, runtime...)
		return err
	})
	options.Codec = path.Join(root, output.PathOf(output.Codec))
	files, err := emit.Files(m, options)
	if err := errors.Join(err, copying.Wait()); err != nil {
		return nil, err
	}
	maps.Copy(files, copied)

	misfits := slices.DeleteFunc(report.Misfits, func(misfit fit.Misfit) bool {
		return misfit.Flow == fit.Tables && !slices.Contains(runtime, output.Table)
	})
	if len(misfits) > 0 {
		return files, misfitError(misfits)
	}
	if report.LeftOut != nil {
		fmt.Fprintf(notes, "Left out of the client, because this contract lacks their operations: %s.\n", strings.Join(report.LeftOut, ", "))
	}
	return files, nil
}

// misfitError lists what keeps the client from working with a contract.
type misfitError []fit.Misfit

func (e misfitError) Error() string {
	text := "the client does not fit this contract:"
	for flow, reasons := range e.byFlow() {
		for _, reason := range reasons {
			text += "\n  " + flow + ": " + reason
		}
	}
	return text
}

// maxReasons bounds the reasons that are shown for one flow.
const maxReasons = 10

// byFlow yields each flow with the first few of its reasons.
func (e misfitError) byFlow() iter.Seq2[string, []string] {
	reasons := map[string][]string{}
	for _, misfit := range e {
		reasons[misfit.Flow] = append(reasons[misfit.Flow], misfit.Reason)
	}
	return func(yield func(string, []string) bool) {
		for _, flow := range slices.Sorted(maps.Keys(reasons)) {
			shown := reasons[flow]
			if more := len(shown) - maxReasons; more > 1 {
				shown = append(shown[:maxReasons], fmt.Sprintf("and %d more", more))
			}
			if !yield(flow, shown) {
				return
			}
		}
	}
}
