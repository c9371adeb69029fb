package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/atomicfile"
)

// The metadata keys of a saved file, which DFO's clients share.
const (
	formatVersionKey = "dfo.format_version"
	refKey           = "dfo.ref"
	sentenceKey      = "dfo.sentence"
	citationKey      = "dfo.citation"
	sourcesKey       = "dfo.sources"
	datasetKey       = "dfo.dataset"
	licenceKey       = "dfo.licence"
)

// WriteParquet writes the table of [Read] to w as one Parquet file, with the
// dataset's ref, sentence, citation and licences as dfo.* metadata. Other
// programs see its text as ordinary string columns. It does not close w.
func WriteParquet(ctx context.Context, w io.Writer, data *dfo.Dataset) error {
	tbl, err := Read(ctx, data, WithAllocator(scratch))
	if err != nil {
		return err
	}
	defer tbl.Release()
	meta, err := describe(data)
	if err == nil {
		err = writeTable(ctx, w, tbl, meta)
	}
	return coded(codes.InvalidArgument, "cannot save the dataset", err)
}

// WriteFile is [WriteParquet] to a path, which it replaces as [ReplaceFile] does.
func WriteFile(ctx context.Context, path string, data *dfo.Dataset) error {
	return ReplaceFile(path, func(w io.Writer) error { return WriteParquet(ctx, w, data) })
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

func describe(data *dfo.Dataset) (metadata.KeyValueMetadata, error) {
	// Other clients expect a list where Go would write null.
	listed := func(c dfo.Citation) dfo.Citation {
		c.Sources = append([]dfo.Source{}, c.Sources...)
		return c
	}
	details := struct {
		Complete  bool           `json:"complete"`
		Citations []dfo.Citation `json:"member_citations"`
	}{Complete: data.Complete}
	for _, m := range data.Members {
		details.Citations = append(details.Citations, listed(m.Citation))
	}

	meta := metadata.NewKeyValueMetadata()
	addJSON := func(key string, value any) error {
		text, err := json.Marshal(value)
		return errors.Join(err, meta.Append(key, string(text)))
	}
	err := errors.Join(
		meta.Append(formatVersionKey, strconv.Itoa(data.Ref.FormatVersion())),
		meta.Append(sentenceKey, data.Sentence),
		meta.Append(licenceKey, strings.Join(data.Licences, "; ")),
		addJSON(citationKey, listed(data.Citation)),
		addJSON(sourcesKey, listed(data.Citation).Sources),
		addJSON(datasetKey, details),
	)
	if len(data.Ref.Members) > 0 {
		err = errors.Join(err, addJSON(refKey, data.Ref))
	}
	return meta, err
}

// ReadRef returns the ref of the dataset that was saved to path, by this or another DFO client.
func ReadRef(path string) (dfo.Ref, error) {
	f, err := openFile(path)
	if err != nil {
		return dfo.Ref{}, err
	}
	ref, ok := f.metadata(refKey)
	if !ok {
		return dfo.Ref{}, dfo.NewError(codes.InvalidArgument, fmt.Sprintf("%s is not a saved dataset: it has no %s metadata", path, refKey), nil)
	}
	if version, _ := f.metadata(formatVersionKey); version != "1" && version != "2" {
		return dfo.Ref{}, dfo.NewError(codes.InvalidArgument, fmt.Sprintf("%s is saved in format %q, and this SDK reads 1 and 2", path, version), nil)
	}
	return dfo.ParseRef([]byte(ref))
}
