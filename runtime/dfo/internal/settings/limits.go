package settings

import (
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
)

// SearchTimeout bounds a search for which neither the call nor the client sets a limit.
const SearchTimeout = time.Duration(rules.TimeoutAndRetriesSearchSeconds * float64(time.Second))

var plainDecimal = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

// Timeout returns the client's limit on a whole call, by the timeout-and-retries
// rule. argument is nil when the caller gave none. The limit is zero when no source sets one.
func (h Host) Timeout(argument *time.Duration) (time.Duration, error) {
	text := h.Getenv(rules.TimeoutAndRetriesSecondsVariable)
	switch {
	case argument != nil && *argument <= 0:
		return 0, errorf(codes.InvalidArgument, "Timeouts.Call needs a timeout above 0")
	case argument != nil:
		return *argument, nil
	case text == "":
		return 0, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || seconds <= 0 || !plainDecimal.MatchString(text) {
		return 0, errorf(codes.InvalidArgument, "%s needs seconds above 0 in plain digits, such as 300 or 2.5", rules.TimeoutAndRetriesSecondsVariable)
	}
	const longest = math.MaxInt64 / 2 // 146 years, which can still be added to the present
	return time.Duration(min(max(math.Round(seconds*float64(time.Second)), 1), longest)), nil
}

// MaxRetries returns how often a failed request may be sent again, by the
// timeout-and-retries rule. argument is nil when the caller gave none.
func (h Host) MaxRetries(argument *int) (int, error) {
	source, text := rules.TimeoutAndRetriesCountVariable, h.Getenv(rules.TimeoutAndRetriesCountVariable)
	if argument != nil {
		source, text = "WithMaxRetries", strconv.Itoa(*argument)
	} else if text == "" {
		return rules.TimeoutAndRetriesDefaultCount, nil
	}
	n, err := strconv.ParseUint(text, 10, 31) // refuses a sign, a point and an underscore
	if err != nil || n > rules.TimeoutAndRetriesMaxCount {
		return 0, errorf(codes.InvalidArgument, "%s needs a whole number from 0 to %d", source, rules.TimeoutAndRetriesMaxCount)
	}
	return int(n), nil
}
