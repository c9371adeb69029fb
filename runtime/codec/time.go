package codec

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// DateTime is a timestamp, kept as the server spelled it.
type DateTime string

// DateTimeOf spells t for the wire, as RFC 3339 has it.
func DateTimeOf(t time.Time) DateTime {
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC() // RFC 3339 has no seconds in an offset, and dropping them would name another instant.
	}
	return DateTime(t.Format(time.RFC3339Nano))
}

// Time parses the timestamp. Besides RFC 3339, it reads what Python servers
// write: a space in place of the T, no seconds, a date alone, and an offset that
// has seconds or is missing. A time without an offset is taken to be in UTC.
func (d DateTime) Time() (time.Time, error) {
	text := strings.ToUpper(strings.Replace(string(d), " ", "T", 1))
	if len(text) == len(time.DateOnly) {
		return Date(d).Time()
	}
	return parseClock(time.DateOnly+"T", text)
}

// parseClock reads a time of day that follows the given layout. Package time takes a fraction after any seconds.
func parseClock(before, text string) (time.Time, error) {
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"Z07:00", "", "Z07:00:00", "Z0700", "Z07"} {
			if t, err := time.Parse(before+clock+zone, text); err == nil {
				return t, nil
			}
		}
	}
	return time.Parse(before+"15:04:05Z07:00", text)
}

// Date is a calendar date such as 2024-12-31.
type Date string

// DateOf spells the day of t for the wire.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// Time returns the start of the day in UTC.
func (d Date) Time() (time.Time, error) { return time.Parse(time.DateOnly, string(d)) }

// ParseTimeOfDay reads a string of the format "time", such as 05:06:07.890,
// in the spellings that [DateTime.Time] takes. The result is on January 1 of year 0.
func ParseTimeOfDay(text string) (time.Time, error) { return parseClock("", strings.ToUpper(text)) }

// isoDuration has a group for the sign, and one for each of durationUnits.
var (
	isoDuration   = regexp.MustCompile(strings.ReplaceAll(`^([-+]?)P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", `(\d{1,20}(?:\.\d{1,20})?)`))
	durationUnits = []time.Duration{365 * day, 30 * day, 7 * day, day, time.Hour, time.Minute, time.Second}
)

const day = 24 * time.Hour

// ParseDuration reads a string of the format "duration", such as P1DT6H or
// -PT0.5S. A year is 365 days and a month 30, as they are in pydantic.
func ParseDuration(text string) (time.Duration, error) {
	groups := isoDuration.FindStringSubmatch(text)
	if groups == nil || strings.HasSuffix(text, "P") || strings.HasSuffix(text, "T") {
		return 0, fmt.Errorf("codec: %q is not an ISO 8601 duration", text)
	}
	var sum big.Rat
	for i, unit := range durationUnits {
		if n, ok := new(big.Rat).SetString(groups[1] + groups[i+2]); ok {
			sum.Add(&sum, n.Mul(n, big.NewRat(int64(unit), 1)))
		}
	}
	nanoseconds := new(big.Int).Quo(sum.Num(), sum.Denom())
	if !nanoseconds.IsInt64() {
		return 0, fmt.Errorf("codec: the duration %q is too long for a time.Duration", text)
	}
	return time.Duration(nanoseconds.Int64()), nil
}
