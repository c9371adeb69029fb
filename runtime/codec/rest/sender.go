// Package rest is what the generated api package links against: it builds a
// request from typed arguments, hands it to a [Sender] and reads the reply.
package rest

import (
	"context"
	"fmt"
	"net/http"
)

// Sender carries the requests of the api package. The dfo client is one.
type Sender interface {
	// Send makes the request and follows no redirect. It returns an error for a
	// status of 400 or more.
	Send(ctx context.Context, req *Request) (*Response, error)
	// Fail turns a fault that the api package found into the sender's own
	// kind of error.
	Fail(fault *Fault) error
}

// Request is one call of an operation.
type Request struct {
	Operation string // the contract's operationId
	Method    string
	Route     string // the contract's path template, such as /api/datasets/{id}
	Path      string // escaped, with a leading slash
	AtOrigin  bool   // Path starts at the origin's root, not at the base URL
	Query     string // escaped, without the question mark
	Header    http.Header
	Body      []byte // nil for none; Header holds its Content-Type
	Once      bool   // must not be sent again once it may have been carried out
	Binary    bool   // the reply may be a file, so the cap on JSON bodies does not apply
}

// Response is a reply with its body read and decompressed.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Format prints neither headers nor body: a Location may be a signed URL.
func (r Response) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "response %d, %d bytes", r.Status, len(r.Body))
}

// Cause is the kind of a [Fault], as one of the codes that a client raises itself.
type Cause string

// The causes of a [Fault].
const (
	InvalidArgument    Cause = "invalid_argument"    // nothing was sent
	HeaderInvalid      Cause = "header_invalid"      // nothing was sent
	UnexpectedResponse Cause = "unexpected_response" // a status or a body that the operation does not answer
	ContractViolation  Cause = "contract_violation"  // JSON that lacks what a client acts on
)

// Fault is a problem found before a request or in a successful reply.
type Fault struct {
	Cause    Cause
	Message  string
	Pointer  string    // of a contract violation
	Response *Response // nil when nothing was sent
}

func (f *Fault) Error() string { return f.Message + " [" + string(f.Cause) + "]" }
