package load

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ActionClasses gives every action that this dfogen knows, with the class
// of the error that a refusal with that action raises.
var ActionClasses = map[string]string{
	"ask_data_question":   "IncompleteAnswerError",
	"check_id":            "NotFoundError",
	"choose":              "IncompleteAnswerError",
	"fix_request":         "InvalidRequestError",
	"log_in":              "AuthenticationError",
	"report":              "ServerError",
	"request_scope":       "PermissionDeniedError",
	"stop":                "PermissionDeniedError",
	"take_newest_version": "VersionUnavailableError",
	"upgrade":             "ContractError",
	"wait":                "RateLimitError",
	"wait_for_reset":      "QuotaExceededError",
}

// GapKinds lists every gap kind that this dfogen knows.
var GapKinds = []string{"choice", "no_data", "not_understood", "timed_out", "unsupported"}

// unknownActions locates the actions and gap kinds in the rows of actions.json that this dfogen does not know.
func unknownActions(rows []any) (faults Faults) {
	for name, known := range map[string][]string{"action": slices.Sorted(maps.Keys(ActionClasses)), "gap_kind": GapKinds} {
		for i, row := range rows {
			if value, ok := row.(object)[name].(string); ok && !slices.Contains(known, value) {
				faults.Addf(ActionsFile, "/codes/"+strconv.Itoa(i)+"/"+name, "unknown %s %q: this dfogen knows %s. Upgrade dfogen",
					strings.ReplaceAll(name, "_", " "), value, strings.Join(known, ", "))
			}
		}
	}
	return faults.Sorted()
}
