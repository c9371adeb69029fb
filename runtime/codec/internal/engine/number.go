package engine

import (
	"cmp"
	"strconv"
	"strings"
)

// decimal is the value of a JSON number: digits × 10^exp, with no zero at
// either end of digits. Zero is the zero decimal.
type decimal struct {
	digits string // with a minus sign if negative
	exp    int
}

func parseDecimal(token string) decimal {
	mantissa, exp := strings.TrimPrefix(token, "-"), 0
	sign := token[:len(token)-len(mantissa)]
	if i := strings.IndexAny(mantissa, "eE"); i >= 0 {
		// Out of range, ParseInt gives the nearest int32, which serves as well.
		e, _ := strconv.ParseInt(mantissa[i+1:], 10, 32)
		mantissa, exp = mantissa[:i], int(e)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(all, "0")
	if digits == "" {
		return decimal{}
	}
	return decimal{sign + digits, exp - len(fraction) + len(all) - len(digits)}
}

// parseInt reads a JSON number that is whole and fits an int64, however it is spelled.
func parseInt(token string) (int64, bool) {
	const mostDigits = 19
	plain, read := int64(0), 0
	for ; read < len(token) && token[read]-'0' <= 9; read++ {
		plain = plain*10 + int64(token[read]-'0')
	}
	if read == len(token) && read < mostDigits {
		return plain, true
	}
	d := parseDecimal(token)
	if d.exp < 0 || d.exp > mostDigits || len(d.digits) > 1+mostDigits {
		return 0, false
	}
	n, err := strconv.ParseInt(cmp.Or(d.digits, "0")+strings.Repeat("0", d.exp), 10, 64)
	return n, err == nil
}

// rounds reports whether writing f, parsed from token, would give another number.
func rounds(token string, f float64) bool {
	const safeDigits = 15 // a float64 holds any decimal of this many
	if len(token) <= safeDigits && !strings.ContainsAny(token, "eE") {
		return false
	}
	var buf [32]byte
	if string(strconv.AppendFloat(buf[:0], f, 'f', -1, 64)) == token {
		return false
	}
	return parseDecimal(token) != parseDecimal(strconv.FormatFloat(f, 'e', -1, 64))
}
