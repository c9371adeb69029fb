package table

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// source is an open Parquet file whose footer agrees with itself.
type source struct {
	name   string // for errors
	reader *file.Reader
	rows   int
	fields []field
	index  map[string]int // of fields, by name
}

type field struct {
	name string
	kind kind
}

// scratch is the allocator of whatever the Parquet library holds while it works,
// so that nothing of the caller's allocator is lost when a damaged file stops it.
var scratch = memory.NewGoAllocator()

func openSource(name string, data []byte) (*source, error) {
	s := &source{name: name, index: map[string]int{}}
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
	props := parquet.NewReaderProperties(scratch)
	props.MaxCompressedPageSize = int64(len(data))
	props.MaxUncompressedPageSize = maxPageSize(len(data))
	if s.reader, err = file.NewParquetReader(bytes.NewReader(data), file.WithReadProps(props)); err != nil {
		return damaged(err)
	}
	meta := s.reader.MetaData()
	if err := checkRowGroups(meta, int64(len(data))); err != nil {
		return err
	}
	useBoundedCodecs(meta)

	s.rows = int(meta.NumRows)
	for i, c := range meta.Schema.Columns() {
		if _, repeated := s.index[c.Name()]; repeated {
			return fmt.Errorf("two columns are named %q", c.Name())
		}
		k, err := kindOf(c)
		if err != nil {
			return fmt.Errorf("column %q: %w", c.Name(), err)
		}
		s.index[c.Name()] = i
		s.fields = append(s.fields, field{c.Name(), k})
	}
	return nil
}

func (s *source) metadata(key string) (string, bool) {
	if value := s.reader.MetaData().KeyValueMetadata().FindValue(key); value != nil {
		return *value, true
	}
	return "", false
}

var errNested = errors.New("lists and structs are not supported")

func kindOf(c *schema.Column) (kind, error) {
	if c.MaxRepetitionLevel() > 0 {
		return 0, errNested
	}
	switch logical := c.LogicalType().(type) {
	case schema.NullLogicalType:
		return kindNull, nil
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return kindText, nil
	case schema.IntLogicalType:
		if logical.IsSigned() || logical.BitWidth() < 64 {
			return kindInt, nil
		}
	case schema.NoLogicalType:
		switch c.PhysicalType() {
		case parquet.Types.Boolean:
			return kindBool, nil
		case parquet.Types.Int32, parquet.Types.Int64:
			return kindInt, nil
		case parquet.Types.Float, parquet.Types.Double:
			return kindFloat, nil
		case parquet.Types.ByteArray:
			return kindText, nil
		}
	}
	return 0, fmt.Errorf("type %s (%s) is not supported", c.PhysicalType(), c.LogicalType())
}
