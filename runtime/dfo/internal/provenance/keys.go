// Package provenance knows the keys under which a saved Parquet file says where
// its dataset came from. It turns them into the properties of one JSON object and
// back. Package dfo describes that object.
package provenance

import (
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
)

// The keys that are read without the rest.
const (
	VersionKey = "dfo.format_version"
	RefKey     = "dfo.ref"
)

// The keys of the format, by whether they hold plain text or JSON.
var (
	plainKeys = []string{VersionKey, "dfo.sentence", "dfo.licence"}
	jsonKeys  = []string{
		"dfo.citation", "dfo.sources", "dfo.dataset", RefKey, "dfo.retention", "dfo.question", "dfo.fetched_at",
		"dfo.steps", "dfo.left_out", "dfo.party_totals_left_out", "dfogen.party_totals_left_out",
	}
)

// Names reports whether the format has a key.
func Names(key string) bool { return slices.Contains(plainKeys, key) || slices.Contains(jsonKeys, key) }

// CheckVersion returns nil if a file is saved in a format that is known.
func CheckVersion(keys map[string]string) *shape.Fault {
	switch version, ok := keys[VersionKey]; {
	case !ok:
		return shape.Faultf("/"+VersionKey, "is missing, so no DFO client saved the file")
	case version != "1" && version != "2" && version != "3":
		return shape.Faultf("/"+VersionKey, "is %.20q and must be 1, 2 or 3; a later format needs a later client", version)
	}
	return nil
}

// Read reads the format's keys into v, as if they were the properties of one JSON object.
func Read(keys map[string]string, v shape.Value) *shape.Fault {
	if fault := CheckVersion(keys); fault != nil {
		return fault
	}
	object := map[string]any{}
	for _, key := range slices.Concat(plainKeys, jsonKeys) {
		switch text, ok := keys[key]; {
		case !ok:
		case slices.Contains(plainKeys, key) && utf8.ValidString(text):
			object[key] = text
		default:
			var value json.RawMessage
			if fault := shape.Any(&value).Parse([]byte(text)); fault != nil {
				return fault.Under(key)
			}
			object[key] = value
		}
	}
	data, _ := json.Marshal(object) // Each value was checked.
	return v.Parse(data)
}

// Write returns a key for each property of the object v.
func Write(v shape.Value) (map[string]string, *shape.Fault) {
	data, fault := v.Marshal()
	var object map[string]json.RawMessage
	_ = json.Unmarshal(data, &object) // It was written a moment ago, or else there is a fault.
	keys := map[string]string{}
	for key, value := range object {
		text := string(value)
		if slices.Contains(plainKeys, key) {
			_ = json.Unmarshal(value, &text) // It was written as a string.
		}
		keys[key] = text
	}
	return keys, fault
}
