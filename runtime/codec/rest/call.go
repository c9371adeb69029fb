package rest

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode"
)

var errNoBody = errors.New("the body is nil, and the operation needs one")

// Client starts the calls of one API.
type Client struct {
	Sender Sender
	Routes *Routes
}

// Call is a request being built. If an argument is refused, the call sends nothing and reports the first such fault.
type Call struct {
	sender  Sender
	request Request
	query   []string
	reply   *Reply
	fault   *Fault
}

type styled struct {
	value any
	style Style
}

// Styled gives a path value of [Client.Call] its styles.
func Styled(value any, styles ...Style) any { return styled{value, combine(styles)} }

// Call starts a request for a route of [NewRoutes], with a value for each placeholder.
func (c Client) Call(operation, route string, pathValues ...any) *Call {
	method, template, _ := strings.Cut(route, " ")
	call := &Call{sender: c.Sender, request: Request{
		Operation: operation, Method: method, Route: placeholder.ReplaceAllString(template, "{$1}"), Header: http.Header{},
	}}
	placeholders := placeholder.FindAllStringSubmatch(template, -1)
	values := make([]string, len(placeholders))
	for i, p := range placeholders {
		v, ok := pathValues[i].(styled)
		if !ok {
			v.value = pathValues[i]
		}
		values[i] = spellPath(p[1], call.fields(p[1], v.value, v.style|Required), v.style)
	}
	path, err := c.Routes.path(method, template, values)
	call.refuse(InvalidArgument, err)
	if call.request.AtOrigin = !strings.HasPrefix(template, basePrefix+"/"); !call.request.AtOrigin {
		path = strings.TrimPrefix(path, basePrefix)
	}
	call.request.Path = path
	return call
}

func (c *Call) refuse(cause Cause, err error) {
	if err != nil && c.fault == nil {
		c.fault = &Fault{Cause: cause, Message: c.request.Operation + ": " + err.Error()}
	}
}

// fields returns the scalars of a parameter, and refuses a value that cannot be sent.
func (c *Call) fields(name string, value any, style Style) []field {
	raw, err := encode(value)
	fields := flatten(field{name: name}, raw, style)
	switch {
	case err != nil:
		c.refuse(InvalidArgument, fmt.Errorf("parameter %q: %w", name, err))
	case style.has(Required) && (fields == nil || string(raw) == `""` && !style.has(AsJSON)):
		c.refuse(InvalidArgument, fmt.Errorf("parameter %q is required, and is empty", name))
	}
	return fields
}

// Query adds a query parameter, unless its value is absent, null or an empty list.
func (c *Call) Query(name string, value any, styles ...Style) {
	style := combine(styles)
	c.query = append(c.query, spellQuery(name, c.fields(name, value, style), style)...)
}

// Header adds a header, unless its value is absent, null or an empty list. Each item of a list gets a line.
func (c *Call) Header(name string, value any, styles ...Style) {
	style := combine(styles)
	switch fields := c.fields(name, value, style); {
	case isObject(fields) && style.has(Exploded):
		c.addHeader(name, join(fields, strings.Clone, ",", "="))
	case isObject(fields):
		c.addHeader(name, join(fields, strings.Clone, ",", ","))
	default:
		for _, f := range fields {
			c.addHeader(name, f.text)
		}
	}
}

func (c *Call) addHeader(name, value string) {
	if strings.ContainsFunc(value, unicode.IsControl) {
		c.refuse(HeaderInvalid, fmt.Errorf("header %q holds a control character", name))
	}
	c.request.Header.Add(name, value)
}

// Cookie adds a cookie, unless its value is absent, null or an empty list.
func (c *Call) Cookie(name string, value any, styles ...Style) {
	style := combine(styles)
	fields := c.fields(name, value, style)
	if style.has(Commas) && fields != nil {
		fields = []field{{name: name, text: join(fields, strings.Clone, ",", ",")}}
	}
	for _, f := range fields {
		cookie := &http.Cookie{Name: f.name, Value: f.text}
		if cookie.Valid() != nil {
			c.refuse(HeaderInvalid, fmt.Errorf("cookie %q holds a character that a cookie cannot", name))
			return
		}
		(&http.Request{Header: c.request.Header}).AddCookie(cookie)
	}
}

// Body is [Call.OptionalBody] for a body that the operation requires.
func (c *Call) Body(mediaType string, value any) {
	if c.OptionalBody(mediaType, value); c.request.Body == nil {
		c.refuse(InvalidArgument, errNoBody)
	}
}

// OptionalBody sets the body, unless the value is nil or absent. A [*Content] is
// sent as it is. Any other value is encoded as a form or as JSON, by the media type.
func (c *Call) OptionalBody(mediaType string, value any) {
	content, encoded := value.(*Content)
	if !encoded {
		content = c.encodeBody(mediaType, value)
	}
	if content == nil {
		return
	}
	mediaType = cmp.Or(content.Type, mediaType)
	if essence, params, _ := mime.ParseMediaType(mediaType); strings.Contains(essence, "*") ||
		strings.HasPrefix(essence, "multipart/") && params["boundary"] == "" {
		c.refuse(InvalidArgument, fmt.Errorf("%q does not say how to read the body: set the Type of the content", mediaType))
	}
	if c.request.Body = content.Data; content.Data == nil {
		c.request.Body = []byte{}
	}
	c.addHeader("Content-Type", mediaType)
}

func (c *Call) encodeBody(mediaType string, value any) *Content {
	raw, err := encode(value)
	c.refuse(InvalidArgument, err)
	switch opt, isOpt := value.(interface{ IsNull() bool }); {
	case isOpt && opt.IsNull():
		return &Content{Data: []byte("null")}
	case raw == nil:
		return nil
	case strings.HasPrefix(strings.ToLower(mediaType), "application/x-www-form-urlencoded"):
		raw = []byte(strings.Join(spellQuery("", flatten(field{}, raw, 0), 0), "&"))
	}
	return &Content{Data: raw}
}

// Content is a request body that the caller has encoded.
type Content struct {
	// Type is the Content-Type. Empty means the contract's, which is not enough
	// for a multipart body: use [mime/multipart.Writer.FormDataContentType].
	Type string
	Data []byte
}

// Accept sets the Accept header. Without it a call asks for application/json, or for anything if it may answer a file.
func (c *Call) Accept(mediaTypes string) { c.addHeader("Accept", mediaTypes) }

// Once marks a request that must not be sent again once it may have been carried out.
func (c *Call) Once() { c.request.Once = true }

// Keep has [Call.Do] store the reply's status and headers in *reply.
func (c *Call) Keep(reply *Reply) { c.reply = reply }

// Request returns the request without sending it, or the error for the first argument that was refused.
func (c *Call) Request() (*Request, error) {
	if c.fault != nil {
		return nil, c.sender.Fail(c.fault)
	}
	c.request.Query = strings.Join(c.query, "&")
	return &c.request, nil
}
