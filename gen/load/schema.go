package load

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pb33f/libopenapi/datamodel/low"
	"github.com/pb33f/libopenapi/datamodel/low/base"
	"github.com/pb33f/libopenapi/orderedmap"
)

// prepareSchemas gives each schema its [Schema], and takes from the tree what libopenapi would misread.
func (d *document) prepareSchemas() {
	for _, p := range d.parts {
		if p.kind == discriminatorKind {
			p.mapping = take(p.facts, "mapping") // it refuses pydantic's nested unions there
		}
		if p.kind != schemaKind {
			continue
		}
		p.schema = &Schema{Pointer: p.pointer, Description: textOf(p.description), Never: p.facts.Value == "false"}
		p.schema.readConditions(p.facts) // the schemas in p come later, so they are still whole
		p.bare = len(p.facts.Content) == 2
		if p.facts.Tag == booleanTag {
			*p.facts = *objectNode() // it refuses true and false under most keywords
		}
		take(p.facts, "$ref")                                   // it drops the keywords beside one
		for _, name := range items(take(p.facts, "required")) { // its index scans the properties for each name
			p.schema.Required = append(p.schema.Required, name.Value)
		}
	}
}

// readSchemas has libopenapi build every schema, and fills each [Schema] from that.
func (d *document) readSchemas() {
	for _, p := range d.parts {
		p.inline()
	}
	built := new(base.Schema)     // it is large, so one serves all
	leaves := map[string]Schema{} // by their facts: a document has few distinct ones, and each many times
	var key []byte
	for _, p := range d.parts {
		if p.kind != schemaKind || p.schema.Pointer != p.pointer {
			continue
		}
		s := p.schema
		if key = key[:0]; !p.holdsParts {
			key = encode(key, p.facts)
		}
		read, ok := leaves[string(key)]
		if !ok {
			*built = base.Schema{}
			if err := built.Build(context.Background(), p.facts, d.index); err != nil {
				d.faultf(p.pointer, "%v", err)
				continue
			}
			if read = d.convert(built); !p.holdsParts {
				leaves[string(key)] = read
			}
		}
		read.Pointer, read.Description, read.Never, read.Required = s.Pointer, s.Description, s.Never, s.Required
		read.Unsupported, read.Conditions = s.Unsupported, s.Conditions
		*s = read
		var isComponent bool
		if s.Ref, isComponent = p.target.componentName(); p.target != nil && !isComponent {
			s.AllOf = append(s.AllOf, p.target.schema)
		}
		if isTrue(get(p.facts, "nullable")) {
			s.admitNull()
		}
	}
}

// inline replaces a schema that only refers to something other than a component by its target.
func (p *part) inline() {
	if _, isComponent := p.target.componentName(); p.bare && p.target != nil && !isComponent {
		p.bare = false
		p.target.inline()
		p.schema = p.target.schema
	}
}

type proxy = low.ValueReference[*base.SchemaProxy]

