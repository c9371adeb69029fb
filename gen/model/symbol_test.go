package model_test

import (
	"go/constant"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/usage"
	"github.com/dfogen/dfogen/internal/gotypes"
	"github.com/dfogen/dfogen/internal/upstream"
)

// layers is a folder with the files of another behind its own.
type layers struct{ front, back fs.FS }

func (l layers) Open(name string) (fs.File, error) {
	if f, err := l.front.Open(name); err == nil {
		return f, nil
	}
	return l.back.Open(name)
}

func TestSymbolsAreWhatTheCompilerSees(t *testing.T) {
	t.Run("embedded", func(t *testing.T) { agree(t, contract.FS) })
	t.Run("upstream-next", func(t *testing.T) { agree(t, os.DirFS(upstream.NextDir(t))) })
	golden, _ := filepath.Glob("../../golden/*/contract")
	if len(golden) == 0 {
		t.Fatal("no golden case")
	}
	for _, dir := range golden {
		t.Run(filepath.Base(filepath.Dir(dir)), func(t *testing.T) {
			agree(t, layers{os.DirFS(dir), os.DirFS("../../golden/empty/contract")})
		})
	}
}

func agree(t *testing.T, fsys fs.FS) {
	c, err := load.Load(fsys)
	if err != nil {
		t.Fatal(err)
	}
	m := model.Build(c)
	want, got := map[string][2]string{}, map[string][2]string{}
	for id, s := range usage.Symbols(gotypes.Check(t, m)) {
		want[id] = [2]string{s.Type, valueOf(s.Object)}
	}
	for id, s := range m.Symbols() {
		got[id] = [2]string{s.Type, s.Value}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the symbols differ from the emitted code (-compiler +model):\n%s", diff)
	}
}

func valueOf(o types.Object) string {
	c, ok := o.(*types.Const)
	if !ok {
		return ""
	}
	switch c.Val().Kind() {
	case constant.String:
		return constant.StringVal(c.Val())
	case constant.Float:
		f, _ := constant.Float64Val(c.Val())
		return strconv.FormatFloat(f, 'g', -1, 64)
	}
	return c.Val().ExactString()
}
