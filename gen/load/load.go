// Package load reads a contract folder, validates it, and returns it as plain
// values. It reads nothing but the folder's own files.
package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// Limits on a contract. Past one, Load refuses it.
const (
	MaxBytes           = 32 << 20 // all files together
	MaxSchemaDepth     = 64       // schemas written one inside another
	MaxJSONDepth       = 256      // arrays and objects, one inside another
	MaxPointerBytes    = 4096     // the JSON pointer of any value, and any $id
	MaxInnerReferences = 10_000   // distinct references to anything but a component
)

// Load reads the contract at the root of fsys. The error is a [Faults] that holds every fault found.
func Load(fsys fs.FS) (*Contract, error) { return new(Loader).Load(fsys) }

// Loader loads many revisions of a contract, and reads an OpenAPI document that
// the last few have in common only once. Their contracts then share its schemas
// and operations. The zero Loader is ready, and safe for concurrent use.
type Loader struct {
	mu     sync.Mutex
	recent []recentDocument // the most recently used is last
}

const recentDocuments = 4

type recentDocument struct {
	data []byte
	read func() (Contract, Faults)
}

// start begins to read an OpenAPI document, unless it is a recent one, and returns a function that waits for the result.
func (l *Loader) start(data []byte) func() (Contract, Faults) {
	l.mu.Lock()
	defer l.mu.Unlock()
	doc := recentDocument{data, sync.OnceValues(func() (Contract, Faults) { return readDocument(data) })}
	if i := slices.IndexFunc(l.recent, func(r recentDocument) bool { return bytes.Equal(r.data, data) }); i >= 0 {
		doc = l.recent[i]
		l.recent = slices.Delete(l.recent, i, i+1)
	} else if len(l.recent) == recentDocuments {
		l.recent = slices.Delete(l.recent, 0, 1)
	}
	l.recent = append(l.recent, doc)
	go doc.read() //nolint:errcheck // the caller gets the same result
	return doc.read
}

// Load is [Load] with the loader's memory.
func (l *Loader) Load(fsys fs.FS) (*Contract, error) {
	files, faults := readFiles(fsys)
	c := &Contract{Written: map[string]json.RawMessage{}, Facts: map[string]json.RawMessage{}}
	tables := map[string]object{}
	var document func() (Contract, Faults)
	for _, f := range files {
		if f.name == OpenAPIFile {
			document = l.start(f.data)
			continue
		}
		written, found := parse(f.name, f.data)
		if faults = append(faults, found...); written != nil {
			c.Written[f.name] = raw(written)
			tables[f.name], found = c.readTable(f.name, c.Written[f.name])
			c.Facts[f.name], faults = compact(tables[f.name]), append(faults, found...)
		}
	}
	faults = append(faults, sharedCodes(tables)...)
	if document != nil {
		doc, found := document()
		c.Schemas, c.Operations, c.Tags, faults = doc.Schemas, doc.Operations, doc.Tags, append(faults, found...)
		maps.Copy(c.Written, doc.Written)
		maps.Copy(c.Facts, doc.Facts)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	slices.SortFunc(c.Rules, func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
	return c, nil
}

type file struct {
	name string
	data []byte
}

// readFiles reads the files of a contract, the document first.
func readFiles(fsys fs.FS) (files []file, faults Faults) {
	names := []string{OpenAPIFile, SourceFile, StrictFieldsFile, ActionsFile, ClientCodesFile, ProxyCodesFile, WarningCodesFile}
	rules, err := RuleFiles(fsys)
	if err != nil {
		faults.Addf(RulesDir, "", "cannot be read: %v", cause(err))
	}
	room := int64(MaxBytes)
	for _, name := range append(names, rules...) {
		var data []byte
		info, err := fs.Stat(fsys, name)
		switch {
		case err != nil:
		case !info.Mode().IsRegular():
			err = errors.New("not a regular file")
		case info.Size() > room:
			faults.Addf(name, "", "takes the contract past the limit of %d MiB", MaxBytes>>20)
			return nil, faults
		default:
			data, err = fs.ReadFile(fsys, name)
		}
		switch {
		case err == nil:
			room -= int64(len(data))
			files = append(files, file{name, data})
		case !errors.Is(err, fs.ErrNotExist):
			faults.Addf(name, "", "cannot be read: %v", cause(err))
		case name != SourceFile:
			faults.Addf(name, "", "file is missing")
		}
	}
	return files, faults
}

// RuleFiles lists the rule files of a contract folder by slash path. Hidden
// files, such as those that editors and macOS leave, are not rules.
func RuleFiles(fsys fs.FS) ([]string, error) {
	entries, err := fs.ReadDir(fsys, RulesDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); path.Ext(name) == ".json" && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, ".schema.json") {
			names = append(names, RulesDir+"/"+name)
		}
	}
	return names, err
}

// cause drops the path from a file error, since the fault names the file.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
