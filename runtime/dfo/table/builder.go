package table

import (
	"fmt"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
)

// builder collects a column's cells from the top, on Go's heap. It is a
// [*textBuilder] for text, and Arrow's own builder for any other type.
type builder interface {
	Type() arrow.DataType
	AppendNulls(n int)
	NewArray() arrow.Array
}

// blank is a zero for each row of a table. Half of a real table's columns are
// constant text, and all of those share it as their indexes. Nothing writes to it.
type blank []int32

// newBuilder returns a builder that must be given exactly one cell for each row.
func (rows blank) newBuilder(typ arrow.DataType) builder {
	if typ == textType {
		return rows.newTextBuilder()
	}
	b := array.NewBuilder(heap, typ)
	b.Resize(len(rows))
	return b
}

// cellBytes is the memory that every cell of a type takes, as served and again when sorted.
// A text column takes more once its cells differ, which [textBuilder.charge] counts.
func cellBytes(typ arrow.DataType) int64 {
	if typ == textType || typ == nullType {
		return 4
	}
	return 2*int64(typ.(arrow.FixedWidthDataType).Bytes()) + 1
}

// appendInt appends to a column of any type but text. Like pyarrow, it refuses
// to widen an integer that a float64 might not hold exactly.
func appendInt(to builder, n int64) error {
	const maxExact = 1 << 53
	switch to := to.(type) {
	case *array.Int64Builder:
		to.Append(n)
	case *array.BooleanBuilder:
		to.Append(n != 0)
	case *array.Date32Builder:
		to.Append(arrow.Date32(n))
	case *array.Time64Builder:
		to.Append(arrow.Time64(n))
	case *array.TimestampBuilder:
		to.Append(arrow.Timestamp(n))
	case *array.Float64Builder:
		if n < -maxExact || maxExact < n {
			return fmt.Errorf("%d is too large to widen to float64", n)
		}
		to.Append(float64(n))
	default:
		return appendDecimal(to, big.NewInt(n), 0)
	}
	return nil
}

// appendDecimal appends digits × 10^-scale to a column of floats, or of decimals with that scale or a larger one.
func appendDecimal(to builder, digits *big.Int, scale int32) error {
	if typ, ok := to.Type().(arrow.DecimalType); ok {
		if digits.Mul(digits, powerOfTen(typ.GetScale()-scale)).CmpAbs(powerOfTen(typ.GetPrecision())) >= 0 {
			return fmt.Errorf("a number does not fit the type %s", typ)
		}
	}
	switch to := to.(type) {
	case *array.Float64Builder:
		to.Append(nearestFloat(digits, scale))
	case *array.Decimal128Builder:
		to.Append(decimal128.FromBigInt(digits))
	case *array.Decimal256Builder:
		to.Append(decimal256.FromBigInt(digits))
	}
	return nil
}

func powerOfTen(n int32) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// nearestFloat rounds digits × 10^-scale once. Arrow's own conversion rounds twice.
func nearestFloat(digits *big.Int, scale int32) float64 {
	nearest, _ := new(big.Rat).SetFrac(digits, powerOfTen(scale)).Float64()
	return nearest
}

// fromTwosComplement reads the digits of a decimal as Parquet stores them.
func fromTwosComplement(bigEndian []byte) *big.Int {
	n := new(big.Int).SetBytes(bigEndian)
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	return n
}