// convert returns the keywords of a schema that libopenapi has built.
func (d *document) convert(from *base.Schema) (s Schema) {
	one := func(p *base.SchemaProxy) *Schema {
		if p == nil {
			return nil
		}
		return d.partOf[p.GetValueNode()].schema
	}
	list := func(proxies []proxy) (schemas []*Schema) {
		for _, p := range proxies {
			schemas = append(schemas, one(p.Value))
		}
		return schemas
	}
	byName := func(proxies *orderedmap.Map[low.KeyReference[string], proxy]) map[string]*Schema {
		if proxies == nil {
			return nil
		}
		schemas := make(map[string]*Schema, proxies.Len())
		for name, p := range proxies.FromOldest() {
			schemas[name.Value] = one(p.Value)
		}
		return schemas
	}

	if name := from.Type.Value.A; name != "" {
		s.Types = []string{name}
	} else {
		s.Types = texts(from.Type.Value.B)
	}
	s.Format, s.Const, s.Default = from.Format.Value, raw(from.Const.Value), raw(from.Default.Value)
	s.ContentEncoding = from.ContentEncoding.Value
	s.Deprecated, s.ReadOnly, s.WriteOnly = from.Deprecated.Value, from.ReadOnly.Value, from.WriteOnly.Value
	if !from.Enum.IsEmpty() {
		s.Enum = make([]json.RawMessage, len(from.Enum.Value))
		for i, value := range from.Enum.Value {
			s.Enum[i] = raw(value.Value)
		}
	}
	s.Properties, s.PatternProperties = byName(from.Properties.Value), byName(from.PatternProperties.Value)
	s.PropertyNames, s.PrefixItems = one(from.PropertyNames.Value), list(from.PrefixItems.Value)
	s.AllOf, s.AnyOf, s.OneOf = list(from.AllOf.Value), list(from.AnyOf.Value), list(from.OneOf.Value)
	if additional := from.AdditionalProperties.Value; additional != nil {
		s.Additional = one(additional.A)
	}
	if items := from.Items.Value; items != nil {
		s.Items = one(items.A)
	}
	if by := from.Discriminator.Value; by != nil {
		s.Discriminator = &Discriminator{Property: by.PropertyName.Value, Mapping: d.partOf[by.RootNode].components}
	}
	s.readConstraints(from.RootNode)
	return s
}

// readConditions reads the keywords that have no field of their own. It needs the schemas in them as they were written.
func (s *Schema) readConditions(schema *node) {
	for keyword, value := range members(schema) {
		switch keyword {
		case "$dynamicRef", "not", "if", "then", "else", "contains", "minContains", "maxContains",
			"dependentSchemas", "dependentRequired", "unevaluatedItems", "unevaluatedProperties":
			s.Unsupported = append(s.Unsupported, keyword)
			s.Conditions += keyword + ":" + string(raw(value)) + " "
		}
	}
}

// exclusiveFlags gives the keyword beside each bound that, in OpenAPI 3.0, is true if the bound is exclusive.
var exclusiveFlags = map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}

// readConstraints reads from a schema's node, because libopenapi's fields round numbers.
func (s *Schema) readConstraints(schema *node) {
	for keyword, value := range members(schema) {
		switch keyword {
		case "exclusiveMinimum", "exclusiveMaximum":
			if value.Tag == booleanTag {
				continue
			}
		case "minimum", "maximum":
			if isTrue(get(schema, exclusiveFlags[keyword])) {
				keyword = exclusiveFlags[keyword]
			}
		case "multipleOf", "minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties":
		default:
			continue
		}
		if s.Constraints == nil {
			s.Constraints = map[string]json.RawMessage{}
		}
		s.Constraints[keyword] = raw(value)
	}
}

// admitNull rewrites a schema that has OpenAPI 3.0's nullable: true as 3.1 would say it.
func (s *Schema) admitNull() {
	combines := s.Ref != "" || len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0
	switch null := json.RawMessage("null"); {
	case len(s.Types) > 0 && !combines && s.Const == nil:
		s.Types = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(s.Types), "null"))))
		if s.Enum != nil && !slices.ContainsFunc(s.Enum, func(v json.RawMessage) bool { return slices.Equal(v, null) }) {
			s.Enum = append(slices.Clip(s.Enum), null)
		}
	case combines || s.Const != nil || s.Enum != nil || s.Properties != nil || s.Additional != nil || s.Items != nil ||
		s.PatternProperties != nil || s.PrefixItems != nil:
		value := *s
		*s = Schema{
			Pointer: s.Pointer, AnyOf: []*Schema{&value, {Pointer: s.Pointer + "/nullable", Types: []string{"null"}}},
			Default: s.Default, Deprecated: s.Deprecated, ReadOnly: s.ReadOnly, WriteOnly: s.WriteOnly, Description: s.Description,
		}
		value.Default, value.Deprecated, value.ReadOnly, value.WriteOnly = nil, false, false, false
	}
}

func texts(references []low.ValueReference[string]) (all []string) {
	for _, r := range references {
		all = append(all, r.Value)
	}
	return all
}
