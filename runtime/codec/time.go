package codec

import "time"

// DateTime is an RFC 3339 timestamp, kept as the server spelled it.
type DateTime string

// DateTimeOf spells t for the wire.
func DateTimeOf(t time.Time) DateTime { return DateTime(t.Format(time.RFC3339Nano)) }

// Time parses the timestamp.
func (d DateTime) Time() (time.Time, error) { return time.Parse(time.RFC3339, string(d)) }

// Date is a calendar date such as 2024-12-31.
type Date string

// DateOf spells the day of t for the wire.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// Time returns the start of the day in UTC.
func (d Date) Time() (time.Time, error) { return time.Parse(time.DateOnly, string(d)) }
