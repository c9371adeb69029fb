package load

import (
	"log/slog"
	"strconv"

	"github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi"
	"github.com/pb33f/libopenapi/datamodel"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"
	"github.com/pb33f/libopenapi/orderedmap"
)

// pointerExtension carries an object's place in the file through libopenapi.
const pointerExtension = "x-pointer"

func pointerOf(extensions *orderedmap.Map[string, *yaml.Node]) string {
	return extensions.GetOrZero(pointerExtension).Value
}

// model has libopenapi read the document's outline.
func (d *document) model() (*v3.Document, error) {
	parsed, err := libopenapi.NewDocumentWithConfiguration(compact(d.outline("")), &datamodel.DocumentConfiguration{
		SkipCircularReferenceCheck: true,
		SkipJSONConversion:         true,
		SkipMetadataCollection:     true,
		Logger:                     slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	built, err := parsed.BuildV3Model()
	if err != nil {
		return nil, err
	}
	return &built.Model, nil
}

// outlined holds the kinds that describe operations.
var outlined = map[kind]bool{
	tagKind: true, pathsKind: true, pathItemKind: true, operationKind: true, parameterKind: true,
	bodyKind: true, responsesKind: true, responseKind: true, headerKind: true, mediaKind: true,
}

// outline returns the object at a pointer without its schemas, which are most
// of a document and of the time that libopenapi takes to index one. References
// are replaced by their targets, so that libopenapi has nothing to fetch.
func (d *document) outline(at string) object {
	out := object{}
	for p := d.places[at]; p != nil; p = p.target {
		out[pointerExtension] = p.pointer
		for name, value := range p.written {
			word, ok := keywordOf(p.kind, name)
			if _, overridden := out[name]; !ok || overridden || name == "$ref" {
				continue
			}
			// Beside a $ref only wording counts, except in a path item.
			if p.target != nil && word.kind != prose && p.kind != pathItemKind {
				continue
			}
			switch {
			case outlined[word.kind]:
				out[name] = d.outlineKeyword(word.form, value, p.pointer+"/"+escape(name))
			case word.kind == text, word.kind == prose, word.kind == boolean:
				out[name] = value
			}
		}
	}
	return out
}

func (d *document) outlineKeyword(f form, value any, at string) any {
	switch f {
	case named:
		members := object{}
		for name := range value.(object) {
			members[name] = d.outline(at + "/" + escape(name))
		}
		return members
	case list:
		items := []any{}
		for i := range value.([]any) {
			items = append(items, d.outline(at+"/"+strconv.Itoa(i)))
		}
		return items
	default:
		return d.outline(at)
	}
}
