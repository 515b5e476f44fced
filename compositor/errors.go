package compositor

import "errors"

// The errors of a Seat's methods.
var (
	ErrClosed   = errors.New("the seat is closed")
	ErrStalled  = errors.New("the application is not reading its input")
	ErrNoFocus  = errors.New("no window has the keyboard focus")
	ErrNoWindow = errors.New("the window is gone")
	ErrNotText  = errors.New("the clipboard holds something other than text")
	ErrTooLarge = errors.New("the clipboard text is over the limit of 1 MiB")
)
