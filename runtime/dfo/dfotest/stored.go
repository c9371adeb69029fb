package dfotest

import (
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
func (f *Fake) head(r request) reply {
	v, query := f.newest(r.id), r.URL.Query()
	if v == nil {
		return specNotFound
	}
	f.expired[v.id] = false
	s := f.render(v, f.specOf(v, r.id), options{
		Layout:             query.Get("layout"),
		WithoutPartyTotals: query.Get("party_totals") == "false" || query.Get("without_party_totals") == "true",
	})
	answer := jsonReply(http.StatusOK, s.manifest())
	answer.header.Set("X-Dfo-Freshness", s.freshness())
	return answer
}

var specIDForm = regexp.MustCompile(`^spec_[0-9a-f]{32}$`)

func (f *Fake) heads(r request) reply {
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

func (f *Fake) versionList(r request) reply {
	var listed []object
	for _, v := range f.versions[family(r.id)] {
		listed = append(listed, object{"content_version": f.render(v, f.specOf(v, r.id), options{}).id, "base_content_version": nil})
	}
	if listed == nil {
		return specNotFound
	}
	return jsonReply(http.StatusOK, object{"versions": listed, "next_cursor": nil})
}

// ifHeld lets serve answer for a version that has not expired and has the digest, if one is given. It answers unknown if s is nil.
func (f *Fake) ifHeld(s *snapshot, digest string, unknown reply, serve func(*snapshot) reply) reply {
	switch {
	case s == nil:
		return unknown
	case digest != "" && digest != s.digest():
		return artifactNotFound
	case f.expired[s.source.id] && !s.pinned:
		return artifactExpired
	}
	return serve(s)
}

func (f *Fake) manifest(r request) reply {
	return f.ifHeld(f.find(r.id, r.version), "", snapshotNotFound, func(s *snapshot) reply { return jsonReply(http.StatusOK, s.manifest()) })
}

func (f *Fake) file(r request) reply {
	return f.ifHeld(f.find(r.id, r.version), r.digest, artifactNotFound, fileReply)
}

func fileReply(s *snapshot) reply {
	return newReply(http.StatusOK, "application/vnd.apache.parquet", s.Parquet)
}

// filesPath returns the path of the route that serves a file by its digest.
func filesPath(values ...string) string {
	_, path, _ := strings.Cut(dialect.Files.Pattern, " ")
	for _, value := range values {
		path = strings.Replace(path, "{}", value, 1)
	}
	return path
}

func (f *Fake) pin(r request) reply {
	var body struct {
		Digest string `json:"artifact_digest"`
	}
	if r.decode(&body) != nil || body.Digest == "" {
		return invalid("a pin needs an artifact_digest")
	}
	return f.ifHeld(f.find(r.id, r.version), body.Digest, snapshotNotFound, func(s *snapshot) reply {
		s.pinned = true
		return jsonReply(http.StatusOK, object{"schema_version": 1, "pinned": object{
			"id": s.spec.id, "content_version": s.id, "artifact_digest": body.Digest, "pinned_at": "2026-01-01T00:00:00Z",
		}})
	})
}
