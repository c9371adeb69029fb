package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/atomicfile"
	"github.com/dfogen/dfogen/runtime/dfo/internal/provenance"
)

// WriteParquet writes the table of [Read] to w as one Parquet file, whose metadata
// holds the dataset's ref, citation and provenance. [Load] and the other DFO
// clients read it back. Other programs see ordinary string columns. It does not close w.
func WriteParquet(ctx context.Context, w io.Writer, data *dfo.Dataset, opts ...Option) error {
	s, err := readDataset(ctx, data, opts)
	if err != nil {
		return err
	}
	keys, err := describe(*data, s)
	if err != nil {
		return err
	}
	rows, err := s.sorted(ctx, heap)
	if err != nil {
		return err
	}
	return coded(codes.InvalidArgument, cannotSave, writeParquet(ctx, w, rows, keys))
}

const cannotSave = "cannot save the dataset"

// formatInvalid is spelled out because older contracts lack it. With those, an error gets the code invalid_argument.
const formatInvalid codes.Code = "format_invalid"

// describe returns the metadata for the rows of s, which were read from data.
func describe(data dfo.Dataset, s *stack) (map[string]string, error) {
	if data.Saved == nil {
		data.Members = slices.Clone(data.Members)
		for i, rows := range s.members {
			data.Members[i].Rows = int64(rows.end - rows.start)
		}
	} else if len(data.Ref.Members) > 0 {
		if err := checkMemberRows(data.Members, s.rows); err != nil {
			return nil, coded(codes.InvalidArgument, cannotSave, err)
		}
	}
	keys, err := data.Metadata()
	if err != nil {
		return nil, err
	}
	// What a later client added to a file stays in it.
	for key, value := range s.savedKeys {
		if strings.HasPrefix(key, "dfo.") && !provenance.Names(key) {
			keys[key] = value
		}
	}
	return keys, nil
}

// checkMemberRows checks that the members' counts of rows are known, and add up to that of their saved file.
func checkMemberRows(members []dfo.Member, rows int) error {
	left := int64(rows)
	for i, m := range members {
		if m.Rows < 0 {
			return fmt.Errorf("its file does not tell the rows of member %d from those of the others, so fetch its ref again", i)
		}
		left = max(left-m.Rows, -1)
	}
	if left != 0 {
		return fmt.Errorf("the members' rows do not add up to the file's %d", rows)
	}
	return nil
}

// WriteFile is [WriteParquet] to a path, which it replaces as [ReplaceFile] does.
func WriteFile(ctx context.Context, path string, data *dfo.Dataset, opts ...Option) error {
	return ReplaceFile(path, func(w io.Writer) error { return WriteParquet(ctx, w, data, opts...) })
}

// ReplaceFile gives path what write writes, such as the text of [WriteCSV]. If
// it fails, a file that was there is left as it was. That file keeps its
// permissions, and a link to it stays a link. An error of write is returned unchanged.
func ReplaceFile(path string, write func(io.Writer) error) error {
	var unwritten error
	err := atomicfile.Save(path, func(w io.Writer) error {
		unwritten = write(w)
		return unwritten
	})
	return cmp.Or(unwritten, coded(codes.InvalidArgument, "cannot save to "+path, err))
}

// Load returns the dataset that any DFO client saved to path, with its ref,
// citation and provenance. Read and write its rows as those of a fetched dataset.
//
// A file that no client saved, or whose metadata breaks the format, gives the
// code format_invalid. [ReadFile] still reads its rows.
func Load(ctx context.Context, path string, opts ...Option) (*dfo.Dataset, error) {
	f, err := openPath(path, opts)
	if err != nil {
		return nil, err
	}
	return load(ctx, f)
}

// LoadBytes is [Load] for a file in memory, which the dataset goes on using.
func LoadBytes(ctx context.Context, file []byte, opts ...Option) (*dfo.Dataset, error) {
	f, err := openSource(savedName, file, newBudget(opts))
	if err != nil {
		return nil, coded(codes.ContractViolation, cannotReadFile, err)
	}
	return load(ctx, f)
}

// savedName is what errors call a saved file that has no path.
const savedName = "the saved file"

func load(ctx context.Context, f *source) (*dfo.Dataset, error) {
	data, err := dfo.ParseMetadata(f.metadata())
	if err != nil {
		return nil, err
	}
	data.Saved = f.data
	switch {
	case len(data.Members) == 0:
	case data.Members[0].Rows < 0:
		err = coded(codes.ContractViolation, cannotReadFile, countMemberRows(ctx, f, data.Members))
	default:
		err = coded(formatInvalid, f.name+" is not a valid saved dataset", checkMemberRows(data.Members, f.rows))
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// countMemberRows sets the Rows of members that 0.1.0 saved, from the part column.
// Members that have the same part cannot be told apart, and keep -1.
func countMemberRows(ctx context.Context, f *source, members []dfo.Member) error {
	if len(members) == 1 {
		members[0].Rows = int64(f.rows)
		return nil
	}
	if f.typeOf(partColumn) != textType {
		return nil
	}
	part, err := f.readColumn(ctx, partColumn)
	if err != nil {
		return err
	}
	// Members follow one another, so each takes the run of its part that comes next.
	row, counts := 0, make([]int64, len(members))
	for i, m := range members {
		for ; row < f.rows && part.IsValid(row) && cellAt(part, row).String() == m.Part(); row++ {
			counts[i]++
		}
		if i > 0 && m.Part() == members[i-1].Part() && counts[i-1] != 0 {
			counts[i-1], counts[i] = -1, -1
		}
	}
	for i := 0; i < len(members) && row == f.rows; i++ {
		members[i].Rows = counts[i]
	}
	return nil
}

// ReadRef returns the ref of the dataset that any DFO client saved to path. It checks nothing else of the file.
func ReadRef(path string) (dfo.Ref, error) {
	f, err := openPath(path, nil)
	if err != nil {
		return dfo.Ref{}, err
	}
	keys := f.metadata()
	ref, ok := keys[provenance.RefKey]
	if !ok {
		return dfo.Ref{}, dfo.NewError(codes.InvalidArgument, fmt.Sprintf("%s names no version: it has no %s metadata", path, provenance.RefKey), nil)
	}
	if fault := provenance.CheckVersion(keys); fault != nil {
		return dfo.Ref{}, dfo.NewError(formatInvalid, "cannot read the ref of "+path, fault)
	}
	return dfo.ParseRef([]byte(ref))
}
