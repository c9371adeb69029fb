package load

import (
	"encoding/json"
	"maps"
	"slices"
)

// The files of a contract folder.
const (
	OpenAPIFile      = "served/openapi.json"
	SourceFile       = "served/SOURCE.json"
	StrictFieldsFile = "strict-fields.json"
	ActionsFile      = "actions.json"
	ClientCodesFile  = "client-codes.json"
	ProxyCodesFile   = "proxy-codes.json"
	WarningCodesFile = "warning-codes.json"
	RulesDir         = "rules"
)

// Contract is a validated contract as plain values. Nothing in it depends on
// the order of keys or on the formatting of its files.
type Contract struct {
	Schemas    map[string]*Schema // components/schemas, by name
	Operations []Operation        // by path, then method
	Tags       map[string]string  // each tag's description

	Strict StrictFields
	Rules  []Rule // by name

	// The four tables of codes, each sorted by code.
	Actions      []CodeRow // the API's refusals, with Action and perhaps GapKind
	ClientCodes  []CodeRow // the errors that a client raises itself, with Class and Retryable
	ProxyCodes   []CodeRow // the refusals of the proxy in front of the API, with Status
	WarningCodes []CodeRow // the warnings that a client issues itself, with Class

	// Unknown locates each action and gap kind of actions.json that this dfogen
	// does not know. Such a contract can be compared, but no SDK can be
	// generated from it, because only the specification's prose says what they mean.
	Unknown Faults

	// Written holds each file by its slash path, as compact JSON with sorted
	// keys. Facts holds the same without the prose. Of a rule file both hold only
	// the facts, since its vectors give generated code nothing more.
	Written, Facts map[string]json.RawMessage
}

// Schema is one JSON Schema. The schema true is the zero Schema.
// OpenAPI 3.0's nullable and boolean exclusive bounds are given as 3.1 says them.
// Every json.RawMessage in it is compact, with sorted keys, and nil when absent.
type Schema struct {
	Pointer string // where it stands in the OpenAPI document
	Never   bool   // the schema false

	// Ref names a component schema. A reference to any other part of the
	// document is replaced by its target, which keeps its own Pointer and may
	// be shared, or even contain itself.
	Ref string

	Types  []string // sorted
	Format string
	Enum   []json.RawMessage // in the document's order
	Const  json.RawMessage

	Properties        map[string]*Schema
	Required          []string // sorted
	Additional        *Schema  // additionalProperties
	PatternProperties map[string]*Schema
	PropertyNames     *Schema

	Items       *Schema
	PrefixItems []*Schema

	AllOf, AnyOf, OneOf []*Schema
	Discriminator       *Discriminator

	// Constraints holds minimum, maximum, exclusiveMinimum, exclusiveMaximum,
	// multipleOf, minLength, maxLength, pattern, minItems, maxItems,
	// uniqueItems, minProperties and maxProperties.
	Constraints map[string]json.RawMessage
	// Unsupported lists the keywords present that shape a value and have no
	// field here, such as not, if and $dynamicRef. Sorted.
	Unsupported []string
	// Conditions holds those keywords with their values, so that a change in one shows.
	Conditions string
	// ContentEncoding says how a string holds bytes, such as "base64".
	ContentEncoding string

	Default                         json.RawMessage
	Deprecated, ReadOnly, WriteOnly bool
	Description                     string
}

// Discriminator names the property that tells a union's variants apart.
type Discriminator struct {
	Property string
	// Mapping takes a value of that property to a component's name. The inline
	// schemas that pydantic writes here for nested unions are left out.
	Mapping map[string]string
}

// Operation is one method on one path, with every reference resolved and the
// path's own parameters merged in.
type Operation struct {
	Pointer              string
	ID                   string // may be empty
	Method               string // upper case
	Path                 string
	Tags                 []string
	Summary, Description string
	Deprecated           bool
	Parameters           []Parameter // by location, then name
	Body                 *Body
	Responses            []Response // by status
	Server               string     // the pointer of a server that replaces the document's for this operation, or empty
	ServerURL            string     // that server's URL
}

// RequestSchemas returns the schemas of the parameters and of the body, in no fixed order.
func (op *Operation) RequestSchemas() (all []*Schema) {
	for _, p := range op.Parameters {
		all = append(all, p.Schema)
	}
	if op.Body != nil {
		all = slices.AppendSeq(all, maps.Values(op.Body.Content))
	}
	return all
}

// ResponseSchemas returns the schemas of the responses' bodies, in no fixed order.
func (op *Operation) ResponseSchemas() (all []*Schema) {
	for _, r := range op.Responses {
		all = slices.AppendSeq(all, maps.Values(r.Content))
	}
	return all
}

// Parameter is a path, query, header or cookie parameter.
type Parameter struct {
	Pointer       string
	Name, In      string
	Required      bool
	Deprecated    bool
	Description   string
	Schema        *Schema // never nil
	Style         string  // with the location's default applied
	Explode       bool    // with the style's default applied
	AllowReserved bool
	AllowEmpty    bool   // allowEmptyValue
	MediaType     string // set when the parameter has content in place of a schema
}

// Body is a request body.
type Body struct {
	Required  bool
	Content   map[string]*Schema // by media type; no nil value
	Encodings []Encoding
}

// Encoding locates a rule of its own for writing one property of a form.
type Encoding struct {
	MediaType, Pointer string
	Rule               string // its facts, as compact JSON with sorted keys
}

// Response is one status of an operation.
type Response struct {
	Status      string // "200", "2XX" or "default"
	Description string
	Content     map[string]*Schema // by media type; no nil value
	Headers     []string           // sorted
}

// StrictFields is strict-fields.json, in the file's order. The loader does not
// check that its pointers lead anywhere: the model does, so that diff can report them.
type StrictFields struct {
	Required []StrictEntry `json:"required"`
	Enums    []StrictEntry `json:"enums"`
}

// StrictEntry names one property of one component schema.
type StrictEntry struct {
	Pointer string   `json:"pointer"`
	Values  []string `json:"values"`
}

// ByStatus is the class of a code whose real class depends on the HTTP status.
const ByStatus = "by_status"

// CodeRow is one row of a table of codes. A field that its table does not have is zero.
type CodeRow struct {
	Code, Condition string
	Action, GapKind string // the caller's next step, and why a part of an answer cannot be fetched
	Class           string // or ByStatus
	Retryable       *bool  // nil when the HTTP status decides
	Status          int
}
