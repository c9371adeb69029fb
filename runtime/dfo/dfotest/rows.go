package dfotest

import (
	"bytes"
	"encoding/binary"
)

// rows returns the number of rows that the server would count, or -1 if Parquet is not a Parquet file.
//
// The count is the first 64-bit field of the file's footer, a Thrift struct in the
// compact protocol. A Parquet library would read it too, but this package links none.
func (d Dataset) rows() int64 {
	if d.Empty {
		return 0
	}
	file, ok := bytes.CutSuffix(d.Parquet, []byte("PAR1"))
	end := len(file) - 4
	if !ok || end < 0 || int64(binary.LittleEndian.Uint32(file[end:])) > int64(end) {
		return -1
	}
	footer := thrift{bytes.NewBuffer(file[end-int(binary.LittleEndian.Uint32(file[end:])) : end])}
	for kind := footer.field(); kind != thriftStop; kind = footer.field() {
		if kind == thriftInt64 {
			count, _ := binary.ReadVarint(footer)
			return count
		}
		footer.skip(kind)
	}
	return -1
}

// thrift reads as much of the compact protocol as a footer has before its row count. At the end of the input it reads zeros.
type thrift struct{ *bytes.Buffer }

// The kinds of value. Kinds 1 and 2 are booleans, which take no bytes in a struct.
const (
	thriftStop, thriftByte, thriftInt16, thriftInt32, thriftInt64 = 0, 3, 4, 5, 6
	thriftBinary, thriftList, thriftStruct                        = 8, 9, 12
)

func (t thrift) number() uint64 {
	n, _ := binary.ReadUvarint(t)
	return n
}

// field reads the header of a struct's field, and returns the kind of its value.
func (t thrift) field() (kind byte) {
	header, _ := t.ReadByte()
	if header != thriftStop && header>>4 == 0 {
		t.number() // the field's id
	}
	return header & 15
}

func (t thrift) skip(kind byte) {
	switch kind {
	case thriftByte:
		t.Next(1)
	case thriftInt16, thriftInt32, thriftInt64:
		t.number()
	case thriftBinary:
		t.Next(int(min(t.number(), uint64(t.Len()))))
	case thriftList:
		header, _ := t.ReadByte()
		size := uint64(header >> 4)
		if size == 15 {
			size = t.number()
		}
		for range min(size, uint64(t.Len())) {
			t.skip(header & 15)
		}
	case thriftStruct:
		for kind := t.field(); kind != thriftStop; kind = t.field() {
			t.skip(kind)
		}
	}
}
