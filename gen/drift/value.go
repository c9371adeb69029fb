package drift

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// canonical spells JSON so that equal values are equal text, as 1e3 and 1000.0 are. Nil gives "".
func canonical(raw json.RawMessage) string {
	if len(raw) == 0 || raw[0] == '"' {
		return string(raw)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decode(raw)) // what was decoded encodes
	return strings.TrimSpace(out.String())
}

// decode reads JSON that the loader has checked, with one spelling for each number.
func decode(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return respellNumbers(value)
}

func respellNumbers(value any) any {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			v[i] = respellNumbers(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = respellNumbers(item)
		}
	case json.Number:
		switch f, err := v.Float64(); {
		case err != nil, !strings.ContainsAny(string(v), ".eE"):
		case f == math.Trunc(f) && math.Abs(f) < 1<<63:
			return json.Number(strconv.FormatInt(int64(f), 10))
		default:
			return json.Number(strconv.FormatFloat(f, 'g', -1, 64))
		}
	}
	return value
}

// jsonStarts gives the characters that a value of each type may start with.
var jsonStarts = map[string]string{"string": `"`, "integer": "-0123456789", "number": "-0123456789", "boolean": "tf", "array": "[", "object": "{"}

// valuesOfType returns the listed values that have a type, as canonical JSON.
func valuesOfType(listed []json.RawMessage, typ string) (values []string) {
	for _, raw := range listed {
		if strings.IndexByte(jsonStarts[typ], raw[0]) >= 0 {
			values = append(values, canonical(raw))
		}
	}
	return values
}

// content returns the text of a JSON string, and any other JSON as it is.
func content(value string) string {
	text := value
	_ = json.Unmarshal([]byte(value), &text) // leaves text alone unless value is a string
	return text
}
