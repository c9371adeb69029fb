// Package load reads a contract folder, validates it, and returns it as plain
// values. It reads nothing but the folder's own files.
package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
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

	// The JSON pointers of all the values in a file may together take
	// PointerAllowance bytes, and PointerBytesPerByte more for each byte of the file.
	PointerAllowance    = 16 << 20
	PointerBytesPerByte = 32
)

// Load reads the contract at the root of fsys. The error is a [Faults] that holds every fault found.
func Load(fsys fs.FS) (*Contract, error) { return new(Loader).Load(fsys) }

// Loader loads many revisions of a contract, and reads a file that the last few
// have in common only once. Their contracts then share what that file gives. The
// zero Loader is ready, and safe for concurrent use.
type Loader struct {
	// SkipWritten leaves the document out of [Contract.Written], which a comparison does not read.
	SkipWritten bool

	mu     sync.Mutex
	recent map[string][]*file // by name, newest first
}

// recentVersions is how many versions of each file a [Loader] remembers.
const recentVersions = 4

// Load is [Load] with the loader's memory.
func (l *Loader) Load(fsys fs.FS) (*Contract, error) {
	files, faults := l.open(fsys)
	if len(files) > 0 {
		go files[0].read() // The document takes longest, so it starts first and is waited for last.
	}
	for _, f := range slices.Backward(files) {
		f.read()
		faults = append(faults, f.faults...)
	}
	if err := append(faults, repeatedCodes(files)...).Err(); err != nil {
		return nil, err
	}
	c := files[0].document
	c.Written, c.Facts = map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for _, f := range files {
		c.Written[f.name], c.Facts[f.name] = f.written, f.facts
		switch {
		case f.name == StrictFieldsFile:
			_ = json.Unmarshal(f.facts, &c.Strict) // It has been validated.
		case f.name == ActionsFile:
			c.Actions, c.Unknown = f.codes, unknownActions(f.rows)
		case f.name == ClientCodesFile:
			c.ClientCodes = f.codes
		case f.name == ProxyCodesFile:
			c.ProxyCodes = f.codes
		case f.name == WarningCodesFile:
			c.WarningCodes = f.codes
		case isRule(f.name):
			c.Rules, c.Written[f.name] = append(c.Rules, f.rule), f.facts
		}
	}
	slices.SortFunc(c.Rules, func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
	return &c, nil
}

// open returns the files of a contract, the document first.
func (l *Loader) open(fsys fs.FS) (files []*file, faults Faults) {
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
			files = append(files, l.file(name, data))
		case !errors.Is(err, fs.ErrNotExist):
			faults.Addf(name, "", "cannot be read: %v", cause(err))
		case name != SourceFile:
			faults.Addf(name, "", "file is missing")
		}
	}
	return files, faults
}

// file returns the remembered file with this name and content, or else a new one.
func (l *Loader) file(name string, data []byte) *file {
	l.mu.Lock()
	defer l.mu.Unlock()
	recent := l.recent[name]
	if i := slices.IndexFunc(recent, func(f *file) bool { return bytes.Equal(f.data, data) }); i >= 0 {
		return recent[i]
	}
	if l.recent == nil {
		l.recent = map[string][]*file{}
	}
	f := &file{name: name, data: data, skipWritten: l.SkipWritten && name == OpenAPIFile}
	l.recent[name] = append([]*file{f}, recent[:min(len(recent), recentVersions-1)]...)
	return f
}

// file is one file of a contract. [file.read] fills in what it gives.
type file struct {
	name        string
	data        []byte
	skipWritten bool
	once        sync.Once

	faults         Faults
	written, facts json.RawMessage
	document       Contract  // of the document: its schemas, operations and tags
	rows           []*node   // of a code table, in the file's order, even if it has faults
	codes          []CodeRow // of a code table, by code
	rule           Rule      // of a rule file
}

func (f *file) read() {
	f.once.Do(func() {
		root := f.parse()
		if root == nil {
			return
		}
		if !f.skipWritten {
			f.written = encode(make([]byte, 0, len(f.data)), root)
		}
		if f.name == OpenAPIFile {
			f.readDocument(root)
		} else {
			f.readTable(root)
		}
	})
}

func (f *file) faultf(pointer, format string, args ...any) {
	f.faults.Addf(f.name, pointer, format, args...)
}

// is reports whether a value has a JSON type, and records a fault if not.
func (f *file) is(tag string, value *node, at string) bool {
	if value.Tag != tag {
		f.faultf(at, "got %s, want %s", jsonTypeNames[value.Tag], jsonTypeNames[tag])
	}
	return value.Tag == tag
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
