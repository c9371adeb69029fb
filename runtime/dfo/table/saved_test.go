package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// twoMembers is the dataset of testdata/saved-1.parquet. Sorting its stack as one member would change it.
func twoMembers(t testing.TB) *dfo.Dataset {
	data := datasetOf(
		newGrid("stat_var time_period value final", []any{"z", 2021, 2.0, false}, []any{"z", 2020, 1.0, true}).encode(t),
		newGrid("stat_var time_period value unit note", []any{"a", 2019, 3.0, "Côte", nil}).encode(t),
	)
	data.Members[0].Parts, data.Members[1].Parts = []string{"water"}, []string{"energy"}
	data.Sentence, data.Licences = "Aid for water and energy.", []string{"CC0", "CC BY 4.0"}
	data.Citation = dfo.Citation{Text: "Our source.", Sources: []dfo.Source{{Ref: "provenance/Ours", Label: "Ours"}}}
	data.Ref = refOf("water", "energy")
	return data
}

func refOf(parts ...string) dfo.Ref {
	var ref dfo.Ref
	for i, part := range parts {
		id := fmt.Sprintf("spec_%032d", i)
		ref.Members = append(ref.Members, dfo.RefMember{
			Parts: []string{part}, Sentence: "Aid.", ContentVersion: fmt.Sprintf("cv_%032d", i),
			Spec:     dfo.RefSpec{SpecID: id, Definition: fmt.Appendf(nil, `{"schema_version":1,"spec_id":%q,"identity":{}}`, id)},
			Artifact: dfo.RefArtifact{Digest: fmt.Sprintf("sha256:%064d", i), Rendering: dfo.Rendering{Format: "parquet"}},
		})
	}
	return ref
}

func save(t testing.TB, data *dfo.Dataset) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.parquet")
	must(t, table.WriteFile(t.Context(), path, data))
	return path
}

func TestSavedFileReadsBack(t *testing.T) {
	data := twoMembers(t)
	for _, path := range []string{save(t, data), "testdata/saved-1.parquet"} {
		rows := newGrid("part time_period value unit final note stat_var",
			[]any{"water", 2021, 2.0, nil, false, nil, "z"},
			[]any{"water", 2020, 1.0, nil, true, nil, "z"},
			[]any{"energy", 2019, 3.0, "Côte", nil, nil, "a"})
		wantSaved(t, path, rows, data.Ref, map[string]string{
			"dfo.format_version": "1",
			"dfo.sentence":       "Aid for water and energy.",
			"dfo.dataset":        `{"complete":false,"member_citations":[{"text":"","sources":[]},{"text":"","sources":[]}]}`,
			"dfo.licence":        "CC0; CC BY 4.0",
			"dfo.sources":        `[{"ref":"provenance/Ours","label":"Ours"}]`,
			"dfo.citation":       `{"text":"Our source.","sources":[{"ref":"provenance/Ours","label":"Ours"}]}`,
		})
	}
}

// derivedFrame is the dataset of testdata/saved-2.parquet.
func derivedFrame(t testing.TB) *dfo.Dataset {
	data := datasetOf(newGrid("stat_var time_period value", []any{"growth", "2018/2023", 0.25}).encode(t))
	ref, err := os.ReadFile("../testdata/ref-2.json")
	must(t, err)
	data.Ref, err = dfo.ParseRef(ref)
	must(t, err)
	return data
}

func TestSavedDerivedFrameReadsBack(t *testing.T) {
	data := derivedFrame(t)
	for _, path := range []string{save(t, data), "testdata/saved-2.parquet"} {
		wantSaved(t, path, newGrid("time_period value stat_var", []any{"2018/2023", 0.25, "growth"}),
			data.Ref, map[string]string{"dfo.format_version": "2"})
	}
}

func wantSaved(t *testing.T, path string, rows grid, ref dfo.Ref, meta map[string]string) {
	t.Helper()
	wantGrid(t, readFile(t, path), rows)
	got, err := table.ReadRef(path)
	must(t, err)
	if diff := cmp.Diff(ref, got); diff != "" {
		t.Errorf("%s: %s", path, diff)
	}
	reader, err := file.OpenParquetFile(path, false)
	must(t, err)
	defer reader.Close()
	for key, want := range meta {
		if diff := cmp.Diff(&want, reader.MetaData().KeyValueMetadata().FindValue(key)); diff != "" {
			t.Errorf("%s: %s: %s", path, key, diff)
		}
	}
}

