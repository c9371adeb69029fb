package table

import (
	"bytes"
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

// source is an open Parquet file whose footer agrees with itself.
type source struct {
	name   string // What errors call it.
	data   []byte
	reader *file.Reader
	mem    *budget
	rows   int
	fields []arrow.Field
	index  map[string]int // The position of each field, by name.
}

func openSource(name string, data []byte, mem *budget) (*source, error) {
	s := &source{name: name, data: data, mem: mem, index: map[string]int{}}
	if err := s.open(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func (s *source) open() (err error) {
	defer recoverDamage(&err)
	if err := checkFooter(s.data); err != nil {
		return err
	}
	props := parquet.NewReaderProperties(s.mem)
	props.BufferedStreamEnabled = true // Without it, each chunk is first copied whole.
	if s.reader, err = file.NewParquetReader(bytes.NewReader(s.data), file.WithReadProps(props)); err != nil {
		return damaged(err)
	}
	meta := s.reader.MetaData()
	if err := checkRowGroups(meta, int64(len(s.data))); err != nil {
		return err
	}
	props.MaxCompressedPageSize, props.MaxUncompressedPageSize = int64(len(s.data)), boundPages(meta)

	s.rows = int(meta.NumRows)
	for i, c := range meta.Schema.Columns() {
		if _, repeated := s.index[c.Name()]; repeated {
			return fmt.Errorf("two columns are named %q", c.Name())
		}
		typ, err := typeOfColumn(c)
		if err != nil {
			return fmt.Errorf("column %q: %w", c.Name(), err)
		}
		s.index[c.Name()] = i
		s.fields = append(s.fields, arrow.Field{Name: c.Name(), Type: typ})
	}
	return nil
}

// typeOf returns the type of a column, which is the null type if the file lacks it.
func (s *source) typeOf(column string) arrow.DataType {
	if i, ok := s.index[column]; ok {
		return s.fields[i].Type
	}
	return nullType
}

func (s *source) metadata() map[string]string {
	keys := map[string]string{}
	for _, pair := range s.reader.MetaData().KeyValueMetadata() {
		keys[pair.Key] = pair.GetValue()
	}
	return keys
}

// reserve takes from the budget some bytes for each of so many rows.
func (s *source) reserve(rows int, bytes int64) error {
	if err := s.mem.take(int64(rows) * bytes); err != nil {
		return fmt.Errorf("%s: %d rows: %w", s.name, rows, err)
	}
	return nil
}

// readColumn decodes one column on its own, for a caller that soon drops it.
// The budget then gets back what it took, so nothing else may use the budget meanwhile.
func (s *source) readColumn(ctx context.Context, name string) (arrow.Array, error) {
	defer s.mem.held.Store(s.mem.held.Load())
	if err := s.reserve(s.rows, cellBytes(s.typeOf(name))); err != nil {
		return nil, err
	}
	cells := make(blank, s.rows).newBuilder(s.typeOf(name))
	if err := s.readInto(ctx, name, cells); err != nil {
		return nil, err
	}
	return cells.NewArray(), nil
}

// readInto appends the cells of a column.
func (s *source) readInto(ctx context.Context, name string, to builder) error {
	i, typ := s.index[name], s.typeOf(name)
	if typ == nullType {
		to.AppendNulls(s.rows)
		return nil
	}
	for g := range s.reader.NumRowGroups() {
		d := decoder{to: to, mem: s.mem, from: s.reader.MetaData().Schema.Column(i), fromType: typ}
		if err := d.readChunk(ctx, s.reader.RowGroup(g), i); err != nil {
			return fmt.Errorf("%s: column %q: %w", s.name, name, err)
		}
	}
	return nil
}
