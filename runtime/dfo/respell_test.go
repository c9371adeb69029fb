package dfo

import (
	"encoding/json"
	"testing"
)

func TestARefusedCutIsRespelled(t *testing.T) {
	const inRef = `{"ref":{"members":[{"artifact":{"rendering":{"format":"parquet"}}},{"artifact":{"rendering":`
	for given, want := range map[string]string{
		`{"rendering":{"party_totals":false}}`:                             `{"rendering":{"without_party_totals":true}}`,
		`{"rendering":{"party_totals":true}}`:                              `{"rendering":{"without_party_totals":false}}`,
		`{"rendering":{"party_totals":false,"without_party_totals":true}}`: `{"rendering":{"without_party_totals":true}}`,
		`{"rendering":{"party_totals":true,"without_party_totals":true}}`:  `{"rendering":{"party_totals":true,"without_party_totals":true}}`,
		`{"rendering":null,"spec_id":"a"}`:                                 `{"rendering":null,"spec_id":"a"}`,
		inRef + `{"party_totals":false}}}]}}`:                              inRef + `{"without_party_totals":true}}}]}}`,
	} {
		root := as[node](json.RawMessage(given))
		if root.respellCuts("party_totals"); string(jsonOf(root)) != want {
			t.Errorf("%s became %s, want %s", given, jsonOf(root), want)
		}
	}
}
