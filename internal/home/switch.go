package home

import (
	"fmt"
	"strings"
)

// Switch is On or Off, or "" if it was not set.
type Switch string

// The two positions of a Switch.
const (
	On  Switch = "on"
	Off Switch = "off"
)

// Set parses text.
func (s *Switch) Set(text string) error {
	switch strings.ToLower(text) {
	case "on", "true", "yes", "1":
		*s = On
	case "off", "false", "no", "0":
		*s = Off
	default:
		return fmt.Errorf(`a switch is "on" or "off", not %.40q`, text)
	}
	return nil
}

// UnmarshalText is Set, for the configuration.
func (s *Switch) UnmarshalText(text []byte) error { return s.Set(string(text)) }
