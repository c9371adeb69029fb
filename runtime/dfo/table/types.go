package table

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// The types of a column that have no parameters. Narrower ones widen to these as they are read.
var (
	nullType  arrow.DataType = arrow.Null
	boolType                 = arrow.FixedWidthTypes.Boolean
	intType                  = arrow.PrimitiveTypes.Int64
	floatType                = arrow.PrimitiveTypes.Float64
	dateType                 = arrow.FixedWidthTypes.Date32
	timeType                 = arrow.FixedWidthTypes.Time64ns
	textType  arrow.DataType = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
)

// otherTypes are all the types of a column but text.
var otherTypes = []arrow.Type{arrow.NULL, arrow.BOOL, arrow.INT64, arrow.FLOAT64, arrow.DATE32, arrow.TIME64, arrow.TIMESTAMP, arrow.DECIMAL128, arrow.DECIMAL256}

// The most digits that an int64 and Arrow's two decimal types hold.
const intDigits, decimal128Digits, decimal256Digits = 19, 38, 76

func decimalType(precision, scale int32) (typ arrow.DataType, ok bool) {
	if precision <= decimal128Digits {
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}, true
	}
	return &arrow.Decimal256Type{Precision: precision, Scale: scale}, precision <= decimal256Digits
}

func typeName(typ arrow.DataType) string {
	if typ == textType {
		return "string"
	}
	return typ.String()
}

var (
	arrowUnits   = map[schema.TimeUnitType]arrow.TimeUnit{schema.TimeUnitMillis: arrow.Millisecond, schema.TimeUnitMicros: arrow.Microsecond, schema.TimeUnitNanos: arrow.Nanosecond}
	parquetUnits = map[arrow.TimeUnit]schema.TimeUnitType{arrow.Millisecond: schema.TimeUnitMillis, arrow.Microsecond: schema.TimeUnitMicros, arrow.Nanosecond: schema.TimeUnitNanos}
)

// typeOfColumn returns the type that a Parquet column is read as.
func typeOfColumn(c *schema.Column) (arrow.DataType, error) {
	if c.MaxRepetitionLevel() > 0 {
		return nil, errNested
	}
	switch logical := c.LogicalType().(type) {
	case schema.NullLogicalType:
		return nullType, nil
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return textType, nil
	case schema.IntLogicalType:
		return intType, nil
	case schema.DateLogicalType:
		return dateType, nil
	case schema.TimeLogicalType:
		return timeType, nil
	case schema.TimestampLogicalType:
		typ := &arrow.TimestampType{Unit: arrowUnits[logical.TimeUnit()]}
		if logical.IsAdjustedToUTC() {
			typ.TimeZone = "UTC"
		}
		return typ, nil
	case schema.DecimalLogicalType:
		typ, ok := decimalType(logical.Precision(), logical.Scale())
		if ok && 0 <= logical.Scale() && logical.Scale() <= logical.Precision() && c.TypeLength() <= arrow.Decimal256SizeBytes {
			return typ, nil
		}
	case schema.NoLogicalType:
		switch c.PhysicalType() {
		case parquet.Types.Boolean:
			return boolType, nil
		case parquet.Types.Int32, parquet.Types.Int64:
			return intType, nil
		case parquet.Types.Int96:
			return &arrow.TimestampType{Unit: arrow.Nanosecond}, nil
		case parquet.Types.Float, parquet.Types.Double:
			return floatType, nil
		case parquet.Types.ByteArray:
			return textType, nil
		}
	}
	return nil, fmt.Errorf("type %s (%s) is not supported", c.PhysicalType(), c.LogicalType())
}

// parquetType returns how a column is written. The length is that of a decimal's bytes, and otherwise -1.
func parquetType(typ arrow.DataType) (logical schema.LogicalType, physical parquet.Type, length int) {
	switch typ := typ.(type) {
	case *arrow.DictionaryType:
		return schema.StringLogicalType{}, parquet.Types.ByteArray, -1
	case *arrow.BooleanType:
		return schema.NoLogicalType{}, parquet.Types.Boolean, -1
	case *arrow.Int64Type:
		return schema.NoLogicalType{}, parquet.Types.Int64, -1
	case *arrow.Float64Type:
		return schema.NoLogicalType{}, parquet.Types.Double, -1
	case *arrow.Date32Type:
		return schema.DateLogicalType{}, parquet.Types.Int32, -1
	case *arrow.Time64Type:
		return schema.NewTimeLogicalType(false, schema.TimeUnitNanos), parquet.Types.Int64, -1
	case *arrow.TimestampType:
		return schema.NewTimestampLogicalType(typ.TimeZone != "", parquetUnits[typ.Unit]), parquet.Types.Int64, -1
	case arrow.DecimalType:
		return schema.NewDecimalLogicalType(typ.GetPrecision(), typ.GetScale()), parquet.Types.FixedLenByteArray, typ.BitWidth() / 8
	}
	return schema.NullLogicalType{}, parquet.Types.Int32, -1
}

// widen returns the type that holds the cells of both types. It follows pyarrow's permissive promotion.
func widen(a, b arrow.DataType) (wide arrow.DataType, ok bool) {
	aWhole, aScale, aExact := digitsOf(a)
	bWhole, bScale, bExact := digitsOf(b)
	aStamp, _ := a.(*arrow.TimestampType)
	bStamp, _ := b.(*arrow.TimestampType)
	switch {
	case b == nullType || arrow.TypeEqual(a, b) || a == floatType && bExact:
		return a, true
	case a == nullType || b == floatType && aExact:
		return b, true
	case aExact && bExact:
		return decimalType(max(aWhole, bWhole)+max(aScale, bScale), max(aScale, bScale))
	case aStamp != nil && bStamp != nil && aStamp.TimeZone == bStamp.TimeZone:
		return &arrow.TimestampType{Unit: max(aStamp.Unit, bStamp.Unit), TimeZone: aStamp.TimeZone}, true
	}
	return nil, false
}

// digitsOf counts the digits of an integer or decimal type, before the point and after it.
func digitsOf(typ arrow.DataType) (whole, scale int32, ok bool) {
	if decimal, ok := typ.(arrow.DecimalType); ok {
		return decimal.GetPrecision() - decimal.GetScale(), decimal.GetScale(), true
	}
	return intDigits, 0, typ == intType
}
