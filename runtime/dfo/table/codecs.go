package table

import (
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// Snappy and zstd streams state their own size, which the library's codecs
// allocate. Codecs that keep to the page's size are registered under numbers
// that Parquet does not assign, so that other readers in the process see no change.
const boundedCodecOffset = 0x0DF0_0000

func useBoundedCodecs(meta *metadata.FileMetaData) {
	for _, group := range meta.RowGroups {
		for _, chunk := range group.Columns {
			if c := compress.Compression(chunk.MetaData.Codec); c == compress.Codecs.Snappy || c == compress.Codecs.Zstd {
				chunk.MetaData.Codec += boundedCodecOffset
			}
		}
	}
}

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
