package dfo_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/dfo"
)

func TestANilRequiredMemberIsRefusedBeforeAnyRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was sent", r.URL) }))
	defer server.Close()
	client := must(dfo.New(dfo.WithBaseURL(server.URL), dfo.WithAPIKey("key")))(t)
	_, err := client.API().Datasets.PostAnalysis(t.Context(), &wire.AnalysisRequest{})
	if e, ok := errors.AsType[*dfo.Error](err); !ok || e.Code != "invalid_argument" || !strings.Contains(e.Error(), "wire.AnalysisRequest.") {
		t.Errorf("got %v", err)
	}
}
