package gen

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/gen/emit"
	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/uses"
)

// runtimePackages lists the packages to copy for these options. What they import comes with them.
func runtimePackages(o output.Options) []string {
	if o.NoRuntime {
		return nil
	}
	packages := []string{output.Client, output.Codec, output.Rest, output.Fakes}
	if !o.NoTable {
		packages = append(packages, output.Table)
	}
	return packages
}

// sdk returns the Go files of an output whose import path is root: the
// generated packages, and these packages of the runtime. Without any, the
// generated ones link against this module's codec.
func sdk(c *load.Contract, root string, runtime []string, notes io.Writer) (map[string][]byte, error) {
	m := model.Build(c)
	for _, warning := range m.Warnings {
		fmt.Fprintln(notes, "warning:", warning)
	}
	if err := m.Faults.Err(); err != nil {
		return nil, err
	}
	codec := path.Join(dfogen.Module, output.Codec)
	if len(runtime) > 0 {
		codec = path.Join(root, output.Place(output.Codec))
		if err := fitsRuntime(m, runtime); err != nil {
			return nil, err
		}
	}
	dialect, _ := fit.Settle(m)
	files, err := emit.Files(m, emit.Options{Import: root, Codec: codec, Dialect: dialect})
	if err != nil {
		return nil, err
	}
	copied, err := output.Copy(root, nil, runtime...)
	maps.Copy(files, copied)
	return files, err
}

// fitsRuntime returns a misfitError if the contract lacks something that these packages use.
func fitsRuntime(m *model.Model, runtime []string) error {
	missing := uses.Missing(m, slices.Contains(runtime, output.Table))
	_, misfits := fit.Settle(m)
	for _, misfit := range misfits {
		missing = append(missing, misfit.String())
	}
	if len(missing) > 0 {
		return misfitError(missing)
	}
	return nil
}

// misfitError lists what keeps the runtime from compiling against a contract.
type misfitError []string

func (e misfitError) Error() string {
	return "the runtime does not compile against this contract:\n  " + strings.Join(e, "\n  ")
}
