package model_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

func TestStrictEntriesThatDoNotHold(t *testing.T) {
	text := func() *load.Schema { return &load.Schema{Types: []string{"string"}} }
	schemas := map[string]*load.Schema{
		"MaybeText": {AnyOf: []*load.Schema{text(), {Types: []string{"null"}}}},
		"Job": {Required: []string{"id", "note", "open", "state"}, Properties: map[string]*load.Schema{
			"id": text(), "label": text(), "note": {Ref: "MaybeText"}, "open": {},
			"state": {Enum: []json.RawMessage{[]byte(`"done"`)}},
		}},
	}
	const job = "/components/schemas/Job/properties/"
	m := model.Build(&load.Contract{Schemas: schemas, Strict: load.StrictFields{
		Required: []load.StrictEntry{
			{Pointer: job + "id"}, {Pointer: job + "label"}, {Pointer: job + "note"}, {Pointer: job + "open"}, {Pointer: job + "gone"},
			{Pointer: "/components/schemas/Gone/properties/id"}, {Pointer: "/paths"},
		},
		Enums: []load.StrictEntry{{Pointer: job + "state", Values: []string{"done", "lost"}}, {Pointer: job + "state", Values: []string{"done"}}},
	}})
	want := []string{
		`#/enums/0: ` + job + `state lists ["lost"]`,
		"#/required/1: " + job + "label is optional",
		"#/required/2: " + job + "note is nullable",
		"#/required/3: " + job + "open is nullable",
		"#/required/4: " + job + "gone does not resolve",
		`#/required/5: /components/schemas/Gone/properties/id does not resolve`,
		"#/required/6: /paths does not have the form",
	}
	if len(m.Faults) != len(want) {
		t.Fatalf("faults:\n%v", m.Faults)
	}
	for i, fault := range m.Faults {
		if !strings.HasPrefix(fault.Error(), load.StrictFieldsFile+want[i]) {
			t.Errorf("got %v, want %s", fault, want[i])
		}
	}
	if members := m.Components["Job"].StrictFields; len(members) != 1 || members[0].JSON != "id" {
		t.Errorf("checked members: %v", members)
	}
}
