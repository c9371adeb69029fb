package model

import (
	"net/http"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// Codes holds the names of package codes. Its maps take the contract's spelling to a constant's name.
type Codes struct {
	Classes, Actions, GapKinds, Codes map[string]string
}

// The specification states these tables, and [load.ActionClasses], in its prose and in no JSON file.
var (
	// StatusClasses gives the class of a refusal without a known code. The
	// keys 4 and 5 stand for any other status of that hundred.
	StatusClasses = map[int]string{
		http.StatusUnauthorized:    "AuthenticationError",
		http.StatusForbidden:       "PermissionDeniedError",
		http.StatusNotFound:        "NotFoundError",
		http.StatusRequestTimeout:  "DfoTimeoutError",
		http.StatusGone:            "NotFoundError",
		http.StatusTooManyRequests: "RateLimitError",
		4:                          "InvalidRequestError",
		5:                          "ServerError",
	}
	// RetryableStatuses are retried unless the problem document or the code says otherwise.
	RetryableStatuses = []int{408, 429, 500, 502, 503, 504}

	// The classes and gap kinds that exist whether or not a table names them.
	statedClasses = []string{
		"DeclinedError", "NetworkError", "DfoWarning", "DfoDeprecationWarning", "SeriesLeftOutWarning", "SearchWarning", "DataWarning",
	}
	statedGapKinds = append([]string{"unknown"}, load.GapKinds...)
)

const (
	// DefaultGapKind is the gap of a no_data reason that has no row.
	DefaultGapKind = "no_data"
	// NeverRetriedAction is the action whose refusals are raised at once, whatever their status.
	NeverRetriedAction = "wait_for_reset"
)

func buildCodes(c *load.Contract) Codes {
	classes := slices.Clone(statedClasses)
	for _, class := range load.ActionClasses {
		classes = append(classes, class)
	}
	for _, class := range StatusClasses {
		classes = append(classes, class)
	}
	var codes []string
	for _, row := range c.Actions {
		codes = append(codes, row.Code)
	}
	for _, row := range c.ClientCodes {
		codes, classes = append(codes, row.Code), append(classes, row.Class)
	}
	for _, row := range c.ProxyCodes {
		codes = append(codes, row.Code)
	}
	for _, row := range c.WarningCodes {
		codes, classes = append(codes, row.Code), append(classes, row.Class)
	}
	classes = slices.DeleteFunc(classes, func(class string) bool { return class == load.ByStatus })

	scope := newScope("Action", "Class", "Code", "GapKind", "RefusalClass", "StatusClass", "StatusRetryable")
	prefixed := func(prefix string) func(string) []string {
		return func(name string) []string { return []string{prefix + nameSuffix(name)} }
	}
	return Codes{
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
