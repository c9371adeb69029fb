package rest

import (
	"context"
	"crypto/sha256"
	"iter"

	"github.com/dfogen/dfogen/runtime/codec"
)

// lastResponse is the context key under which [Pages] learns the response
// behind a page, so that its faults can carry that response's trace id.
type lastResponse struct{}

// Pages yields the page at the first cursor and each page after it. Iteration
// stops at the first error. If the server repeats a cursor, or sends one of the
// wrong type, it yields a [ContractViolation].
//
// next returns the field of a page that holds its next_cursor; get fetches the
// page after the given one, or the first page after nil.
func Pages[P, C, N any](
	ctx context.Context, c Client, first C, next func(page *P) *N, get func(ctx context.Context, previous *P) (*P, error),
) iter.Seq2[*P, error] {
	return func(yield func(*P, error) bool) {
		var response *Response
		ctx := context.WithValue(ctx, lastResponse{}, &response)
		fail := func(problem string) {
			const pointer = "/next_cursor"
			yield(nil, c.Sender.Fail(&Fault{
				Cause: ContractViolation, Message: "a page's next_cursor " + problem, Pointer: pointer, Response: response,
			}))
		}
		start, _ := encode(first)                                      // if it cannot be encoded, get says so
		seen := map[[sha256.Size]byte]bool{sha256.Sum256(start): true} // by digest, as a cursor may be long
		for page := (*P)(nil); ; {
			var err error
			if page, err = get(ctx, page); page == nil && err == nil || !yield(page, err) || err != nil {
				return // a reply with no body is no page
			}
			cursor, _ := encode(*next(page)) // what was decoded can be encoded
			switch state := codec.StateOf(page, next(page)); {
			case state == codec.WrongType:
				fail("is of the wrong type")
				return
			case state != codec.Present || string(cursor) == `""`:
				return
			case seen[sha256.Sum256(cursor)]:
				fail("repeats an earlier one")
				return
			}
			seen[sha256.Sum256(cursor)] = true
		}
	}
}

// Items yields each item of each page, and then the error that ended the pages, if one did.
func Items[P, T any](pages iter.Seq2[*P, error], items func(page *P) []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, err := range pages {
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items(page) {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}
