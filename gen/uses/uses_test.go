package uses_test

import (
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/uses"
	"github.com/dfogen/dfogen/internal/edit"
	"github.com/dfogen/dfogen/internal/upstream"
)

func TestMissing(t *testing.T) {
	const schemas = "served/openapi.json#/components/schemas/"
	for name, test := range map[string]struct {
		edit         edit.Edit
		want, tables []string // the latter only with package table
	}{
		"nothing":          {edit: func(edit.Contract) {}},
		"an unused member": {edit: edit.Remove(schemas + "CodeBlock/properties/code")},
		"a member": {
			edit: edit.Remove(schemas + "Manifest/properties/content_version"),
			want: []string{"wire.Manifest.ContentVersion is gone"},
		},
		"a member's type": {
			edit: edit.Set(schemas+"Manifest/properties/content_version", `{"type": "integer"}`),
			want: []string{"wire.Manifest.ContentVersion is int64, and the runtime needs string"},
		},
		"a type, without its members": {
			edit: edit.Rename("WindowRange", "WindowSpan"),
			want: []string{"wire.ScopeInputWindow.(*wire.WindowRange) is gone", "wire.WindowRange is gone"},
		},
		"the name of a type that the runtime never names": {edit: edit.Rename("CitationSource", "Cited")},
		"a variant": {
			edit: edit.Replace(`{"$ref":"#/components/schemas/WindowLatest"}`, `{"$ref":"#/components/schemas/WindowAll"}`),
			want: []string{"wire.ScopeInputWindow.(*wire.WindowLatest) is gone"},
		},
		"a code": {
			edit: edit.Replace(`"code":"digest_mismatch"`, `"code":"digest_differs"`),
			want: []string{"codes.DigestMismatch is gone"},
		},
		"a rule of tables": {
			edit:   edit.Remove("rules/reading-order.json"),
			tables: []string{"rules.ReadingOrderColumns is gone"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := edit.Read(t, contract.FS).With(test.edit).Model(t)
			if diff := cmp.Diff(test.want, uses.Missing(m, false)); diff != "" {
				t.Errorf("without tables (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(slices.Concat(test.tables, test.want), uses.Missing(m, true)); diff != "" {
				t.Errorf("with tables (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRuntimeFitsTheLaterRevision(t *testing.T) {
	if missing := uses.Missing(edit.Read(t, os.DirFS(upstream.NextDir(t))).Model(t), true); missing != nil {
		t.Error(missing)
	}
}
