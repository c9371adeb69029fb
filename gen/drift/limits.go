package drift

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
)

// limit is a constraint keyword: the types that it applies to, and whether going from one value to another refuses more.
type limit struct {
	types    []string
	tightens func(was, now string) bool
	neutral  string // the value that says nothing
}

var (
	numbers = []string{"integer", "number"}

	limits = map[string]limit{
		"minimum":          {numbers, rises, ""},
		"exclusiveMinimum": {numbers, rises, ""},
		"maximum":          {numbers, falls, ""},
		"exclusiveMaximum": {numbers, falls, ""},
		"multipleOf":       {numbers, indivisible, ""},
		"minLength":        {[]string{"string"}, rises, "0"},
		"maxLength":        {[]string{"string"}, falls, ""},
		"pattern":          {[]string{"string"}, unknowable, ""},
		"minItems":         {[]string{"array"}, rises, "0"},
		"maxItems":         {[]string{"array"}, falls, ""},
		"uniqueItems":      {[]string{"array"}, unknowable, "false"},
		"minProperties":    {[]string{"object"}, rises, "0"},
		"maxProperties":    {[]string{"object"}, falls, ""},
	}
)

func rises(was, now string) bool { return compareNumbers(was, now) < 0 }

func falls(was, now string) bool { return compareNumbers(was, now) > 0 }

func indivisible(was, now string) bool { return math.Mod(float(was), float(now)) != 0 }

func unknowable(_, _ string) bool { return true }

func float(number string) float64 {
	f, _ := strconv.ParseFloat(number, 64) // an infinity when out of range
	return f
}

// compareNumbers is exact for integers, which a float64 may not tell apart.
func compareNumbers(a, b string) int {
	x, isInt := new(big.Int).SetString(a, 10)
	if y, ok := new(big.Int).SetString(b, 10); ok && isInt {
		return x.Cmp(y)
	}
	return cmp.Compare(float(a), float(b))
}

// limits compares the constraints and the format of two branches.
func (p place) limits(was, now branch) {
	for _, keyword := range keysOf(was.limits, now.limits) {
		l := limits[keyword]
		if was.typ != "" && !slices.Contains(l.types, was.typ) {
			continue
		}
		value := func(b branch) string {
			text := content(canonical(b.limits[keyword]))
			return phrase(text != l.neutral, text)
		}
		before, after := value(was), value(now)
		e := narrows.when(after != "" && (before == "" || l.tightens(before, after)))
		// The strict check refuses an empty list where the schema asks for one item.
		e |= strays.when(keyword == "minItems" && before == "1" && after == "" && p.subject == OfMember && p.within == "")
		p.differs(e|reshapes.when(len(was.PrefixItems) > 0), keyword, before, after)
	}
	if was.typ != "null" {
		parsed := was.Format == "date" || was.Format == "date-time"
		p.differs(reshapes|narrows.when(now.Format != "")|strays.when(parsed), "the format", was.Format, now.Format)
	}
}
