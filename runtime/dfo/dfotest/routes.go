package dfotest

import (
	"encoding/json"
	"net/http"
)

var (
	specNotFound      = Refusal{Status: http.StatusNotFound, Code: "spec_not_found"}.reply()
	snapshotNotFound  = Refusal{Status: http.StatusNotFound, Code: "snapshot_not_found"}.reply()
	artifactNotFound  = Refusal{Status: http.StatusNotFound, Code: "artifact_not_found"}.reply()
	operationNotFound = Refusal{Status: http.StatusNotFound, Code: "operation_not_found"}.reply()
	artifactExpired   = Refusal{Status: http.StatusGone, Code: "artifact_expired"}.reply()
)

func (f *Fake) build(r *http.Request) reply {
	var request struct {
		Input struct {
			SpecID string `json:"spec_id"`
		} `json:"input"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return f.unexpected("a build request is not readable: %v", err)
	}
	versions := f.versions[request.Input.SpecID]
	if len(versions) == 0 {
		return specNotFound
	}
	v := versions[0]
	v.expired = false
	if v.Slow {
		return jsonReply(http.StatusAccepted, object{"operation": v.operation("pending")})
	}
	return jsonReply(http.StatusOK, v.manifest())
}

// lookup serves three routes of the same shape, which ServeMux cannot tell apart.
func (f *Fake) lookup(r *http.Request) reply {
	first, second := r.PathValue("first"), r.PathValue("second")
	switch {
	case first == "operations":
		return f.poll(second)
	case second == "versions":
		return f.versionList(first)
	}
	return f.snapshot(first, second)
}

func (v *version) operationID() string { return "op_" + hash([]byte(v.id)) }

func (v *version) operation(status string) object {
	return object{"operation_id": v.operationID(), "status": status, "retry_after_ms": 1}
}

func (f *Fake) poll(id string) reply {
	for _, versions := range f.versions {
		for _, v := range versions {
			if v.operationID() == id {
				return jsonReply(http.StatusOK, object{"operation": v.operation("done"), "manifest": v.manifest()})
			}
		}
	}
	return operationNotFound
}

func (f *Fake) versionList(specID string) reply {
	var listed []object
	for _, v := range f.versions[specID] {
		listed = append(listed, object{"content_version": v.id, "base_content_version": nil})
	}
	if listed == nil {
		return specNotFound
	}
	return jsonReply(http.StatusOK, object{"versions": listed, "next_cursor": nil})
}

func (f *Fake) snapshot(specID, id string) reply {
	v := f.find(specID, id)
	switch {
	case v == nil:
		return snapshotNotFound
	case v.expired:
		return artifactExpired
	}
	return jsonReply(http.StatusOK, v.manifest())
}

func (f *Fake) file(r *http.Request) reply {
	v := f.find(r.PathValue("spec"), r.PathValue("version"))
	switch {
	case v == nil || v.digest != r.PathValue("digest"):
		return artifactNotFound
	case v.expired:
		return artifactExpired
	}
	return reply{status: http.StatusOK, contentType: "application/vnd.apache.parquet", body: v.Parquet}
}
