package load_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dfogen/dfogen/gen/load"
)

type (
	schema = load.Schema
	byName = map[string]*load.Schema
	raw    = json.RawMessage
)

var stringSchema = &schema{Types: []string{"string"}}

// sound holds component schemas, and what the one named A loads as.
var sound = map[string]struct {
	members string
	want    *schema
}{
	"true":  {`"A":true`, &schema{}},
	"false": {`"A":false`, &schema{Never: true}},
	"object": {
		`"A":{"type":["object","null"],"required":["b","a","b"],"properties":{"a":true,"b":false},"additionalProperties":false,
		"patternProperties":{"^a/":{"type":"string"}},"propertyNames":{"format":"uuid"},"description":"Words.","deprecated":true,"readOnly":true}`,
		&schema{
			Types: []string{"null", "object"}, Required: []string{"a", "b"}, Properties: byName{"a": {}, "b": {Never: true}},
			Additional: &schema{Never: true}, PatternProperties: byName{"^a/": stringSchema}, PropertyNames: &schema{Format: "uuid"},
			Description: "Words.", Deprecated: true, ReadOnly: true,
		},
	},
	"tuple": {`"A":{"prefixItems":[{"type":"string"},true],"items":false}`, &schema{PrefixItems: []*schema{stringSchema, {}}, Items: &schema{Never: true}}},
	"members named as keywords": {
		`"A":{"properties":{"$ref":{"type":"string"},"description":true,"x-a":true,"<<":true,"":true}}`,
		&schema{Properties: byName{"$ref": stringSchema, "description": {}, "x-a": {}, "<<": {}, "": {}}},
	},
	"exact values": {
		`"A":{"enum":[123456789012345678901234567890,1.0,1e400,-0,"no","~","0x1","\ud83d\ude00\/\u0000<",null],"const":null,"default":{"b":1,"$ref":"http://a"}}`,
		&schema{
			Enum: []raw{
				raw("123456789012345678901234567890"), raw("1.0"), raw("1e400"), raw("-0"), raw(`"no"`), raw(`"~"`), raw(`"0x1"`),
				raw(`"😀/\u0000<"`), raw("null"),
			},
			Const: raw("null"), Default: raw(`{"$ref":"http://a","b":1}`),
		},
	},
	"constraints": {
		`"A":{"minimum":10.0,"maximum":9223372036854775807,"multipleOf":0.50,"exclusiveMinimum":1.0e10,"exclusiveMaximum":1e400,"pattern":"(?<=a)","uniqueItems":true,"ge":1}`,
		&schema{Constraints: map[string]raw{
			"minimum": raw("10"), "maximum": raw("9223372036854775807"), "multipleOf": raw("0.5"), "exclusiveMinimum": raw("10000000000"), "exclusiveMaximum": raw("1e400"),
			"pattern": raw(`"(?<=a)"`), "uniqueItems": raw("true"),
		}},
	},
	"boolean bounds": {
		`"A":{"minimum":0,"exclusiveMinimum":true,"maximum":9,"exclusiveMaximum":false}`,
		&schema{Constraints: map[string]raw{"exclusiveMinimum": raw("0"), "maximum": raw("9")}},
	},
	"nullable type":     {`"A":{"type":"string","nullable":true}`, &schema{Types: []string{"null", "string"}}},
	"not nullable":      {`"A":{"type":"string","nullable":false}`, stringSchema},
	"nullable anything": {`"A":{"nullable":true}`, &schema{}},
	"nullable enum":     {`"A":{"type":"string","enum":["a"],"nullable":true}`, &schema{Types: []string{"null", "string"}, Enum: []raw{raw(`"a"`), raw("null")}}},
	"nullable reference": {
		`"A":{"$ref":"#/components/schemas/B","nullable":true,"writeOnly":true},"B":{}`,
		&schema{AnyOf: []*schema{{Ref: "B"}, {Types: []string{"null"}}}, WriteOnly: true},
	},
	"booleans under any keyword": {
		`"A":{"propertyNames":true,"contains":false,"dependentRequired":{"a":["b"]}}`,
		&schema{PropertyNames: &schema{}, Unsupported: []string{"contains", "dependentRequired"}, Conditions: `contains:false dependentRequired:{"a":["b"]} `},
	},
	"keywords in another case": {`"A":{"Format":"uuid","ENUM":[1]}`, &schema{}},
	"alias of an alias":        {`"A":{"items":{"$ref":"#/components/schemas/B"}},"B":{"$ref":"#/components/schemas/C"},"C":{}`, &schema{Items: &schema{Ref: "B"}}},
	"unsupported":              {`"A":{"not":{},"if":true,"$dynamicRef":"#a"}`, &schema{Unsupported: []string{"$dynamicRef", "if", "not"}, Conditions: `$dynamicRef:"#a" if:true not:{} `}},
	"references as data":       {`"A":{"examples":[{"$ref":"#/no"}],"x-a":{"$ref":"http://a"}}`, &schema{}},
	"holds itself":             {`"A":{"items":{"$ref":"#/components/schemas/A"}}`, &schema{Items: &schema{Ref: "A"}}},
	"$ref with siblings":       {`"A":{"$ref":"#/components/schemas/B","default":1,"description":"Words."},"B":{}`, &schema{Ref: "B", Default: raw("1"), Description: "Words."}},
	"escaped $ref":             {`"A":{"$ref":"#/components/schemas/a~1b~01%5B%C3%A9%5D"},"a/b~1[é]":{}`, &schema{Ref: "a/b~1[é]"}},
	"unescaped $ref":           {`"A":{"$ref":"#/components/schemas/100% [é]"},"100% [é]":{}`, &schema{Ref: "100% [é]"}},
	"$ref by file name":        {`"A":{"$ref":"openapi.json#/components/schemas/B"},"B":{}`, &schema{Ref: "B"}},
	"$ref to a $id":            {`"A":{"$ref":"https://example.invalid/b"},"B":{"$id":"https://example.invalid/b"}`, &schema{Ref: "B"}},
	"$ref to an anchor":        {`"A":{"$ref":"#b"},"B":{"$anchor":"b"}`, &schema{Ref: "B"}},
	"$ref under a $id":         {`"A":{"$id":"https://example.invalid/a","items":{"$ref":"#/components/schemas/A"}}`, &schema{Items: &schema{Ref: "A"}}},
	"$defs under a $id":        {`"A":{"$id":"urn:a","$defs":{"s":{"type":"string"}},"items":{"$ref":"#/$defs/s"}}`, &schema{Items: stringSchema}},
	"$defs":                    {`"A":{"$ref":"#/components/schemas/B/$defs/s","title":"T"},"B":{"$defs":{"s":{"type":"string"}}}`, stringSchema},
	"$defs as if at the root":  {`"A":{"$defs":{"s":{"type":"string"}},"items":{"$ref":"#/$defs/s"}}`, &schema{Items: stringSchema}},
	"$defs with siblings": {
		`"A":{"$ref":"#/components/schemas/A/$defs/s","allOf":[true],"$defs":{"s":{"type":"string"}}}`,
		&schema{AllOf: []*schema{{}, stringSchema}},
	},
	"nested union": {
		`"A":{"oneOf":[{"$ref":"#/components/schemas/B"}],"anyOf":[true],"discriminator":{"propertyName":"k","mapping":{
		"b":"#/components/schemas/B","bare":"B","nested":{"oneOf":[{"$ref":"#/components/schemas/B"}]}}}},"B":{}`,
		&schema{
			OneOf: []*schema{{Ref: "B"}}, AnyOf: []*schema{{}},
			Discriminator: &load.Discriminator{Property: "k", Mapping: map[string]string{"b": "B", "bare": "B"}},
		},
	},
}

func TestSchemas(t *testing.T) {
	for name, test := range sound {
		t.Run(name, func(t *testing.T) {
			got := mustLoad(t, schemas(test.members).folder()).Schemas["A"]
			if diff := cmp.Diff(test.want, got, cmpopts.IgnoreFields(schema{}, "Pointer")); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
		})
	}
}

func TestInlineSchemaThatHoldsItself(t *testing.T) {
	const at = "/components/schemas/A/properties/a~1b"
	c := mustLoad(t, schemas(`"A":{"properties":{"a/b":{"items":{"$ref":"#`+at+`"}}}}`).folder())
	if s := c.Schemas["A"].Properties["a/b"]; s.Items != s || s.Pointer != at {
		t.Errorf("schema at %s has the items of %s, want both at %s", s.Pointer, s.Items.Pointer, at)
	}
}
