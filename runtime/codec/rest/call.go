package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

var errNoBody = errors.New("the body is nil, and the operation needs one")

// Client starts the calls of one API.
type Client struct {
	Sender Sender
	Routes *Routes
}

// Call is a request being built. Its first fault is reported in place of sending it.
type Call struct {
	sender  Sender
	request Request
	query   []string
	reply   *Reply
	fault   *Fault
}

// Call starts a request for a route, with a value for each placeholder.
func (c Client) Call(operation, route string, pathValues ...any) *Call {
	method, template, _ := strings.Cut(route, " ")
	call := &Call{sender: c.Sender, request: Request{Operation: operation, Method: method, Header: http.Header{}}}
	values := make([]string, len(pathValues))
	for i, v := range pathValues {
		for _, p := range call.spell("path", v, Commas) {
			values[i] = p.value
		}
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

func (c *Call) spell(name string, value any, style Style) []pair {
	pairs, err := spell(name, value, style)
	if err != nil {
		c.refuse(InvalidArgument, fmt.Errorf("parameter %q: %w", name, err))
	}
	return pairs
}

// Query adds a query parameter, unless its value is absent or null.
func (c *Call) Query(name string, value any) { c.StyledQuery(name, value, Exploded) }

// StyledQuery is [Call.Query] in another style.
func (c *Call) StyledQuery(name string, value any, style Style) {
	for _, p := range c.spell(name, value, style) {
		c.query = append(c.query, url.QueryEscape(p.name)+"="+url.QueryEscape(p.value))
	}
}

// Header adds a header, unless its value is absent or null.
func (c *Call) Header(name string, value any) {
	for _, p := range c.spell(name, value, Commas) {
		c.addHeader(name, p.value)
	}
}

func (c *Call) addHeader(name, value string) {
	if strings.ContainsFunc(value, unicode.IsControl) {
		c.refuse(HeaderInvalid, fmt.Errorf("header %q holds a control character", name))
	}
	c.request.Header.Add(name, value)
}

// Cookie adds a cookie, unless its value is absent or null.
func (c *Call) Cookie(name string, value any) {
	for _, p := range c.spell(name, value, Commas) {
		cookie := &http.Cookie{Name: name, Value: p.value}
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

// OptionalBody sets a body, as a form or else as JSON, unless the value is nil.
func (c *Call) OptionalBody(mediaType string, value any) {
	raw, err := encode(value)
	if raw != nil && mediaType == "application/x-www-form-urlencoded" {
		raw, err = form(raw)
	}
	c.refuse(InvalidArgument, err)
	if raw != nil {
		c.Content(mediaType, &Content{Data: raw})
	}
}

// Content is a request body that is not JSON.
type Content struct {
	Type string // the Content-Type; empty for the one in the contract
	Data []byte
}

// Content sets a body that the caller encoded, unless it is nil.
func (c *Call) Content(mediaType string, content *Content) {
	if content != nil {
		c.request.Body = content.Data
		c.addHeader("Content-Type", cmp.Or(content.Type, mediaType))
	}
}

// Once marks a request that must not be repeated.
func (c *Call) Once() { c.request.Once = true }

// Keep has the reply's status and headers stored.
func (c *Call) Keep(reply *Reply) { c.reply = reply }
