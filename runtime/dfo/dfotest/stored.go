package dfotest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/dialect"
)

// This file serves the routes that read, list and pin the stored versions of datasets.

var (
	specNotFound     = Refusal{Status: http.StatusNotFound, Code: "spec_not_found"}.reply()
	snapshotNotFound = Refusal{Status: http.StatusNotFound, Code: "snapshot_not_found"}.reply()
	artifactNotFound = Refusal{Status: http.StatusNotFound, Code: "artifact_not_found"}.reply()
	artifactExpired  = Refusal{Status: http.StatusGone, Code: "artifact_expired"}.reply()
)

// head serves the newest version of a spec.
func (f *Fake) head(r *http.Request, values ...string) reply {
	v, query := f.newest(values[0]), r.URL.Query()
	if v == nil {
		return specNotFound
	}
	f.expired[v.id] = false
	s := f.render(v, f.specOf(v, values[0]), options{
		Layout:             query.Get("layout"),
		WithoutPartyTotals: query.Get("party_totals") == "false" || query.Get("without_party_totals") == "true",
	})
	answer := jsonReply(http.StatusOK, s.manifest())
	answer.freshness = s.freshness()
	return answer
}

var specIDForm = regexp.MustCompile(`^spec_[0-9a-f]{32}$`)

func (f *Fake) heads(r *http.Request, _ ...string) reply {
	ids := r.URL.Query()["spec_id"]
	if len(ids) == 0 || len(ids) > 64 {
		return invalid("ask for 1 to 64 specs")
	}
	heads := make([]object, len(ids))
	for i, specID := range ids {
		if !specIDForm.MatchString(specID) || slices.Contains(ids[:i], specID) {
			return invalid("%q is no spec id, or is asked for twice", specID)
		}
		heads[i] = object{"spec_id": specID, "content_version": nil}
		if v := f.newest(specID); v != nil {
			heads[i]["content_version"] = f.render(v, f.specOf(v, specID), options{}).id
		}
	}
	return jsonReply(http.StatusOK, object{"heads": heads})
}

func (f *Fake) versionList(_ *http.Request, values ...string) reply {
	var listed []object
	for _, v := range f.versions[family(values[0])] {
		listed = append(listed, object{"content_version": f.render(v, f.specOf(v, values[0]), options{}).id, "base_content_version": nil})
	}
	if listed == nil {
		return specNotFound
	}
	return jsonReply(http.StatusOK, object{"versions": listed, "next_cursor": nil})
}

func (f *Fake) manifest(_ *http.Request, values ...string) reply {
	s := f.find(values[0], values[1])
	switch {
	case s == nil:
		return snapshotNotFound
	case f.isGone(s):
		return artifactExpired
	}
	return jsonReply(http.StatusOK, s.manifest())
}

// file serves a version's file, which a third value names by its digest.
func (f *Fake) file(_ *http.Request, values ...string) reply {
	s := f.find(values[0], values[1])
	switch {
	case s == nil || len(values) > 2 && values[2] != s.digest():
		return artifactNotFound
	case f.isGone(s):
		return artifactExpired
	}
	return fileReply(s.Parquet)
}

// filesPath returns the path of the route that serves a file by its digest.
func filesPath(values ...string) string {
	segments := strings.Split(dialect.Files.Path, "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, "{") {
			segments[i], values = values[0], values[1:]
		}
	}
	return strings.Join(segments, "/")
}

func (f *Fake) pin(r *http.Request, values ...string) reply {
	var request struct {
		Digest string `json:"artifact_digest"`
	}
	s := f.find(values[0], values[1])
	switch {
	case json.NewDecoder(r.Body).Decode(&request) != nil || request.Digest == "":
		return invalid("a pin needs an artifact_digest")
	case s == nil:
		return snapshotNotFound
	case request.Digest != s.digest():
		return artifactNotFound
	case f.isGone(s):
		return artifactExpired
	}
	s.pinned = true
	return jsonReply(http.StatusOK, object{"schema_version": 1, "pinned": object{
		"id": s.spec.id, "content_version": s.id, "artifact_digest": request.Digest, "pinned_at": "2026-01-01T00:00:00Z",
	}})
}
