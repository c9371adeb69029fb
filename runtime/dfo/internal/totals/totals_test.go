package totals

import "testing"

func TestValid(t *testing.T) {
	keeping := func(items string) string { return `{"role":"r","entities":["a"],"kept_in":[` + items + `]}` }
	series := func(cells string) string { return `{"series":{` + cells + `},"time_periods":["2020","2021"]}` }
	for entry, want := range map[string]bool{
		`{"role":"r","entities":[]}`:                            true,
		`{"role":"r","entities":["a"],"provenance":null,"x":1}`: true,
		`{"role":"r","entities":["a"],"provenance":"p"}`:        true,
		`{"role":"r","entities":["a"],"provenance":1}`:          false,
		`{"role":"","entities":["a"]}`:                          false,
		`{"role":"r","entities":["a",""]}`:                      false,
		`{"role":"r","entities":["a",1]}`:                       false,
		`{"role":"r"}`:                                          false,
		`{"role":"r","entities":["a"],"kept_in":null}`:          false,
		`null`: false,
		`[]`:   false,

		keeping(``): false,
		keeping(series(`"u":null`) + "," + series(`"u":""`) + "," + series(`"u":"z"`) + "," + series(`"u":{"a":1}`)): true,
		keeping(series(`"u":{"b":1,"a":1}`) + "," + series(`"u":{"a":2}`)):                                           true,
		keeping(series(`"u":{"a":"<"}`) + "," + series(`"u":{"a":"A"}`)):                                             true,
		keeping(series(`"u":"b","s":"a"`) + "," + series(`"u":"a","s":"b"`)):                                         true,
		keeping(series(`"u":{}`) + "," + series(`"u":"z"`)):                                                          false,
		keeping(series(`"u":{"a":1}`) + "," + series(`"u":{"a":1.0}`)):                                               false,
		keeping(series(`"u":1`)):                                false,
		keeping(`{"series":{},"time_periods":[]}`):              false,
		keeping(`{"series":{},"time_periods":["2021","2020"]}`): false,
		keeping(`{"series":{},"time_periods":["2020","2020"]}`): false,
		keeping(`{"series":{},"time_periods":["2020"],"x":1}`):  false,
		keeping(`{"series":null,"time_periods":["2020"]}`):      false,
	} {
		if got := Valid([]byte(entry)); got != want {
			t.Errorf("Valid(%s) = %v", entry, got)
		}
	}
}
