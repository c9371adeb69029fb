package table

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// splitPage parts a page into its run-length encoded definition levels, nil if it needs none, and its values.
func splitPage(page file.Page, optional bool) (levels, values []byte, err error) {
	values = page.Data()
	switch page := page.(type) {
	case *file.DataPageV1:
		if !optional {
			break
		}
		if encoding := page.DefinitionLevelEncoding(); encoding != parquet.Encodings.RLE {
			return nil, nil, fmt.Errorf("level encoding %s is not supported", encoding)
		}
		return cutSized(values)
	case *file.DataPageV2:
		start := int64(page.RepetitionLevelByteLen())
		end := start + int64(page.DefinitionLevelByteLen())
		if optional {
			levels = values[start:end]
		}
		values = values[end:]
	}
	return levels, values, nil
}

// cutSized cuts off the bytes that follow their 32-bit length.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) >= 4 {
		if end := 4 + int64(binary.LittleEndian.Uint32(data)); end <= int64(len(data)) {
			return data[4:end], data[end:], nil
		}
	}
	return nil, nil, damaged(io.ErrUnexpectedEOF)
}

// pageReader has the library decode the pages that it is handed, one at a time.
type pageReader struct {
	records file.RecordReader
	feed    pageFeed
}

func newPageReader(c *schema.Column) *pageReader {
	levels := file.LevelInfo{NullSlotUsage: 1, DefLevel: c.MaxDefinitionLevel()}
	return &pageReader{records: file.NewRecordReader(c, levels, arrow.BinaryTypes.Binary, scratch, nil)}
}

// startChunk forgets the last chunk's dictionary.
func (r *pageReader) startChunk() { r.records.SetPageReader(&r.feed) }

// read passes a data page's cells to use, or keeps a dictionary page for those that follow.
func (r *pageReader) read(page file.Page, use func(batch) error) error {
	r.feed.page, r.feed.fresh = page, true
	if page.Type() == file.PageTypeDictionaryPage {
		if _, err := r.records.ReadRecords(1); err != nil {
			return damaged(err)
		}
		return nil
	}
	for left := int(page.NumValues()); left > 0; left -= batchRows {
		b := batch{RecordReader: r.records, rows: min(left, batchRows)}
		if n, err := r.records.ReadRecords(int64(b.rows)); err != nil || n != int64(b.rows) {
			return damaged(cmp.Or(err, io.ErrUnexpectedEOF))
		}
		if r.records.NullCount() > 0 {
			b.levels = r.records.DefLevels()[:b.rows]
		}
		if err := use(b); err != nil {
			return err
		}
		r.records.Reset()
	}
	return nil
}

// batch is the cells that a record reader has just read, with a slot for each null.
type batch struct {
	file.RecordReader
	rows   int
	levels []int16 // 0 for a null; nil if there is none
}

func (b *batch) isNull(i int) bool { return b.levels != nil && b.levels[i] == 0 }

// pageFeed is a file.PageReader that runs dry after each page. It has the
// methods that reading from the top needs.
type pageFeed struct {
	file.PageReader
	page  file.Page
	fresh bool
}

func (f *pageFeed) Next() bool {
	fresh := f.fresh
	f.fresh = false
	return fresh
}

func (f *pageFeed) Page() file.Page { return f.page }
func (f *pageFeed) Err() error      { return nil }
func (f *pageFeed) Close() error    { return nil }

// GetDictionaryPage is called for a page whose dictionary was not met before it.
func (f *pageFeed) GetDictionaryPage() (*file.DictionaryPage, error) { return nil, nil }
