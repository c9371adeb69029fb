// Package templates holds the fixed text that dfogen writes.
package templates

import (
	"bytes"
	"embed"
	"text/template"
)

//go:embed *.tmpl
var files embed.FS

// Render executes the template file of that name, such as "go.mod.tmpl", which
// may call the given functions. The templates are part of this program, so one
// that does not parse or does not fit its data is a bug, and Render panics.
func Render(name string, data any, funcs ...template.FuncMap) []byte {
	t := template.New(name)
	for _, more := range funcs {
		t.Funcs(more)
	}
	var out bytes.Buffer
	if err := template.Must(t.ParseFS(files, name)).Execute(&out, data); err != nil {
		panic(err)
	}
	return out.Bytes()
}
