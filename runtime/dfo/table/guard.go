package table

// The Parquet library trusts some of the sizes that a file states, and a failed
// allocation ends the process. The checks here run before it sees them.

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

func damaged(cause error) error {
	return fmt.Errorf("damaged Parquet: %w", cause)
}

var errNested = errors.New("lists and structs are not supported")

// recoverDamage is deferred around the library, which panics on some damage and when the budget runs out.
func recoverDamage(err *error) {
	switch p := recover().(type) {
	case nil:
	case overLimit:
		*err = p
	default:
		*err = damaged(fmt.Errorf("%v", p))
	}
}

// checkFooter checks a file's framing, and that its schema is flat and has as many columns as it states.
func checkFooter(data []byte) error {
	const magic = "PAR1"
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

	// The library builds the schema as soon as it has decoded the footer, so here only its decoder is used.
	footer := newOfType(metadata.FileMetaData{}.FileMetaData)
	protocol := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(body[start:end])}, nil)
	if err := footer.Read(context.Background(), protocol); err != nil {
		return damaged(err)
	}
	for i, node := range footer.Schema {
		if children := int(node.GetNumChildren()); children < 0 || children >= len(footer.Schema) {
			return damaged(errors.New("the schema lacks columns that it counts"))
		} else if i > 0 && children > 0 {
			return errNested
		}
	}
	return nil
}

// newOfType is new for a type that cannot be named, because its package is internal to the library.
func newOfType[T any](*T) *T { return new(T) }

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

// checkDeltaBlocks checks the block sizes that a page in one of the delta encodings states.
func checkDeltaBlocks(page file.Page, optional bool) error {
	runs := 1
	switch parquet.Encoding(page.Encoding()) {
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray:
	case parquet.Encodings.DeltaByteArray: // The lengths of the prefixes, then those of the suffixes.
		runs = 2
	default:
		return nil
	}
	// Reading past the page's end panics, as it does in the library.
	data := valuesOf(page, optional)
	number := func() uint64 {
		n, size := binary.Uvarint(data)
		data = data[size:]
		return n
	}
	for ; ; runs-- {
		block, miniblocks, count, _ := number(), number(), number(), number()
		if block > 1<<16 {
			return damaged(fmt.Errorf("a block of %d values", block))
		}
		if runs == 1 || miniblocks == 0 || miniblocks > block {
			return nil
		}
		for read := uint64(1); read < count; {
			number()
			widths := data[:miniblocks]
			data = data[miniblocks:]
			for ; len(widths) > 0 && read < count; widths, read = widths[1:], read+block/miniblocks {
				data = data[uint64(widths[0])*(block/miniblocks)/8:]
			}
		}
	}
}

// valuesOf returns what follows the levels in a data page.
func valuesOf(page file.Page, optional bool) []byte {
	data := page.Data()
	switch page := page.(type) {
	case *file.DataPageV2:
		return data[page.RepetitionLevelByteLen():][page.DefinitionLevelByteLen():]
	case *file.DataPageV1:
		if optional && page.DefinitionLevelEncoding() == parquet.Encodings.RLE {
			return data[4:][binary.LittleEndian.Uint32(data):]
		} else if optional {
			return data[(page.NumValues()+7)/8:]
		}
	}
	return data
}

// boundPages makes the file's chunks use the bounded codecs. It returns the most that a page can hold once it is
// decompressed, which is the size that the footer states for its chunk, capped by the best ratio that the codec can reach.
func boundPages(meta *metadata.FileMetaData) (maxPageSize int64) {
	const slack = 16 << 20 // Some writers understate a chunk.
	for _, group := range meta.RowGroups {
		for _, chunk := range group.Columns {
			ratio := int64(1032) // That of gzip, which is above those of Snappy and LZ4.
			switch compress.Compression(chunk.MetaData.Codec) {
			case compress.Codecs.Snappy:
				chunk.MetaData.Codec += boundedCodecOffset
			case compress.Codecs.Zstd:
				chunk.MetaData.Codec += boundedCodecOffset
				ratio = 1 << 15
			case compress.Codecs.Brotli:
				ratio = 1 << 21
			}
			maxPageSize = max(maxPageSize, min(chunk.MetaData.TotalUncompressedSize, ratio*chunk.MetaData.TotalCompressedSize))
		}
	}
	return maxPageSize + slack
}

// Snappy and zstd streams state their own size, which the library's codecs
// allocate. Codecs that keep to the page's size are registered under numbers
// that Parquet does not assign, so that other readers in the process see no change.
const boundedCodecOffset = 0x0DF0_0000

func init() {
	compress.RegisterCodec(compress.Codecs.Snappy+boundedCodecOffset, boundedCodec{decode: decodeSnappy})
	compress.RegisterCodec(compress.Codecs.Zstd+boundedCodecOffset, boundedCodec{decode: decodeZstd})
}

// boundedCodec only decodes.
type boundedCodec struct {
	compress.Codec
	decode func(dst, src []byte) ([]byte, error)
}

func (c boundedCodec) DecodeWithError(dst, src []byte) ([]byte, error) {
	if len(src) == 0 { // a version 2 page of nulls
		return nil, nil
	}
	return c.decode(dst, src)
}

func decodeSnappy(dst, src []byte) ([]byte, error) {
	if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
		return nil, snappy.ErrCorrupt
	}
	return snappy.Decode(dst, src)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

func decodeZstd(dst, src []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(src, dst[:0])
}
