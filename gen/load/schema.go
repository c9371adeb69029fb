package load

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pb33f/libopenapi/datamodel/low"
	"github.com/pb33f/libopenapi/datamodel/low/base"
	"github.com/pb33f/libopenapi/orderedmap"
)

// prepareSchemas gives each schema its [Schema], and takes from the tree what libopenapi would misread.
func (d *document) prepareSchemas() {
	d.keepEncodings()
	for _, p := range d.parts {
		if p.kind == discriminatorKind {
			p.mapping = take(p.facts, "mapping") // it refuses pydantic's nested unions there
		}
		if p.kind != schemaKind {
			continue
		}
		p.schema = &Schema{Pointer: p.pointer, Description: textOf(p.description), Never: p.facts.Value == "false"}
		p.schema.readExactly(p.facts) // the schemas in p come later, so they are still whole
		p.bare = len(p.facts.Content) == 2
		if p.facts.Tag == booleanTag {
			*p.facts = *objectNode() // it refuses true and false under most keywords
		}
		take(p.facts, "$ref")     // it drops the keywords beside one
		take(p.facts, "required") // its index scans the properties for each name
	}
}

// keepEncodings gives each encoding its rule. One that stands in a header of
// another is a part of that one's rule, and needs none of its own.
func (d *document) keepEncodings() {
	var outer *part
	for _, p := range d.parts {
		if p.kind == encodingKind && (outer == nil || !strings.HasPrefix(p.pointer, outer.pointer+"/")) {
			outer, p.rule = p, string(raw(p.facts))
			p.size += len(p.rule)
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
		read.Constraints, read.Unsupported, read.Conditions = s.Constraints, s.Unsupported, s.Conditions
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

// convert returns the keywords of a schema that libopenapi has built.
func (d *document) convert(from *base.Schema) Schema {
	s := Schema{
		Types:             readEach(from.Type.Value.B, textOf),
		Format:            from.Format.Value,
		Const:             raw(from.Const.Value),
		Default:           raw(from.Default.Value),
		ContentEncoding:   from.ContentEncoding.Value,
		Properties:        d.byName(from.Properties.Value),
		PatternProperties: d.byName(from.PatternProperties.Value),
		Additional:        d.schemaAt(from.AdditionalProperties.ValueNode),
		PropertyNames:     d.schemaAt(from.PropertyNames.ValueNode),
		Items:             d.schemaAt(from.Items.ValueNode),
		PrefixItems:       readEach(from.PrefixItems.Value, d.schemaAt),
		AllOf:             readEach(from.AllOf.Value, d.schemaAt),
		AnyOf:             readEach(from.AnyOf.Value, d.schemaAt),
		OneOf:             readEach(from.OneOf.Value, d.schemaAt),
	}
	s.Deprecated, s.ReadOnly, s.WriteOnly = from.Deprecated.Value, from.ReadOnly.Value, from.WriteOnly.Value
	if name := from.Type.Value.A; name != "" {
		s.Types = []string{name}
	}
	if !from.Enum.IsEmpty() { // an enum without values is not nil
		s.Enum = append([]json.RawMessage{}, readEach(from.Enum.Value, raw)...)
	}
	if by := from.Discriminator.Value; by != nil {
		s.Discriminator = &Discriminator{Property: by.PropertyName.Value, Mapping: d.partOf[by.RootNode].components}
	}
	return s
}

// readEach reads the node of each item in one of libopenapi's lists.
func readEach[T, U any](list []low.ValueReference[T], read func(*node) U) (all []U) {
	for _, item := range list {
		all = append(all, read(item.ValueNode))
	}
	return all
}

func (d *document) byName(proxies *orderedmap.Map[low.KeyReference[string], low.ValueReference[*base.SchemaProxy]]) map[string]*Schema {
	if proxies == nil {
		return nil
	}
	schemas := make(map[string]*Schema, proxies.Len())
	for name, proxy := range proxies.FromOldest() {
		schemas[name.Value] = d.schemaAt(proxy.ValueNode)
	}
	return schemas
}

// schemaAt returns the schema of a node, and nil for nil.
func (d *document) schemaAt(facts *node) *Schema {
	if facts == nil {
		return nil
	}
	return d.partOf[facts].schema
}

// readExactly reads the keywords that libopenapi does not get or would change. It rounds
// numbers, and a condition is kept as text, with the schemas in it as they were written.
func (s *Schema) readExactly(schema *node) {
	for keyword, value := range members(schema) {
		switch keyword {
		case "required":
			for _, name := range items(value) {
				s.Required = append(s.Required, name.Value)
			}
		case "$dynamicRef", "not", "if", "then", "else", "contains", "minContains", "maxContains",
			"dependentSchemas", "dependentRequired", "unevaluatedItems", "unevaluatedProperties":
			s.Unsupported = append(s.Unsupported, keyword)
			s.Conditions += keyword + ":" + string(raw(value)) + " "
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
			"pattern", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties":
			if s.Constraints == nil {
				s.Constraints = map[string]json.RawMessage{}
			}
			s.Constraints[keyword] = raw(value)
		}
	}
	// In OpenAPI 3.0 an exclusive bound is a flag beside the number.
	for _, pair := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if flag := get(schema, pair[0]); has(flag, booleanTag) {
			delete(s.Constraints, pair[0])
			if limit, ok := s.Constraints[pair[1]]; ok && isTrue(flag) {
				s.Constraints[pair[0]] = limit
				delete(s.Constraints, pair[1])
			}
		}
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
