package dfotest_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// service answers questions over HTTP. Between requests it keeps only JSON, as a database would.
type service struct {
	client *dfo.Client
	store  sync.Map
}

// page is a reply: the gaps to settle, or else the data. ID names the stored answer or ref.
type page struct {
	ID       string      `json:"id"`
	Gaps     []dfo.Gap   `json:"gaps,omitempty"`
	Rows     []table.Row `json:"rows,omitempty"`
	Citation string      `json:"citation,omitempty"`
}

func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /ask", asJSON(s.ask))
	mux.Handle("POST /answers/{id}", asJSON(s.choose))
	mux.Handle("GET /data/{id}", asJSON(s.fetchAgain))
	return mux
}

func (s *service) ask(r *http.Request) (page, error) {
	answer, err := s.client.Search(r.Context(), r.FormValue("q"))
	if err != nil {
		return page{}, err
	}
	return s.answerPage(r, answer)
}

func (s *service) choose(r *http.Request) (page, error) {
	part, badPart := strconv.Atoi(r.FormValue("part"))
	option, badOption := strconv.Atoi(r.FormValue("option"))
	if badPart != nil || badOption != nil {
		return page{}, fmt.Errorf("%w: part and option are indexes", dfo.ErrInvalidRequest)
	}
	answer, err := s.client.RestoreAnswer(s.stored(r))
	if err != nil {
		return page{}, err
	}
	if answer, err = answer.Choose(r.Context(), dfo.ByIndex(option), dfo.InPart(dfo.ByIndex(part))); err != nil {
		return page{}, err
	}
	return s.answerPage(r, answer)
}

func (s *service) fetchAgain(r *http.Request) (page, error) {
	ref, err := dfo.ParseRef(s.stored(r))
	if err != nil {
		return page{}, err
	}
	data, err := s.client.FetchRef(r.Context(), ref)
	if err != nil {
		return page{}, err
	}
	return s.dataPage(r, data)
}

func (s *service) answerPage(r *http.Request, answer *dfo.Answer) (page, error) {
	if len(answer.Gaps) > 0 {
		return s.keep(answer, page{Gaps: answer.Gaps})
	}
	data, err := answer.Fetch(r.Context())
	if err != nil {
		return page{}, err
	}
	return s.dataPage(r, data)
}

func (s *service) dataPage(r *http.Request, data *dfo.Dataset) (page, error) {
	rows, err := table.ReadRows(r.Context(), data)
	if err != nil {
		return page{}, err
	}
	return s.keep(data.Ref, page{Rows: slices.Collect(rows), Citation: data.Citation.Text})
}

func (s *service) keep(value any, p page) (page, error) {
	saved, err := json.Marshal(value)
	p.ID = rand.Text()
	s.store.Store(p.ID, saved)
	return p, err
}

func (s *service) stored(r *http.Request) []byte {
	value, _ := s.store.Load(r.PathValue("id"))
	saved, _ := value.([]byte)
	return saved
}

func asJSON(route func(*http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch p, err := route(r); {
		case errors.Is(err, dfo.ErrInvalidRequest) || errors.Is(err, dfo.ErrDeclined):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case errors.Is(err, dfo.ErrVersionUnavailable):
			http.Error(w, err.Error(), http.StatusGone)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadGateway)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(p)
		}
	}
}

// An HTTP service takes a question, offers the options of a gap, takes the
// choice in a second request, and fetches the stored ref again in a third.
func Example_service() {
	t := new(exampleT)
	defer t.end()
	fake := dfotest.NewFake(t)
	parquet, err := table.Encode([]string{"time_period", "value"}, []any{2022, 5.3}, []any{2021, 4.8})
	if err != nil {
		t.Fatal(err)
	}
	fake.Answer("aid to Guinea", dfotest.Choice{Text: "aid", Options: []dfotest.Option{
		{Label: "Guinea-Bissau"},
		{Label: "Guinea", Part: dfotest.Dataset{Sentence: "Aid to Guinea.", Parquet: parquet, Citation: dfo.Citation{Text: "Sample"}}},
	}})

	handler := (&service{client: fake.Client()}).handler()
	call := func(method, target string) (id string) {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(method, target, nil))
		var reply struct {
			ID, Citation string
			Gaps, Rows   json.RawMessage
		}
		if json.Unmarshal(w.Body.Bytes(), &reply) != nil {
			fmt.Print(w.Code, " ", w.Body)
			return ""
		}
		fmt.Println(strings.TrimSpace(fmt.Sprintf("%s%s %s", reply.Gaps, reply.Rows, reply.Citation)))
		return reply.ID
	}
	answer := call("POST", "/ask?q=aid+to+Guinea")
	call("POST", "/answers/"+answer+"?part=0&option=2")
	data := call("POST", "/answers/"+answer+"?part=0&option=1")
	call("GET", "/data/"+data)
	// Output:
	// [{"part":0,"kind":"choice","variable_text":"aid","reason":"entity_ambiguous","options":[{"label":"Guinea-Bissau","group":-1},{"label":"Guinea","group":-1}]}]
	// 400 dfo: part 0 has no option 2; choose from 0 "Guinea-Bissau", 1 "Guinea" [choice_invalid]
	// [{"time_period":2021,"value":4.8},{"time_period":2022,"value":5.3}] Sample
	// [{"time_period":2021,"value":4.8},{"time_period":2022,"value":5.3}] Sample
}
