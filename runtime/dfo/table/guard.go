package table

// The Parquet library trusts some of the sizes that a file states, and a failed
// allocation ends the process. The checks here run before it sees them.

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
)

func damaged(cause error) error {
	return fmt.Errorf("damaged Parquet: %w", cause)
}

// recoverDamage is deferred around the library, which panics on some damage.
func recoverDamage(err *error) {
	if p := recover(); p != nil {
		*err = damaged(fmt.Errorf("%v", p))
	}
}

// maxPageSize is the most that one page of a file may hold once it is decompressed.
func maxPageSize(fileSize int) int64 {
	return min(16<<20+int64(fileSize)*1024, parquet.DefaultMaxUncompressedPageSize)
}

// checkFooter checks a file's framing, and that its schema is a root with its columns and no more.
func checkFooter(data []byte) error {
	const (
		magic         = "PAR1"
		schemaField   = 2 // of FileMetaData
		childrenField = 5 // of SchemaElement
	)
	body, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok {
		return errors.New("not a Parquet file")
	}
	body, ok = bytes.CutSuffix(body, []byte(magic))
	if !ok || len(body) < 4 {
		return damaged(errors.New("the file is cut short"))
	}
	end := int64(len(body)) - 4
	start := end - int64(binary.LittleEndian.Uint32(body[end:]))
	if start < 0 {
		return damaged(errors.New("the footer is longer than the file"))
	}

	ctx := context.Background()
	footer := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(body[start:end])}, nil)
	err := visitField(footer, schemaField, thrift.LIST, func() error {
		_, elements, err := footer.ReadListBegin(ctx)
		for i := 0; i < elements && err == nil; i++ {
			err = visitField(footer, childrenField, thrift.I32, func() error {
				children, err := footer.ReadI32(ctx)
				switch {
				case err != nil:
					return err
				case children < 0 || int(children) >= elements:
					return errors.New("the schema lacks columns that it counts")
				case i > 0 && children > 0:
					return errNested
				}
				return nil
			})
		}
		return err
	})
	if err != nil && !errors.Is(err, errNested) {
		return damaged(err)
	}
	return err
}

// visitField reads a Thrift struct, leaving one of its fields to visit and skipping the others.
func visitField(p thrift.TProtocol, id int16, typ thrift.TType, visit func() error) error {
	ctx := context.Background()
	if _, err := p.ReadStructBegin(ctx); err != nil {
		return err
	}
	for {
		_, gotType, gotID, err := p.ReadFieldBegin(ctx)
		switch {
		case err != nil:
		case gotType == thrift.STOP:
			return p.ReadStructEnd(ctx)
		case gotID == id && gotType == typ:
			err = visit()
		default:
			err = p.Skip(ctx, gotType)
		}
		if err != nil {
			return err
		}
	}
}

// checkRowGroups checks that every count of rows agrees, and that every chunk could fit in the file.
func checkRowGroups(meta *metadata.FileMetaData, fileSize int64) error {
	miscounted := damaged(errors.New("the footer's counts disagree"))
	left := meta.NumRows
	for _, group := range meta.RowGroups {
		if group.NumRows < 0 || group.NumRows > left || len(group.Columns) != meta.NumColumns() {
			return miscounted
		}
		left -= group.NumRows
		for _, chunk := range group.Columns {
			if chunk.MetaData == nil || chunk.MetaData.NumValues != group.NumRows {
				return miscounted
			}
			if size := chunk.MetaData.TotalCompressedSize; size < 0 || size > fileSize {
				return damaged(errors.New("a column is longer than the file"))
			}
		}
	}
	if left != 0 {
		return miscounted
	}
	if meta.NumRows > maxRows {
		return fmt.Errorf("%d rows pass the limit of %d", meta.NumRows, maxRows)
	}
	return nil
}

// checkEncoding admits the encodings whose decoders need no more memory than a page's size suggests.
func checkEncoding(encoding parquet.Encoding, values []byte) error {
	const maxDeltaBlock = 1 << 16
	switch encoding {
	case parquet.Encodings.Plain, parquet.Encodings.PlainDict, parquet.Encodings.RLEDict,
		parquet.Encodings.RLE, parquet.Encodings.ByteStreamSplit:
		return nil
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray:
		if block, _ := binary.Uvarint(values); block > maxDeltaBlock {
			return damaged(fmt.Errorf("a block of %d values", block))
		}
		return nil
	default:
		return fmt.Errorf("encoding %s is not supported", encoding)
	}
}
