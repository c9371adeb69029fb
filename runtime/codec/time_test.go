package codec_test

import (
	"testing"
	"time"

	"github.com/dfogen/dfogen/runtime/codec"
)

func TestDateTimeSpellings(t *testing.T) {
	for text, want := range map[codec.DateTime]string{
		"2025-03-04T05:06:07Z":             "2025-03-04T05:06:07Z",
		"2025-03-04T05:06:07.000890":       "2025-03-04T05:06:07.00089Z",
		"2025-03-04T05:06:07.000890-03:30": "2025-03-04T08:36:07.00089Z",
		"2025-03-04T05:06:07+00:19:32":     "2025-03-04T04:46:35Z",
		"2025-03-04 05:06:07+0100":         "2025-03-04T04:06:07Z",
		"2025-03-04t05:06z":                "2025-03-04T05:06:00Z",
		"0001-01-01T00:00:00":              "0001-01-01T00:00:00Z",
		"2025-03-04":                       "2025-03-04T00:00:00Z",
		"":                                 "", "2025-02-30T00:00:00": "", "2025-03-04T": "", "yesterday!": "", "2025-03-04T05:06:07 CET": "",
	} {
		at, err := text.Time()
		if got := at.UTC().Format(time.RFC3339Nano); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: got %s and %v, want %q", text, got, err, want)
		}
	}
}

func TestAnOffsetWithSecondsKeepsItsInstant(t *testing.T) {
	at := time.Date(1900, 1, 1, 12, 0, 0, 0, time.FixedZone("", 19*60+32))
	if got := codec.DateTimeOf(at); got != "1900-01-01T11:40:28Z" {
		t.Errorf("got %s", got)
	}
}

func TestTimesOfDay(t *testing.T) {
	for text, want := range map[string]string{"05:06:07.000890": "05:06:07.00089Z", "05:06:07Z": "05:06:07Z", "05:06+01:00": "05:06:00+01:00", "25:00": ""} {
		at, err := codec.ParseTimeOfDay(text)
		if got := at.Format("15:04:05.999999Z07:00"); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: got %s and %v, want %q", text, got, err, want)
		}
	}
}

func TestDurations(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"P1DT6H": 30 * time.Hour, "PT0S": 0, "-PT0.000001S": -time.Microsecond, "P1Y35D": 400 * day, "P1MT1M": 30*day + time.Minute,
		"-P1DT1S": -day - time.Second, "P2W": 14 * day, "PT010S": 10 * time.Second,
	} {
		if got, err := codec.ParseDuration(text); got != want || err != nil {
			t.Errorf("%s: got %v and %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "P", "P1DT", "1D", "PT1D", "P300Y"} {
		if got, err := codec.ParseDuration(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
