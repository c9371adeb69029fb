package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec"
)

// Reply is the status and the headers of a reply.
type Reply struct {
	Status int
	Header http.Header // without the Location of a [Redirect]
}

// File is a reply whose body is not decoded. Data is empty when there is none, as after a HEAD request.
type File struct {
	Reply
	Data []byte
}

// Redirect says where a file is. A gateway may follow the redirect itself, and
// then File holds the file and there is no location.
type Redirect struct {
	File     *File
	location func() string // a func, because fmt never prints what one holds
}

// Location returns the URL as the server spelled it, or "". It may be relative,
// and its query may be a signature, so send it no key and keep it out of logs.
func (r *Redirect) Location() string {
	if r.location == nil {
		return ""
	}
	return r.location()
}

// Outcome is one way for a call to succeed: a status, and where its body goes.
type Outcome struct {
	status int  // or 2 or 3 for a whole class
	json   bool // the reply may be JSON
	binary bool // the reply may be a file
	read   func(*Response) error
}

// JSON decodes the body of this status into *into, and checks it. For the class
// 2 it leaves *into alone after 204 and 205, which never have a body.
func JSON[T any](status int, into *T, checks ...func(T) error) Outcome {
	return Outcome{status: status, json: true, read: func(r *Response) error {
		if r.Status == http.StatusNoContent || r.Status == http.StatusResetContent {
			return nil
		}
		if err := codec.Unmarshal(r.Body, into); err != nil {
			return fmt.Errorf("its body is not the JSON expected: %w", err)
		}
		for _, check := range checks {
			if err := check(*into); err != nil {
				return err
			}
		}
		return nil
	}}
}

// Untyped takes a body of which the contract says nothing, as FastAPI's does for
// a route without a return type. Only one that is labelled JSON must be JSON.
func Untyped(status int, into *json.RawMessage) Outcome {
	decode := JSON(status, into).read
	return Outcome{status: status, json: true, binary: true, read: func(r *Response) error {
		if len(r.Body) > 0 && isJSON(r.Header.Get("Content-Type")) {
			return decode(r)
		}
		*into = r.Body
		return nil
	}}
}

// Bytes takes the body of this status as it is.
func Bytes(status int, into **File) Outcome {
	return Outcome{status: status, binary: true, read: func(r *Response) error {
		*into = &File{Reply: Reply{r.Status, r.Header}, Data: r.Body}
		return nil
	}}
}

// Moved takes the Location of this status.
func Moved(status int, into **Redirect) Outcome {
	return Outcome{status: status, read: func(r *Response) error {
		location := r.Header.Get("Location")
		if location == "" {
			return errors.New("it has no Location")
		}
		*into = &Redirect{location: func() string { return location }}
		return nil
	}}
}

// Followed takes the file that a gateway answers in place of a redirect.
func Followed(into **Redirect) Outcome {
	return Outcome{status: http.StatusOK, binary: true, read: func(r *Response) error {
		*into = new(Redirect)
		return Bytes(r.Status, &(*into).File).read(r)
	}}
}

// Empty accepts this status and reads no body.
func Empty(status int) Outcome {
	return Outcome{status: status, read: func(*Response) error { return nil }}
}

// Result makes the call, and returns *out once one of the outcomes has filled it.
func Result[T any](ctx context.Context, call *Call, out *T, outcomes ...Outcome) (T, error) {
	if err := call.Do(ctx, outcomes...); err != nil {
		var zero T
		return zero, err
	}
	return *out, nil
}

// Do makes the call and reads the reply by the outcome of its status.
func (c *Call) Do(ctx context.Context, outcomes ...Outcome) error {
	req, err := c.Request()
	if err != nil {
		return err
	}
	req.Binary = slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.binary })
	if req.Header.Get("Accept") == "" && !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.binary && !o.json }) {
		c.Accept("application/json")
	}
	r, err := c.sender.Send(ctx, req)
	if err != nil {
		return err
	}
	if last, ok := ctx.Value(lastResponse{}).(**Response); ok {
		*last = r
	}
	if err := read(r, outcomes); err != nil {
		return c.sender.Fail(faultOf(c.request.Operation, r, err))
	}
	if c.reply != nil {
		*c.reply = Reply{r.Status, r.Header}
		if r.Status/100 == 3 {
			c.reply.Header = r.Header.Clone()
			c.reply.Header.Del("Location")
		}
	}
	return nil
}

func read(r *Response, outcomes []Outcome) error {
	for _, status := range []int{r.Status, r.Status / 100} {
		matches := slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return o.status != status })
		if len(matches) == 0 {
			continue
		}
		// One status may answer JSON or a file. Only then does the media type matter.
		if matches[0].json && len(matches) > 1 && !isJSON(r.Header.Get("Content-Type")) {
			return matches[1].read(r)
		}
		return matches[0].read(r)
	}
	return errors.New("the operation does not answer this status")
}

func isJSON(contentType string) bool {
	media, _, _ := mime.ParseMediaType(contentType)
	return media == "application/json" || strings.HasSuffix(media, "+json")
}

func faultOf(operation string, r *Response, err error) *Fault {
	fault := &Fault{
		Cause:    UnexpectedResponse,
		Message:  fmt.Sprintf("%s answered %d, but %v", operation, r.Status, err),
		Response: r,
	}
	if violation, ok := errors.AsType[*codec.Violation](err); ok {
		fault.Cause, fault.Pointer = ContractViolation, violation.Pointer
	} else if errors.As(err, new(*codec.KindError)) {
		fault.Cause = ContractViolation
	}
	return fault
}
