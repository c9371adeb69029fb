package load

// ActionClasses gives every action that actions.json may name, with the class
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

// GapKinds lists every gap kind that actions.json may name.
var GapKinds = []string{"choice", "no_data", "not_understood", "timed_out", "unsupported"}
