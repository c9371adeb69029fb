package dfo

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
)

// Search reads a question in plain words. It takes at most 60 s unless ctx has a deadline.
func (c *Client) Search(ctx context.Context, question string) (*Answer, error) {
	return c.SearchStream(ctx, question, nil)
}

// SearchStream is [Client.Search], and calls report with each event as the server
// works. A retry reports its events from the start, and a server that does not
// stream reports none.
func (c *Client) SearchStream(ctx context.Context, question string, report func(Event)) (*Answer, error) {
	if strings.TrimSpace(question) == "" || !utf8.ValidString(question) {
		return nil, errorf(codes.InvalidArgument, "the question is blank or is not UTF-8; ask one in plain words")
	}
	return c.newCall().ask(ctx, &wire.RawTextInput{Query: question}, report)
}

// ask posts one input to Search.
func (c *call) ask(ctx context.Context, input wire.SearchResolveRequestInput, report func(Event)) (*Answer, error) {
	s := c.sender()
	s.onEvent = report
	response, err := s.api().Search.Resolve(ctx, &wire.SearchResolveRequest{Input: input})
	if err != nil {
		return nil, err
	}
	answer, fault := c.readAnswer(response, s.last.Header.Get(traceHeader))
	if fault != nil {
		return nil, fault.describing(s.last)
	}
	answer.Warnings = c.warnings
	return answer, nil
}
