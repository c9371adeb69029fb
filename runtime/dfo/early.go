package dfo

// Error is the error of every call.
type Error struct {
	Code    string
	Message string
}

func (e *Error) Error() string { return "dfo: " + e.Message + " [" + e.Code + "]" }

// NewError returns an error that the client raises itself.
func NewError(code, message string, _ error) *Error { return &Error{Code: code, Message: message} }

// Gap is a part of a question without a reading.
type Gap struct {
	Part int
	Kind string
}

// Warning is something to know about a result.
type Warning struct{ Class, Code, Message string }
