package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// twoMembers is the dataset of testdata/saved-1.parquet, which 0.1.0 saved. Sorting its stack as one member would change it.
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
	rows := newGrid("part time_period value unit final note stat_var",
		[]any{"water", 2021, 2.0, nil, false, nil, "z"},
		[]any{"water", 2020, 1.0, nil, true, nil, "z"},
		[]any{"energy", 2019, 3.0, "Côte", nil, nil, "a"})
	early, err := table.Load(t.Context(), "testdata/saved-1.parquet")
	must(t, err)
	for _, path := range []string{save(t, data), "testdata/saved-1.parquet", save(t, early)} {
		wantSaved(t, path, rows, data, map[string]string{
			"dfo.format_version": "1",
			"dfo.sentence":       "Aid for water and energy.",
			"dfo.licence":        "CC0; CC BY 4.0",
		}, 2, 1)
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
			data, map[string]string{"dfo.format_version": "2"}, 1)
	}
}

// testdata/saved-3.parquet pins what this version writes, so that later ones go on reading it.
func TestSavedRankReadsBack(t *testing.T) {
	data := derivedFrame(t)
	data.Complete, data.Question, data.FetchedAt = true, "top donors", time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	data.Members[0].Pinned, data.Members[0].HeldUntil = codec.Some(false), "2027-02-01"
	data.Steps = []dfo.Step{{Verb: "rank", By: []string{"origin"}, Limit: codec.Some[int64](3), Per: []string{"destination"}}}
	for _, path := range []string{save(t, data), "testdata/saved-3.parquet"} {
		wantSaved(t, path, newGrid("time_period value stat_var", []any{"2018/2023", 0.25, "growth"}), data, map[string]string{
			"dfo.format_version": "3",
			"dfo.steps":          `[{"verb":"rank","by":["origin"],"limit":3,"per":["destination"]}]`,
		}, 1)
	}
}