func TestSavingKeepsEveryCell(t *testing.T) {
	long := func(text string) []any { return []any{strings.Repeat(text, 5<<20)} }
	for name, served := range map[string][]byte{
		"every type":       randomGrid(5, 10_000, 8).encode(t),
		"no rows":          newGrid("x value").encode(t),
		"null type":        untyped(t),
		"empty text":       newGrid("x", []any{""}, []any{nil}).encode(t),
		"large dictionary": newGrid("x", long("b"), []any{nil}, long("a")).encode(t),
	} {
		t.Run(name, func(t *testing.T) {
			data := datasetOf(served)
			wantGrid(t, readFile(t, save(t, data)), read(t, data))
		})
	}
}

func TestSavingSeveralRowGroups(t *testing.T) {
	const memberRows, members = 1 << 15, 33
	member := newGrid("x", []any{nil}, []any{"b"})
	member.Rows = append(member.Rows, slices.Repeat([][]any{{"a"}}, memberRows-2)...)
	path := save(t, datasetOf(slices.Repeat([][]byte{member.encode(t)}, members)...))
	tbl, err := table.ReadFile(t.Context(), path, checked(t))
	must(t, err)
	defer tbl.Release()

	var got [members][3]int
	for row := range table.Rows(tbl) {
		part, _ := utf8.DecodeRuneInString(row.Part())
		got[part-'a'][slices.Index([]string{"a", "b", ""}, row.Cell("x").String())]++
	}
	for i, counts := range got {
		if counts != [3]int{memberRows - 2, 1, 1} {
			t.Errorf("member %d has %v of a, b and null", i, counts)
		}
	}
}

func TestReadRefRefuses(t *testing.T) {
	saved, err := os.ReadFile(save(t, twoMembers(t)))
	must(t, err)
	set := func(key, value string) []byte {
		return editFooter(t, saved, func(m *metadata.FileMetaData) { *m.KeyValueMetadata().FindValue(key) = value })
	}
	for text, data := range map[string][]byte{
		"no dfo.ref":      newGrid("x").encode(t),
		`format "3"`:      set("dfo.format_version", "3"),
		"/format_version": set("dfo.ref", "{}"),
	} {
		_, err := table.ReadRef(tempFile(t, data))
		wantError(t, err, codes.InvalidArgument, text)
	}
}

var errFull = errors.New("disk full")

// smallDisk takes a number of bytes and then fails. Closing it is an error.
type smallDisk struct{ room int }

func (d *smallDisk) Close() error { return errors.New("closed") }

func (d *smallDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestWriteErrorsReachTheCaller(t *testing.T) {
	data := twoMembers(t)
	var whole bytes.Buffer
	must(t, table.WriteParquet(t.Context(), &whole, data))
	for room := whole.Len() - 1; room >= 0; room -= 13 {
		if err := table.WriteParquet(t.Context(), &smallDisk{room}, data); !errors.Is(err, errFull) {
			t.Fatalf("with room for %d bytes of %d: got %v", room, whole.Len(), err)
		}
	}
	must(t, table.WriteParquet(t.Context(), &smallDisk{whole.Len()}, data))
}

func TestSavingKeepsAFilesMode(t *testing.T) {
	for _, mode := range []os.FileMode{0o600, 0o666} {
		path := tempFile(t, nil)
		must(t, os.Chmod(path, mode))
		before, err := os.Stat(path)
		must(t, err)
		must(t, table.WriteFile(t.Context(), path, twoMembers(t)))
		after, err := os.Stat(path)
		must(t, err)
		if after.Mode() != before.Mode() || after.Size() == 0 {
			t.Errorf("got %d bytes with mode %v, want mode %v", after.Size(), after.Mode(), before.Mode())
		}
	}
}

func TestSavingFollowsALink(t *testing.T) {
	target, link := tempFile(t, nil), filepath.Join(t.TempDir(), "latest.parquet")
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	must(t, table.WriteFile(t.Context(), link, twoMembers(t)))
	_, err := table.ReadRef(target)
	must(t, err)
}

func TestSavingReplacesOnlyFiles(t *testing.T) {
	wantError(t, table.WriteFile(t.Context(), t.TempDir(), twoMembers(t)), codes.InvalidArgument, "not a regular file")
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	path := tempFile(t, []byte("old"))
	wantError(t, table.WriteFile(t.Context(), path, datasetOf([]byte("junk"))), codes.ContractViolation, "not a Parquet file")
	kept, err := os.ReadFile(path)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(kept) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, and its folder %v", kept, entries)
	}
}
