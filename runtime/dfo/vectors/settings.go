package vectors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
)

// host takes the machine that a vector describes.
func (v *vector) host() settings.Host {
	h := settings.Host{Home: input[string](v, "home"), Getenv: input[env](v, "env").get}
	platform := "linux"
	v.take("platform", &platform)
	if h.OS = map[string]string{"linux": "linux", "macos": "darwin", "windows": "windows"}[platform]; h.OS == "" {
		v.err = fmt.Errorf("the platform %q is not known", platform)
	}
	return h
}

// source names the strongest source that a vector gives. The value that the client resolved shows whether it took that one.
func source(argument bool, variable, last string) string {
	switch {
	case argument:
		return "argument"
	case variable != "":
		return "environment"
	}
	return last
}

func baseURL(_ context.Context, v *vector) (object, error) {
	host, argument := v.host(), input[*string](v, "base_url")
	base, err := host.BaseURL(argument)
	if err != nil {
		return refused(err)
	}
	return object{"url": base.URL, "source": source(argument != nil, host.Getenv(rules.BaseURLVariable), "default")}, nil
}

func credentialsPath(_ context.Context, v *vector) (object, error) {
	return object{"path": v.host().CredentialsPath()}, nil
}

func credentialsFile(_ context.Context, v *vector) (object, error) {
	profiles, bad := settings.ParseCredentials(input[string](v, "text"))
	if bad != nil {
		return object{"error": object{"reason": bad.Reason, "line": bad.Number}}, nil
	}
	return object{"profiles": profiles}, nil
}

func keyFormat(_ context.Context, v *vector) (object, error) {
	if odd := settings.CheckKeyFormat(input[string](v, "key")); odd != nil {
		return object{"verdict": "warn", "reason": strings.TrimPrefix(string(odd.Code), "key_")}, nil
	}
	return object{"verdict": "pass"}, nil
}

// keyLookup sees which key a client sends, with the vector's credentials file in a home directory of its own.
func keyLookup(ctx context.Context, v *vector) (object, error) {
	variables := env{"HOME": v.temp, "USERPROFILE": v.temp}
	maps.Copy(variables, input[env](v, "env"))
	path := settings.Host{OS: runtime.GOOS, Home: variables["HOME"], Getenv: variables.get}.CredentialsPath()
	if within, err := filepath.Rel(v.temp, path); err != nil || !filepath.IsLocal(within) {
		return nil, errors.New("its env puts the credentials file outside the folder that replay may use")
	}
	if file := input[*string](v, "file"); file != nil {
		if err := writeFile(path, *file); err != nil {
			return nil, err
		}
	}
	var options []dfo.Option
	argument := input[any](v, "api_key")
	if key, ok := argument.(string); ok {
		options = append(options, dfo.WithAPIKey(key))
	} else if argument == false {
		options = append(options, dfo.WithoutAPIKey())
	} else if argument != nil {
		return nil, fmt.Errorf("the api_key %v is neither a key nor false", argument)
	}
	got := object{} // which stays empty if no request is sent
	client, err := refusing(http.StatusBadRequest, func(r *http.Request) {
		got = object{"key": nil, "source": "anonymous"}
		if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != "" {
			got = object{"key": key, "source": source(argument != nil, variables[rules.KeyLookupVariable], "credentials_file")}
		}
	}).client(variables, options...)
	if err != nil {
		return refused(err)
	}
	_, _ = client.Search(ctx, "a question")
	return got, nil
}

func clientIdentity(ctx context.Context, v *vector) (object, error) {
	if v.has("client") {
		on := input[struct{ Name, Version string }](v, "runtime")
		return object{"value": settings.Identity(input[string](v, "client"), input[string](v, "version"), on.Name, on.Version)}, nil
	}
	header := http.Header{}
	for name, value := range input[map[string]string](v, "headers") {
		header[name] = []string{value}
	}
	via := input[string](v, "via")
	option := map[string]dfo.Option{
		"argument": dfo.WithHeaders(header),
		"provider": dfo.WithHeaderFunc(func(context.Context) (http.Header, error) { return header, nil }),
	}[via]
	if option == nil {
		return nil, fmt.Errorf("the client takes no headers via %q", via)
	}
	sent := false
	client, err := refusing(http.StatusBadRequest, func(*http.Request) { sent = true }).client(nil, option)
	if err == nil {
		_, err = client.Search(ctx, "a question")
	}
	if sent {
		return object{"verdict": "accept"}, nil
	}
	return object{"verdict": "refuse", "reason": codeOf(err)}, nil
}

