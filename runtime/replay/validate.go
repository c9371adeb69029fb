package replay

import (
	"bytes"
	_ "embed" // for the record schema
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/runtime/scenario"
)

//go:embed record.schema.json
var recordSchemaJSON []byte

var recordSchema = sync.OnceValue(func() *jsonschema.Schema {
	const id = "urn:dfogen:record"
	compiler := jsonschema.NewCompiler()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(recordSchemaJSON))
	if err == nil {
		err = compiler.AddResource(id, document)
	}
	if err != nil {
		panic(err)
	}
	return compiler.MustCompile(id)
})

// validate refuses a record that holds anything which replay would pass over.
func validate(s *scenario.Scenario) error {
	record, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.Source))
	if err != nil {
		return err
	}
	if err := recordSchema().Validate(record); err != nil {
		// The first line only names the schema.
		_, faults, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("not a valid record\n%s", faults)
	}
	if len(s.Expect) != len(s.Call) {
		return fmt.Errorf("call has %d steps, but expect has %d outcomes", len(s.Call), len(s.Expect))
	}
	return nil
}
