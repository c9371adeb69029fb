package docs

import (
	"encoding/json"
	"fmt"

	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

func Example_getters() {
	var manifest wire.Manifest
	check(json.Unmarshal([]byte(`{"definition": {"schema_version": 1}}`), &manifest))
	fmt.Println(manifest.GetDefinition().GetSchemaVersion())
	fmt.Printf("%q\n", manifest.GetCitation().GetText())
	// Output:
	// 1
	// ""
}

func Example_sharedGetters() {
	var nodes []wire.GraphGetNodeResponse
	check(codec.Unmarshal([]byte(`[{"kind": "country", "label": "Benin"}, {"kind": "planet", "label": "Mars"}]`), &nodes))
	for _, node := range nodes {
		fmt.Println(node.GetKind(), node.GetLabel())
	}
	// Output:
	// country Benin
	// planet Mars
}
