package protocols

import "fmt"

// Code says what kind of failure an Error is.
type Code string

// The kinds of failure.
const (
	BadRequest        Code = "bad_request"
	NoSeat            Code = "no_seat"
	NotFound          Code = "not_found"
	Ambiguous         Code = "ambiguous"
	StaleRef          Code = "stale_ref"
	Covered           Code = "covered"
	Disabled          Code = "disabled"
	Interrupted       Code = "interrupted"
	Timeout           Code = "timeout"
	SeatHeld          Code = "seat_held"
	Denied            Code = "denied"
	Limit             Code = "limit"
	LedgerUnavailable Code = "ledger_unavailable"
	// Internal is a fault of Usher or its machine, not of the request.
	Internal Code = "internal"
)

// Error is a failure that the API reports. Its message says what to do next.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Errorf returns an *Error with a formatted message.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Failure is the body of a failed request. When a batch of steps fails, it also
// says how far the batch came and what the screen shows.
type Failure struct {
	Error *Error `json:"error"`
	*ActReply
}
