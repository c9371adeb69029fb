package model

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// Codes holds the names of package codes. Its maps take the contract's spelling to a constant's name.
type Codes struct {
	Classes, Actions, GapKinds, Codes map[string]string

	Rows []load.CodeRow // of all four tables
}

// The specification states these tables, and [load.ActionClasses], in its prose and in no JSON file.
var (
	// StatusClasses gives the class of a refusal without a known code.
	StatusClasses = map[int]string{
		http.StatusUnauthorized:    "AuthenticationError",
		http.StatusForbidden:       "PermissionDeniedError",
		http.StatusNotFound:        "NotFoundError",
		http.StatusRequestTimeout:  "DfoTimeoutError",
		http.StatusGone:            "NotFoundError",
		http.StatusTooManyRequests: "RateLimitError",
	}
	// RetryableStatuses are retried unless the problem document or the code says otherwise.
	RetryableStatuses = []int{408, 429, 500, 502, 503, 504}

	// The classes and gap kinds that exist whether or not a table names them.
	statedClasses = []string{
		Other4xxClass, OtherStatusClass,
		"DeclinedError", "NetworkError", "DfoWarning", "DfoDeprecationWarning", "SeriesLeftOutWarning", "SearchWarning", "DataWarning",
	}
	statedGapKinds = append([]string{"unknown"}, load.GapKinds...)
)

const (
	// Other4xxClass is the class of a status from 400 to 499 that [StatusClasses] lacks.
	Other4xxClass = "InvalidRequestError"
	// OtherStatusClass is the class of any other status.
	OtherStatusClass = "ServerError"
	// DefaultGapKind is the gap of a no_data reason that has no row.
	DefaultGapKind = "no_data"
	// NeverRetriedAction is the action whose refusals are raised at once, whatever their status.
	NeverRetriedAction = "wait_for_reset"
)

func buildCodes(c *load.Contract) Codes {
	rows := slices.Concat(c.ClientCodes, c.WarningCodes, c.ProxyCodes, c.Actions)
	classes := slices.Concat(statedClasses, slices.Collect(maps.Values(load.ActionClasses)), slices.Collect(maps.Values(StatusClasses)))
	var codes []string
	for _, row := range rows {
		if codes = append(codes, row.Code); row.Class != "" && row.Class != load.ByStatus {
			classes = append(classes, row.Class)
		}
	}

	scope := newScope("Action", "Class", "Code", "GapKind", "RefusalClass", "StatusClass", "StatusRetryable")
	prefixed := func(prefix string) func(string) []string {
		return func(name string) []string { return []string{prefix + nameSuffix(name)} }
	}
	return Codes{
		Rows:     rows,
		Actions:  scope.claimAll(sortedKeys(load.ActionClasses), prefixed("Action")),
		GapKinds: scope.claimAll(statedGapKinds, prefixed("Gap")),
		Classes: scope.claimAll(classes, func(class string) []string {
			short := strings.TrimSuffix(strings.TrimPrefix(class, "Dfo"), "Error")
			return []string{"Class" + nameSuffix(short), "Class" + nameSuffix(class)}
		}),
		Codes: scope.claimAll(codes, func(code string) []string {
			return []string{exportedName(code), "Code" + nameSuffix(code)}
		}),
	}
}