func wantSaved(t *testing.T, path string, rows grid, data *dfo.Dataset, meta map[string]string, memberRows ...int64) {
	t.Helper()
	wantGrid(t, readFile(t, path), rows)
	ref, err := table.ReadRef(path)
	must(t, err)
	loaded, err := table.Load(t.Context(), path)
	must(t, err)
	wantGrid(t, read(t, loaded), rows)
	counted := rowsOfMembers(loaded)
	want := []any{data.Ref, data.Provenance(), data.Licences, data.Complete, memberRows}
	got := []any{ref, loaded.Provenance(), loaded.Licences, loaded.Complete, counted}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(dfo.Gap{}, "Served")); diff != "" {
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

// Written in full, a long string that many rows share could take any amount of memory.
func TestSavingWritesALongStringOnce(t *testing.T) {
	a, b := []any{strings.Repeat("a", 5<<20)}, []any{strings.Repeat("b", 5<<20)}
	long := newGrid("x", a, a, a, b, b)
	path := save(t, datasetOf(long.encode(t)))
	reader, err := file.OpenParquetFile(path, false)
	must(t, err)
	defer reader.Close()
	if size := reader.MetaData().RowGroups[0].Columns[0].MetaData.TotalUncompressedSize; size > 11<<20 {
		t.Errorf("10 MiB of distinct text were written as %d bytes", size)
	}
	wantGrid(t, readFile(t, path), long)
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

func rowsOfMembers(data *dfo.Dataset) (rows []int64) {
	for _, m := range data.Members {
		rows = append(rows, m.Rows)
	}
	return rows
}

// withKeys returns a saved file with some keys changed or added.
func withKeys(t *testing.T, path string, pairs ...string) []byte {
	saved, err := os.ReadFile(path)
	must(t, err)
	return editFooter(t, saved, func(m *metadata.FileMetaData) {
		keys := m.KeyValueMetadata()
		for pair := range slices.Chunk(pairs, 2) {
			if value := keys.FindValue(pair[0]); value != nil {
				*value = pair[1]
			} else {
				must(t, keys.Append(pair[0], pair[1]))
			}
		}
		m.FileMetaData.KeyValueMetadata = keys
	})
}

// formatCode is the code of stored JSON that breaks its format.
var formatCode = dfo.NewError("format_invalid", "", nil).Code

func TestLoadAndReadRefRefuse(t *testing.T) {
	path := save(t, twoMembers(t))
	unsaved := tempFile(t, newGrid("x").encode(t))
	_, err := table.ReadRef(unsaved)
	wantError(t, err, codes.InvalidArgument, "no dfo.ref")
	_, err = table.Load(t.Context(), unsaved)
	wantError(t, err, formatCode, "no DFO client saved the file")
	_, err = table.LoadBytes(t.Context(), []byte("junk"))
	wantError(t, err, codes.ContractViolation, "not a Parquet file")

	later := withKeys(t, path, "dfo.format_version", "4")
	_, err = table.ReadRef(tempFile(t, later))
	wantError(t, err, formatCode, "a later client")
	_, err = table.LoadBytes(t.Context(), later)
	wantError(t, err, formatCode, "a later client")
	if _, err = table.ReadRef(tempFile(t, withKeys(t, path, "dfo.ref", "{}"))); err == nil || !strings.Contains(err.Error(), "/format_version") {
		t.Errorf("got %v for an empty ref", err)
	}

	saved, err := os.ReadFile(path)
	must(t, err)
	_, err = table.LoadBytes(t.Context(), overwrite(t, saved, `"member_rows":[2,1]`, `"member_rows":[2,2]`))
	wantError(t, err, formatCode, "do not add up to the file's 3")
}

func TestSavingALoadedFileLosesNothing(t *testing.T) {
	first := withKeys(t, save(t, twoMembers(t)), "dfo.later", `{"kept":true}`, "ARROW:schema", "stale")
	loaded, err := table.LoadBytes(t.Context(), first)
	must(t, err)
	if printed := loaded.String(); !strings.Contains(printed, "2 rows of spec_") || strings.Contains(printed, "bytes") {
		t.Errorf("a loaded dataset prints as %q", printed)
	}
	again, err := os.ReadFile(save(t, loaded))
	must(t, err)
	keysOf := func(data []byte) map[string]string {
		keys := map[string]string{}
		editFooter(t, data, func(m *metadata.FileMetaData) {
			for _, pair := range m.KeyValueMetadata() {
				keys[pair.Key] = *pair.Value
			}
		})
		return keys
	}
	want := keysOf(first)
	delete(want, "ARROW:schema") // It describes how another writer laid the columns out.
	if diff := cmp.Diff(want, keysOf(again)); diff != "" {
		t.Error(diff)
	}
	wantGrid(t, readFile(t, tempFile(t, again)), read(t, twoMembers(t)))
}

func TestSavingWithoutARef(t *testing.T) {
	data := twoMembers(t)
	data.Ref, data.Complete = dfo.Ref{}, true
	data.PartyTotalsLeftOut = []dfo.LeftOutTotals{{SpecID: "spec_1", Role: "financingProvider", Entities: []string{"AllDonors"}}}
	loaded, err := table.Load(t.Context(), save(t, data))
	must(t, err)
	wantGrid(t, read(t, loaded), read(t, data))
	if diff := cmp.Diff([]any{data.Citation, data.PartyTotalsLeftOut}, []any{loaded.Citation, loaded.PartyTotalsLeftOut}); diff != "" || loaded.NoRef == nil {
		t.Error(diff, loaded.NoRef)
	}
	wantGrid(t, readFile(t, save(t, loaded)), read(t, data))
}

// 0.1.0 did not count each member's rows, so they are counted by their part.
func TestEarlyFileWhoseMembersShareAPart(t *testing.T) {
	one := newGrid("x", []any{1}).encode(t)
	data := datasetOf(one, one, newGrid("x").encode(t), one)
	data.Members[1].Parts, data.Ref = []string{"a"}, refOf("a", "a", "c", "d")
	citations := strings.Repeat(`,{"text":"","sources":[]}`, 4)[1:]
	loaded, err := table.LoadBytes(t.Context(), withKeys(t, save(t, data), "dfo.dataset", `{"complete":true,"member_citations":[`+citations+`]}`))
	must(t, err)
	if got := rowsOfMembers(loaded); !slices.Equal(got, []int64{-1, -1, 0, 1}) {
		t.Errorf("the members have %v rows", got)
	}
	wantGrid(t, read(t, loaded), read(t, data))
	wantError(t, table.WriteParquet(t.Context(), io.Discard, loaded), codes.InvalidArgument, "fetch its ref again")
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
