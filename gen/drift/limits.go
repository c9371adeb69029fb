package drift

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// limitsOf lists the constraint keywords that apply to each type.
var limitsOf = map[string][]string{
	"integer": numberLimits,
	"number":  numberLimits,
	"string":  {"minLength", "maxLength", "pattern"},
	"array":   {"minItems", "maxItems", "uniqueItems"},
	"object":  {"minProperties", "maxProperties"},
}

var numberLimits = []string{"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"}

// neutralLimits gives the value with which a keyword refuses nothing.
var neutralLimits = map[string]string{"minLength": "0", "minItems": "0", "minProperties": "0", "uniqueItems": "false"}

// limits compares the constraints and the format of two branches.
func (w walker) limits(was, now branch) {
	for _, keyword := range keysOf(was.limits, now.limits) {
		if was.typ != "" && !slices.Contains(limitsOf[was.typ], keyword) {
			continue
		}
		value := func(b branch) string {
			text := content(canonical(b.limits[keyword]))
			return phrase(text != neutralLimits[keyword], text)
		}
		before, after := value(was), value(now)
		e := refused.when(after != "" && (before == "" || tightens(keyword, before, after)))
		// The strict check refuses an empty list where the schema asks for one item.
		e |= unmet.when(keyword == "minItems" && before == "1" && after == "" && w.site.Subject == OfMember && w.within == "")
		w.differs(e|reshapes.when(len(was.PrefixItems) > 0), keyword, before, after)
	}
	if was.typ != "null" {
		encodes := slices.Contains([]string{"date", "date-time", "time", "duration", "byte", "base64", "base64url"}, was.Format)
		w.differs(reshapes|refused.when(now.Format != "")|misread.when(encodes), "the format", was.Format, now.Format)
		w.differs(refused|misread, "the content encoding", was.ContentEncoding, now.ContentEncoding)
	}
}

// tightens reports whether a keyword's new value may refuse something that its old one admits.
func tightens(keyword, was, now string) bool {
	x, _ := strconv.ParseFloat(was, 64) // A number out of range gives an infinity.
	y, _ := strconv.ParseFloat(now, 64)
	order := cmp.Compare(y, x)
	// A float64 may not tell two large integers apart.
	if a, ok := new(big.Int).SetString(was, 10); ok {
		if b, ok := new(big.Int).SetString(now, 10); ok {
			order = b.Cmp(a)
		}
	}
	switch bound := strings.TrimPrefix(strings.ToLower(keyword), "exclusive"); {
	case strings.HasPrefix(bound, "min"):
		return order > 0
	case strings.HasPrefix(bound, "max"):
		return order < 0
	}
	return keyword != "multipleOf" || math.Mod(x, y) != 0
}
