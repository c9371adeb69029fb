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

// Loader loads many revisions of a contract, and reads a file that the last few
// have in common only once. Their contracts then share what that file gives. The
// zero Loader is ready, and safe for concurrent use.
type Loader struct {
	mu     sync.Mutex
	recent map[string][]*excerpt // by file name; the most recently used is last
}

const recentVersions = 4

// excerpt is what one file gives to a contract.
type excerpt struct {
	file
	once   sync.Once
	gives  Contract
	table  object // the facts of a file other than the document
	faults Faults
}

func (l *Loader) excerptOf(f file) *excerpt {
	l.mu.Lock()
	defer l.mu.Unlock()
	e, recent := &excerpt{file: f}, l.recent[f.name]
	if i := slices.IndexFunc(recent, func(r *excerpt) bool { return bytes.Equal(r.data, f.data) }); i >= 0 {
		e = recent[i]
		recent = slices.Delete(recent, i, i+1)
	} else if len(recent) == recentVersions {
		recent = slices.Delete(recent, 0, 1)
	}
	if l.recent == nil {
		l.recent = map[string][]*excerpt{}
	}
	l.recent[f.name] = append(recent, e)
	return e
}

func (e *excerpt) read() {
	if e.name == OpenAPIFile {
		e.gives, e.faults = readDocument(e.data)
		return
	}
	written, faults := parse(e.name, e.data)
	if written != nil {
		e.gives.Written = map[string]json.RawMessage{e.name: raw(written)}
		e.table, e.faults = e.gives.readTable(e.name, e.gives.Written[e.name])
		e.gives.Facts = map[string]json.RawMessage{e.name: compact(e.table)}
	}
	e.faults = append(faults, e.faults...)
}

// Load is [Load] with the loader's memory.
func (l *Loader) Load(fsys fs.FS) (*Contract, error) {
	files, faults := readFiles(fsys)
	c := &Contract{Written: map[string]json.RawMessage{}, Facts: map[string]json.RawMessage{}}
	tables := map[string]object{}
	var excerpts []*excerpt
	for _, f := range files {
		e := l.excerptOf(f)
		if excerpts = append(excerpts, e); f.name == OpenAPIFile {
			go e.once.Do(e.read) // The document takes longest, so it starts first and is waited for last.
		}
	}
	for _, e := range slices.Backward(excerpts) {
		e.once.Do(e.read)
		c.add(&e.gives)
		tables[e.name], faults = e.table, append(faults, e.faults...)
	}
	if err := append(faults, sharedCodes(tables)...).Err(); err != nil {
		return nil, err
	}
	slices.SortFunc(c.Rules, func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
	return c, nil
}

// add takes in what one file gives.
func (c *Contract) add(from *Contract) {
	if from.Facts[OpenAPIFile] != nil {
		c.Schemas, c.Operations, c.Tags = from.Schemas, from.Operations, from.Tags
	}
	if from.Facts[StrictFieldsFile] != nil {
		c.Strict = from.Strict
	}
	c.Actions, c.Unknown = append(c.Actions, from.Actions...), append(c.Unknown, from.Unknown...)
	c.ClientCodes = append(c.ClientCodes, from.ClientCodes...)
	c.ProxyCodes = append(c.ProxyCodes, from.ProxyCodes...)
	c.WarningCodes = append(c.WarningCodes, from.WarningCodes...)
	c.Rules = append(c.Rules, from.Rules...)
	maps.Copy(c.Written, from.Written)
	maps.Copy(c.Facts, from.Facts)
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
