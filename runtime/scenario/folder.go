package scenario

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/dfogen/dfogen/runtime/codec/bom"
)

// DefaultBaseURL is the base URL of a synthetic record in a folder that holds
// no recorded one. Its host is reserved, and names no server.
const DefaultBaseURL = "https://dfo.example/api"

// maxFileSize bounds a record or a body file. It is the size of the largest file that the API serves.
const maxFileSize = 256 << 20

// ErrNotFound matches the error for a folder without records, and for a name that a folder lacks.
var ErrNotFound = errors.New("no scenario")

// Folder is a folder of records, NAME.json each, and their body files. It is
// safe for concurrent use.
type Folder struct {
	fsys  fs.FS
	names []string
	// sharedBaseURL reads every record, so it runs at most once.
	sharedBaseURL func() (string, error)
}

// Open lists the records at the root of fsys. It reads none, so that a broken
// record spoils no other.
func Open(fsys fs.FS) (*Folder, error) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return nil, err
	}
	f := &Folder{fsys: fsys}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			f.names = append(f.names, name)
		}
	}
	if len(f.names) == 0 {
		return nil, fmt.Errorf("%w: the folder holds no NAME.json", ErrNotFound)
	}
	slices.Sort(f.names)
	f.sharedBaseURL = sync.OnceValues(f.findSharedBaseURL)
	return f, nil
}

// Load reads one record from the root of fsys.
func Load(fsys fs.FS, name string) (*Scenario, error) {
	f, err := Open(fsys)
	if err != nil {
		return nil, err
	}
	return f.Load(name)
}

// Select returns the given names, each once, or all of the folder's when none
// is given. A name that the folder lacks is an error.
func (f *Folder) Select(names ...string) ([]string, error) {
	if len(names) == 0 {
		return slices.Clone(f.names), nil
	}
	var selected []string
	for _, name := range names {
		if !f.has(name) {
			return nil, fmt.Errorf("%w is named %q%s", ErrNotFound, name, f.suggest(name))
		}
		if !slices.Contains(selected, name) {
			selected = append(selected, name)
		}
	}
	return selected, nil
}

func (f *Folder) has(name string) bool {
	_, found := slices.BinarySearch(f.names, name)
	return found
}

// suggest offers a few of the names that contain a mistaken one.
func (f *Folder) suggest(name string) string {
	name = strings.TrimSuffix(name, ".json")
	near := slices.DeleteFunc(slices.Clone(f.names), func(n string) bool { return !strings.Contains(n, name) })
	if len(near) == 0 {
		return ""
	}
	return "; try " + strings.Join(near[:min(len(near), 5)], ", ")
}

// Load reads the named record and its body files. A member that the format
// does not have is an error.
func (f *Folder) Load(name string) (*Scenario, error) {
	if _, err := f.Select(name); err != nil {
		return nil, err
	}
	s, err := f.load(name)
	if err != nil {
		return nil, fmt.Errorf("%s.json: %w", name, err)
	}
	return s, nil
}

func (f *Folder) load(name string) (*Scenario, error) {
	source, err := f.Read(name)
	if err != nil {
		return nil, err
	}
	s, err := decode(source)
	if err != nil {
		return nil, err
	}
	if s.Name != name {
		return nil, fmt.Errorf("name is %q, and must be the file's", s.Name)
	}
	for i := range s.Exchanges {
		if err := f.complete(&s.Exchanges[i]); err != nil {
			return nil, fmt.Errorf("exchange %d: %w", i+1, err)
		}
	}
	base, err := f.baseURL(s.Origin)
	if err != nil {
		return nil, err
	}
	s.BaseURL, err = url.Parse(strings.TrimRight(base, "/"))
	if err != nil || s.BaseURL.Host == "" {
		return nil, fmt.Errorf("base_url %q is not an absolute URL", base)
	}
	return s, nil
}

func decode(source []byte) (*Scenario, error) {
	// Unmarshal, unlike a Decoder, refuses text after the record.
	var version struct {
		Number float64 `json:"format_version"`
	}
	err := json.Unmarshal(source, &version)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(source[:syntax.Offset], []byte("\n")), err)
	} else if err != nil || version.Number != formatVersion {
		return nil, cmp.Or(err, fmt.Errorf("format_version must be %d", formatVersion))
	}
	s := &Scenario{Source: source}
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(s); err != nil {
		return nil, err
	}
	if len(s.Exchanges) == 0 {
		return nil, errors.New("it has no exchange")
	}
	return s, nil
}

// complete refuses an exchange that could not be served, and reads its body file.
func (f *Folder) complete(e *Exchange) (err error) {
	request, response := e.Request, &e.Response
	targets := slices.DeleteFunc([]string{request.Path, request.OriginPath, request.URL}, func(target string) bool { return target == "" })
	switch name := response.BodyFile; {
	case len(targets) != 1:
		return errors.New("a request needs exactly one of path, origin_path and url")
	case response.Status < 100 || response.Status > 599:
		return fmt.Errorf("%d is not an HTTP status", response.Status)
	case name == "":
		return nil
	case response.JSON != nil:
		return errors.New("a response cannot have both json and body_file")
	case strings.ContainsAny(name, `/\:`) || !fs.ValidPath(name):
		return fmt.Errorf("body_file %q must name a file beside the record", name)
	}
	// Lstat, because a link could lead out of the folder.
	if response.File, err = f.read(response.BodyFile, fs.Lstat); err != nil {
		return fmt.Errorf("body_file: %w", err)
	}
	return nil
}

// Read returns the JSON text of the named record, without a byte-order mark.
func (f *Folder) Read(name string) ([]byte, error) {
	data, err := f.read(name+".json", fs.Stat)
	return bom.Trim(data), err
}

func (f *Folder) read(name string, stat func(fs.FS, string) (fs.FileInfo, error)) ([]byte, error) {
	info, err := stat(f.fsys, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxFileSize>>20)
	}
	return fs.ReadFile(f.fsys, name)
}

// baseURL finds the base URL behind an origin: its own, else that of its
// nearest recorded ancestor, else the one that the folder's recorded scenarios
// share.
func (f *Folder) baseURL(o Origin) (string, error) {
	for seen := map[string]bool{}; o.BaseURL == ""; o = f.origin(o.DerivedFrom) {
		if seen[o.DerivedFrom] || !f.has(o.DerivedFrom) {
			return f.sharedBaseURL()
		}
		seen[o.DerivedFrom] = true
	}
	return o.BaseURL, nil
}

func (f *Folder) findSharedBaseURL() (string, error) {
	var shared string
	for _, name := range f.names {
		base := f.origin(name).BaseURL
		if base != "" && shared != "" && base != shared {
			return "", fmt.Errorf("it derives from no recorded scenario of the folder, and those differ in base_url: %q and %q", shared, base)
		}
		shared = cmp.Or(shared, base)
	}
	return cmp.Or(shared, DefaultBaseURL), nil
}

// origin reads just the origin of a record. A broken record has none: its
// fault is reported when it is loaded itself.
func (f *Folder) origin(name string) Origin {
	var record struct{ Origin Origin }
	if data, err := f.Read(name); err != nil || json.Unmarshal(data, &record) != nil {
		return Origin{}
	}
	return record.Origin
}
