package rest

import "strings"

// Request returns the request without sending it, for a caller that reads the reply in a way of its own.
func (c *Call) Request() (*Request, error) {
	if c.fault != nil {
		return nil, c.sender.Fail(c.fault)
	}
	c.request.Query = strings.Join(c.query, "&")
	return &c.request, nil
}
