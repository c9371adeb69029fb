package load

// A kind is what a position in an OpenAPI document holds: a JSON type, or one
// of the objects of the grammar, whose names read well in a message.
type kind string

const (
	anyValue  kind = "value"
	anyObject kind = "object"
	text      kind = "string"
	number    kind = "number"
	boolean   kind = "boolean"
	bound     kind = "bound" // a number, or OpenAPI 3.0's boolean
	prose     kind = "prose" // a string that is wording and no fact

	typeNames     kind = "type"
	mappingTarget kind = "mapping target"

	documentKind      kind = "document"
	infoKind          kind = "info"
	serverKind        kind = "server"
	tagKind           kind = "tag"
	componentsKind    kind = "components"
	pathsKind         kind = "paths"
	pathItemKind      kind = "path item"
	operationKind     kind = "operation"
	callbackKind      kind = "callback"
	parameterKind     kind = "parameter"
	headerKind        kind = "header"
	bodyKind          kind = "request body"
	responsesKind     kind = "responses"
	responseKind      kind = "response"
	mediaKind         kind = "media type"
	encodingKind      kind = "encoding"
	securityKind      kind = "security scheme"
	schemaKind        kind = "schema"
	discriminatorKind kind = "discriminator"
)

// A form says how many values a keyword holds.
type form uint8

const (
	one   form = iota
	list       // an array
	set        // an array of strings whose order means nothing
	named      // an object whose keys are names, not keywords
)

type keyword struct {
	form form
	kind kind
}

// anyKey stands in the grammar for every key that is not an x- extension.
const anyKey = "*"

// grammar gives the keywords of each object. It tells a keyword from a property
// of the same name, and a reference from data that looks like one. What it
// does not list (titles, examples, links, extensions) is not a fact, and is
// neither checked nor kept.
var grammar = map[kind]map[string]keyword{
	documentKind: {
		"openapi": {one, text}, "info": {one, infoKind}, "servers": {list, serverKind}, "tags": {list, tagKind},
		"paths": {one, pathsKind}, "webhooks": {named, pathItemKind}, "components": {one, componentsKind},
		"security": {list, anyValue},
	},
	infoKind:   {"version": {one, text}},
	serverKind: {"url": {one, text}},
	tagKind:    {"name": {one, text}, "description": {one, prose}},
	componentsKind: {
		"schemas": {named, schemaKind}, "parameters": {named, parameterKind}, "headers": {named, headerKind},
		"requestBodies": {named, bodyKind}, "responses": {named, responseKind}, "pathItems": {named, pathItemKind},
		"callbacks": {named, callbackKind}, "securitySchemes": {named, securityKind},
	},
	pathsKind: {anyKey: {one, pathItemKind}},
	pathItemKind: {
		"$ref": {one, text}, "parameters": {list, parameterKind}, "servers": {list, serverKind},
		"get": {one, operationKind}, "put": {one, operationKind}, "post": {one, operationKind},
		"delete": {one, operationKind}, "options": {one, operationKind}, "head": {one, operationKind},
		"patch": {one, operationKind}, "trace": {one, operationKind},
	},
	operationKind: {
		"operationId": {one, text}, "tags": {list, text}, "summary": {one, prose}, "description": {one, prose},
		"deprecated": {one, boolean}, "parameters": {list, parameterKind}, "requestBody": {one, bodyKind},
		"responses": {one, responsesKind}, "callbacks": {named, callbackKind}, "security": {list, anyValue},
		"servers": {list, serverKind},
	},
	callbackKind: {"$ref": {one, text}, anyKey: {one, pathItemKind}},
	parameterKind: {
		"$ref": {one, text}, "name": {one, text}, "in": {one, text}, "description": {one, prose},
		"required": {one, boolean}, "deprecated": {one, boolean}, "style": {one, text}, "explode": {one, boolean},
		"allowReserved": {one, boolean}, "allowEmptyValue": {one, boolean},
		"schema": {one, schemaKind}, "content": {named, mediaKind},
	},
	headerKind: {
		"$ref": {one, text}, "required": {one, boolean}, "deprecated": {one, boolean},
		"schema": {one, schemaKind}, "content": {named, mediaKind},
	},
	bodyKind:      {"$ref": {one, text}, "required": {one, boolean}, "content": {named, mediaKind}},
	responsesKind: {anyKey: {one, responseKind}},
	responseKind: {
		"$ref": {one, text}, "description": {one, prose}, "headers": {named, headerKind}, "content": {named, mediaKind},
	},
	mediaKind:    {"schema": {one, schemaKind}, "itemSchema": {one, schemaKind}, "encoding": {named, encodingKind}},
	encodingKind: {"contentType": {one, text}, "style": {one, text}, "explode": {one, boolean}, "headers": {named, headerKind}},
	securityKind: {
		"$ref": {one, text}, "type": {one, text}, "name": {one, text}, "in": {one, text}, "scheme": {one, text},
	},
	discriminatorKind: {"propertyName": {one, text}, "mapping": {named, mappingTarget}},
	schemaKind: {
		"$ref": {one, text}, "$id": {one, text}, "$anchor": {one, text},
		"$dynamicRef": {one, text}, "$dynamicAnchor": {one, text},
		"$defs": {named, schemaKind}, "definitions": {named, schemaKind},

		"type": {one, typeNames}, "format": {one, text}, "enum": {list, anyValue}, "const": {one, anyValue},
		"default": {one, anyValue}, "description": {one, prose}, "nullable": {one, boolean},
		"deprecated": {one, boolean}, "readOnly": {one, boolean}, "writeOnly": {one, boolean},

		"allOf": {list, schemaKind}, "anyOf": {list, schemaKind}, "oneOf": {list, schemaKind},
		"discriminator": {one, discriminatorKind},
		"not":           {one, schemaKind}, "if": {one, schemaKind}, "then": {one, schemaKind}, "else": {one, schemaKind},

		"properties": {named, schemaKind}, "required": {set, text}, "additionalProperties": {one, schemaKind},
		"patternProperties": {named, schemaKind}, "propertyNames": {one, schemaKind},
		"unevaluatedProperties": {one, schemaKind}, "minProperties": {one, number}, "maxProperties": {one, number},
		"dependentSchemas": {named, schemaKind}, "dependentRequired": {one, anyObject},

		"items": {one, schemaKind}, "prefixItems": {list, schemaKind}, "unevaluatedItems": {one, schemaKind},
		"contains": {one, schemaKind}, "minContains": {one, number}, "maxContains": {one, number},
		"minItems": {one, number}, "maxItems": {one, number}, "uniqueItems": {one, boolean},

		"minimum": {one, number}, "maximum": {one, number}, "multipleOf": {one, number},
		"exclusiveMinimum": {one, bound}, "exclusiveMaximum": {one, bound},

		"minLength": {one, number}, "maxLength": {one, number}, "pattern": {one, text},
		"contentEncoding": {one, text}, "contentMediaType": {one, text}, "contentSchema": {one, schemaKind},
	},
}

// mandatory gives the keywords that an object has, unless it is a reference.
var mandatory = map[kind][]string{
	tagKind:           {"name"},
	parameterKind:     {"name", "in"},
	discriminatorKind: {"propertyName"},
}
