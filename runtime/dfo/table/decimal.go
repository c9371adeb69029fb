package table

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// A column keeps a decimal as a word of its dictionary: its digits plus
// decimalBias, in decimalBytes big-endian bytes. Such words sort as the numbers do.
const decimalBytes = 32

var decimalBias = powerOfTwo(8*decimalBytes - 1)

func powerOfTwo(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

func powerOfTen(n int32) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// appendDecimal appends digits × 10^-scale to a column of floats, or of decimals with that scale or a larger one.
func (c *column) appendDecimal(digits *big.Int, scale int32) error {
	decimal, ok := c.typ.(arrow.DecimalType)
	if !ok {
		return c.appendFloat(decimalAsFloat(digits, scale))
	}
	digits.Mul(digits, powerOfTen(decimal.GetScale()-scale))
	if digits.CmpAbs(powerOfTen(decimal.GetPrecision())) >= 0 {
		return fmt.Errorf("a number does not fit the type %s", c.typ)
	}
	return c.repeatWord(digits.Add(digits, decimalBias).FillBytes(make([]byte, decimalBytes)), 1)
}

// digitsOfWord returns the digits that appendDecimal kept as word.
func digitsOfWord(word []byte) *big.Int {
	digits := new(big.Int).SetBytes(word)
	return digits.Sub(digits, decimalBias)
}

func decimalAsFloat(digits *big.Int, scale int32) float64 {
	nearest, _ := new(big.Rat).SetFrac(digits, powerOfTen(scale)).Float64()
	return nearest
}

// decimalAsText spells a decimal with all the places of its scale.
func decimalAsText(digits *big.Int, scale int32) string {
	if scale <= 0 {
		return digits.String() + strings.Repeat("0", int(-scale))
	}
	return new(big.Rat).SetFrac(digits, powerOfTen(scale)).FloatString(int(scale))
}

func fromTwosComplement(bigEndian []byte) *big.Int {
	n := new(big.Int).SetBytes(bigEndian)
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		n.Sub(n, powerOfTwo(8*len(bigEndian)))
	}
	return n
}

func toTwosComplement(n *big.Int, size int) []byte {
	return new(big.Int).Mod(n, powerOfTwo(8*size)).FillBytes(make([]byte, size))
}
