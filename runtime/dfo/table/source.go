package table

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

// source is an open Parquet file whose footer agrees with itself.
type source struct {
	name   string // What errors call it.
	reader *file.Reader
	mem    *budget
	rows   int
	fields []arrow.Field
	index  map[string]int // The position of each field, by name.
}

func openSource(name string, data []byte, mem *budget) (*source, error) {
	s := &source{name: name, mem: mem, index: map[string]int{}}
	if err := s.open(data); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func (s *source) open(data []byte) (err error) {
	defer recoverDamage(&err)
	if err := checkFooter(data); err != nil {
		return err
	}
	props := parquet.NewReaderProperties(s.mem)
	props.BufferedStreamEnabled = true // Without it, each chunk is first copied whole.
	if s.reader, err = file.NewParquetReader(bytes.NewReader(data), file.WithReadProps(props)); err != nil {
		return damaged(err)
	}
	meta := s.reader.MetaData()
	if err := checkRowGroups(meta, int64(len(data))); err != nil {
		return err
	}
	props.MaxCompressedPageSize, props.MaxUncompressedPageSize = int64(len(data)), maxPageSize(meta)
	useBoundedCodecs(meta)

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
