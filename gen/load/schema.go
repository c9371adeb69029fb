package load

import (
	"encoding/json"
	"slices"
	"strconv"
)

// schema builds the schema at a pointer, once. Where there is none it gives the schema true.
//
// Schemas are read from the JSON and not from libopenapi's model, which rounds
// bounds to float64 and refuses the mappings that pydantic writes for nested unions.
func (d *document) schema(at string) *Schema {
	p := d.places[at]
	if p == nil {
		return &Schema{Pointer: at}
	}
	if p.schema != nil {
		return p.schema
	}
	name, isComponent := p.target.componentName()
	if p.target != nil && !isComponent && len(p.facts) == 1 {
		p.schema = d.schema(p.target.pointer)
		return p.schema
	}
	s := &Schema{Pointer: at, Never: p.never, Ref: name, Description: member[string](p.written, "description")}
	p.schema = s
	for keyword, value := range p.facts {
		d.setKeyword(s, keyword, value)
	}
	slices.Sort(s.Unsupported)
	if p.target != nil && !isComponent {
		s.AllOf = append(s.AllOf, d.schema(p.target.pointer))
	}
	return s
}

func (d *document) setKeyword(s *Schema, keyword string, value any) {
	at := s.Pointer + "/" + keyword
	switch keyword {
	case "type":
		s.Types = stringsOf(value)
	case "format":
		s.Format = value.(string)
	case "enum":
		s.Enum = []json.RawMessage{}
		for _, item := range value.([]any) {
			s.Enum = append(s.Enum, compact(item))
		}
	case "const":
		s.Const = compact(value)
	case "default":
		s.Default = compact(value)
	case "deprecated":
		s.Deprecated = value.(bool)
	case "readOnly":
		s.ReadOnly = value.(bool)
	case "writeOnly":
		s.WriteOnly = value.(bool)
	case "properties":
		s.Properties = d.schemas(value.(object), at)
	case "required":
		s.Required = stringsOf(value)
	case "additionalProperties":
		s.Additional = d.schema(at)
	case "patternProperties":
		s.PatternProperties = d.schemas(value.(object), at)
	case "propertyNames":
		s.PropertyNames = d.schema(at)
	case "items":
		s.Items = d.schema(at)
	case "prefixItems":
		s.PrefixItems = d.schemaList(value.([]any), at)
	case "allOf":
		s.AllOf = d.schemaList(value.([]any), at)
	case "anyOf":
		s.AnyOf = d.schemaList(value.([]any), at)
	case "oneOf":
		s.OneOf = d.schemaList(value.([]any), at)
	case "discriminator":
		s.Discriminator = &Discriminator{Property: member[string](value.(object), "propertyName"), Mapping: d.places[at].mapping}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"pattern", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties":
		if s.Constraints == nil {
			s.Constraints = map[string]json.RawMessage{}
		}
		s.Constraints[keyword] = compact(value)
	case "$dynamicRef", "not", "if", "then", "else", "contains", "minContains", "maxContains",
		"dependentSchemas", "dependentRequired", "unevaluatedItems", "unevaluatedProperties":
		s.Unsupported = append(s.Unsupported, keyword)
	}
}

func (d *document) schemas(byName object, at string) map[string]*Schema {
	schemas := make(map[string]*Schema, len(byName))
	for name := range byName {
		schemas[name] = d.schema(at + "/" + escape(name))
	}
	return schemas
}

func (d *document) schemaList(items []any, at string) []*Schema {
	var schemas []*Schema
	for i := range items {
		schemas = append(schemas, d.schema(at+"/"+strconv.Itoa(i)))
	}
	return schemas
}
