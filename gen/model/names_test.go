package model

import (
	"maps"
	"testing"
)

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		spell func(string) string
		names map[string]string
	}{
		{exportedName, map[string]string{
			"spec_id": "SpecID", "url": "URL", "SpecIdInput": "SpecIDInput", "HTTPValidationError": "HTTPValidationError", "dcids": "DCIDs",
			"IN_PROGRESS": "InProgress", "observationAbout": "ObservationAbout", "1st": "X1st", "": "Empty", "名": "X名", "<=": "LessEqual",
		}},
		{schemaName, map[string]string{
			"search__engine__capabilities__Capabilities": "SearchCapabilities", "graph_api__resolve_models__ResolveRequest": "GraphResolveRequest",
			"Scope-Input": "ScopeInput", "Page_Item__str_": "PageItemStr", "__": "U005FU005F", "app__models__Page_Item__str_": "AppPageItemStr",
		}},
		{localName, map[string]string{"spec_id": "specID", "id": "id", "dcid": "dcid", "dcids": "dcids", "URLPath": "urlPath", "1st": "x1st"}},
		{itemName, map[string]string{"Parts": "Part", "Entries": "Entry", "Series": "SeriesItem", "Status": "StatusItem", "Classes": "Class", "Data": "DataItem"}},
	} {
		for name, want := range c.names {
			if got := c.spell(name); got != want {
				t.Errorf("%q is %s, want %s", name, got, want)
			}
		}
	}
}

func TestClaimAllIgnoresOrder(t *testing.T) {
	want := map[string]string{"a_b": "AB", "a_b2": "AB2", "_a_b": "AB3", "a-b": "AB4", "taken": "Taken2"}
	for _, names := range [][]string{{"a-b", "_a_b", "a_b2", "a_b", "taken"}, {"taken", "a_b", "a_b2", "_a_b", "a-b"}} {
		got := newScope("Taken").claimAll(names, func(name string) []string { return []string{exportedName(name)} })
		if !maps.Equal(got, want) {
			t.Errorf("%v: got %v", names, got)
		}
	}
}
