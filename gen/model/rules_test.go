package model

import "testing"

func TestTypeOfRuleValue(t *testing.T) {
	const raw = "json.RawMessage"
	for value, want := range map[string]string{
		`"a"`: "string", `1.0`: "int64", `1e20`: "float64", `true`: "bool", `null`: raw, `1e400`: raw,
		`[]`: "[]string", `{}`: "map[string]string", `[null]`: "[]" + raw, `{"a":[1],"b":[2]}`: "map[string][]int64",
		`[1,0.5]`: "[]float64", `[0.5,1]`: "[]float64", `[1,0.5,"a"]`: raw, `[[1],[0.5]]`: raw, `{"a":1,"b":"c"}`: raw,
	} {
		got := valueOf([]byte(value))
		if got.Type.String() != want || want == raw && got.Text != value {
			t.Errorf("%s is the %s %q, want a %s", value, got.Type, got.Text, want)
		}
	}
}