// errNoSuchArgument skips a vector whose argument a Go program cannot pass. It is
// of another type, or it is a time of 0 or less, which in [dfo.Timeouts] means no setting or no limit.
const errNoSuchArgument = skipError("the Go client has no way to be given this invalid argument")

// invalidSetting gives the expectation of a vector whose setting the client refuses. An error names the variable that held it.
func invalidSetting(err error, variable string) (object, error) {
	e, ok := errors.AsType[*dfo.Error](err)
	if !ok {
		return nil, err
	}
	from := "argument"
	if strings.Contains(e.Message, variable) {
		from = "environment"
	}
	return object{"error": object{"class": string(e.Class), "code": e.Code, "source": from}}, nil
}

// ruledOut gives the expectation of a vector whose argument cannot be passed, which is as good as a refusal.
func ruledOut(from string) (object, error) {
	return object{"error": object{"class": "InvalidRequestError", "code": "invalid_argument", "source": from}}, errNoSuchArgument
}

func timeoutAndRetries(ctx context.Context, v *vector) (object, error) {
	switch variable := input[string](v, "variable"); variable {
	case rules.TimeoutAndRetriesSecondsVariable:
		return timeout(ctx, v, variable)
	case rules.TimeoutAndRetriesCountVariable:
		return retries(ctx, v, variable)
	default:
		return nil, fmt.Errorf("the client has no setting %s", variable)
	}
}

// retries counts how often a client sends again a request that the server always fails.
func retries(ctx context.Context, v *vector, variable string) (object, error) {
	var options []dfo.Option
	var argument any
	given, variables := v.take("argument", &argument), input[env](v, "env")
	if n, isNumber := argument.(float64); isNumber && n == math.Trunc(n) {
		options = append(options, dfo.WithMaxRetries(int(n)))
	} else if given {
		return ruledOut("argument")
	}
	attempts := 0
	client, err := refusing(http.StatusServiceUnavailable, func(*http.Request) { attempts++ }).client(variables, options...)
	if err != nil {
		return invalidSetting(err, variable)
	}
	_, _ = client.Search(ctx, "a question")
	return object{"resolved": attempts - 1, "source": source(given, variables[variable], "default")}, nil
}

// timeout sees which deadline a call runs under. A call's own timeout is its
// context's deadline, and a call without a bound is one on a client without limits.
func timeout(ctx context.Context, v *vector, variable string) (object, error) {
	var argument, own any
	given, givenToCall := v.take("argument", &argument), v.take("call_argument", &own)
	variables, call := input[env](v, "env"), input[string](v, "call")
	deadline := time.Now() // so a call that sends no request does not count as one without a bound
	options := []dfo.Option{dfo.WithHooks(dfo.Hooks{Request: func(ctx context.Context, _ dfo.Exchange) { deadline, _ = ctx.Deadline() }})}
	if seconds, _ := argument.(float64); seconds > 0 {
		options = append(options, dfo.WithTimeouts(dfo.Timeouts{Call: duration(seconds)}))
	} else if argument != nil {
		return ruledOut("argument")
	} else if given {
		options = append(options, dfo.WithTimeouts(dfo.Timeouts{Call: -1}))
	}
	client, err := refusing(http.StatusBadRequest, func(*http.Request) {}).client(variables, options...)
	if err == nil && givenToCall && own == nil {
		client, err = client.With(dfo.WithTimeouts(dfo.Timeouts{Call: -1, Search: -1}))
	}
	if err != nil {
		return invalidSetting(err, variable)
	}

	start, from := time.Now(), source(given, variables[variable], "default")
	if givenToCall {
		from = "call"
	}
	if seconds, _ := own.(float64); seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, duration(seconds))
		defer cancel()
	} else if own != nil {
		return ruledOut(from)
	}
	switch call {
	case "search":
		_, _ = client.Search(ctx, "a question")
	case "fetch":
		_, _ = client.FetchSpec(ctx, someSpec([]byte("{}")))
	default:
		return nil, fmt.Errorf("replay does not know the call %q", call)
	}
	if deadline.IsZero() {
		return object{"resolved": nil, "source": from}, nil
	}
	// The limit was counted from some instant of the call, so the expected one is right if it lies in that span.
	resolved := deadline.Sub(start).Seconds()
	if want, ok := jsontree.Of(v.members["resolved"]).(float64); ok && time.Until(deadline) <= duration(want) && duration(want) <= deadline.Sub(start) {
		resolved = want
	}
	return object{"resolved": resolved, "source": from}, nil
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}
