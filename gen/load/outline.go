package load

import (
	"bytes"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"

	"github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi"
	"github.com/pb33f/libopenapi/datamodel"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"
	"github.com/pb33f/libopenapi/orderedmap"
)

// pointerExtension carries an object's place in the file through libopenapi.
const pointerExtension = "x-pointer"

// namePrefix goes before the name of a header or a media type, which
// libopenapi would otherwise take for an extension, a $ref or a YAML merge.
const namePrefix = "_"

// notYAML matches what JSON may hold unescaped and libopenapi's YAML parser may not.
var notYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

func pointerOf(extensions *orderedmap.Map[string, *yaml.Node]) string {
	return extensions.GetOrZero(pointerExtension).Value
}

// model has libopenapi read the document's outline.
func (d *document) model() (*v3.Document, error) {
	outline := d.outline("")
	if d.outlineBytes > MaxBytes {
		return nil, fmt.Errorf("with their references written out, the operations are past the limit of %d MiB", MaxBytes>>20)
	}
	data := notYAML.ReplaceAllFunc(compact(outline), func(char []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(char)[0])
	})
	parsed, err := libopenapi.NewDocumentWithConfiguration(data, &datamodel.DocumentConfiguration{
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
	for p := d.places[at]; p != nil && d.outlineBytes <= MaxBytes; p = p.target {
		d.outlineBytes += len(p.pointer) + len(p.written)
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
				d.outlineBytes += len(compact(value))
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
			members[namePrefix+name] = d.outline(at + "/" + escape(name))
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
