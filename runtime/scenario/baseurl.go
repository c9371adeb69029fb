package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
)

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
	var record struct {
		Origin Origin `json:"origin"`
	}
	if data, err := f.Read(name); err != nil || json.Unmarshal(data, &record) != nil {
		return Origin{}
	}
	return record.Origin
}

func originOf(u *url.URL) string { return u.Scheme + "://" + u.Host }
