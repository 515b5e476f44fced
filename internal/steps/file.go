// Package steps reads and writes files of saved tool calls: those that usher play
// takes, that a run is exported as, and that solve the tasks of a suite.
//
// Check judges a batch's steps for a file and for a seat alike.
//
// A file is JSON lines. Where an export could not learn a call from the ledger, the
// file says so in that place, and is refused until a person has filled the gap.
package steps

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"usher/internal/suggest"
	"usher/protocols"
)

const (
	version = 1
	// MaxFile is the size of the largest file, in bytes.
	MaxFile = 64 << 20
)

// Call is a line of a file.
type Call struct {
	Line int             `json:"-"`
	Tool string          `json:"tool,omitempty"`
	Args json.RawMessage `json:"args,omitempty"`
	// Exit is a status that the command may end with, beside 0.
	Exit int `json:"exit,omitempty"`
	// Missing says what an export could not write here, and what to do about it.
	Missing string `json:"missing,omitempty"`
}

// Text returns a file's content as UTF-8 with plain line ends, however an editor saved it.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data) // these decoders refuse nothing
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
}

// Parse reads and checks a whole file.
func Parse(name string, data []byte) ([]Call, error) {
	var calls []Call
	number, first := 0, true
	for line := range bytes.Lines(Text(data)) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		call, err := parseCall(line, first)
		if refusal, ok := errors.AsType[*protocols.Error](err); ok {
			err = errors.New(refusal.Message)
		}
		if err != nil {
			return nil, protocols.Errorf(protocols.BadRequest, "%s, line %d: %v", name, number, err)
		}
		if call.Tool != "" {
			call.Line = number
			calls = append(calls, call)
		}
		first = false
	}
	if len(calls) == 0 {
		return nil, protocols.Errorf(protocols.BadRequest, `%s has no calls; write one on each line, such as {"tool": "see"}`, name)
	}
	return calls, nil
}

// parseCall reads a line. For the one that gives the version, the call has no tool.
func parseCall(line []byte, first bool) (call Call, err error) {
	var header struct {
		Version any `json:"version"`
	}
	if json.Unmarshal(line, &header) == nil && header.Version != nil {
		switch given, isNumber := header.Version.(float64); {
		case !first:
			return call, errors.New("only the first line can give the version")
		case !isNumber:
			return call, fmt.Errorf(`the version is a number; write {"version": %d}`, version)
		case given != version:
			return call, fmt.Errorf("the file has version %g, and this Usher plays version %d; upgrade Usher", given, version)
		case protocols.Decode(line, &header) != nil:
			return call, errors.New("the version stands alone on its line; put the call on the next")
		}
		return call, nil
	}
	switch err := protocols.Decode(line, &call); {
	case !json.Valid(line):
		return call, fmt.Errorf(`this is not valid JSON (%w); write each call on one line, as {"tool": "sh", "args": {"command": "ls"}}`, json.Unmarshal(line, new(any)))
	case err != nil:
		return call, err
	case call.Missing != "":
		return call, fmt.Errorf(`%s, and then take "missing" out`, call.Missing)
	case call.Exit != 0 && call.Tool != "sh":
		return call, errors.New(`only sh has an "exit"; take it out`)
	}
	return call, checkCall(call.Tool, call.Args)
}

// checkCall finds the faults that show without a seat.
func checkCall(tool string, args json.RawMessage) error {
	switch tool {
	case "see":
		return protocols.Decode(args, new(protocols.SeeRequest))
	case "ask":
		return protocols.Decode(args, new(protocols.AskRequest))
	case "sh":
		var request protocols.ShRequest
		if err := protocols.Decode(args, &request); err != nil || request.Command != "" {
			return err
		}
		return errors.New(`sh needs a "command"`)
	case "act":
		var request protocols.ActRequest
		if err := protocols.Decode(args, &request); err != nil {
			return err
		}
		_, err := Check(request.Steps)
		return err
	case "":
		return errors.New(`"tool" is missing; a call looks like {"tool": "sh", "args": {"command": "ls"}}`)
	}
	return errors.New(suggest.Unknown("tool", tool, []string{"see", "act", "sh", "ask"}))
}

// Failed is the code of a command that ended with a status that it should not have.
const Failed protocols.Code = "failed"

// timedOut is the status of a command that ran out of time.
const timedOut = 124

// Fault says why no call should follow this one's reply, or is nil. refusal is the error in the reply.
func (c Call) Fault(reply json.RawMessage, refusal *protocols.Error) error {
	var got struct {
		Outcome  protocols.Outcome `json:"outcome"`
		Exit     int               `json:"exit"`
		TimedOut bool              `json:"timed_out"`
	}
	err := json.Unmarshal(reply, &got)
	switch {
	case refusal != nil:
		return refusal
	case got.Outcome == protocols.Hung:
		return protocols.Errorf(protocols.Timeout, "the application hung, and does not read its input")
	case got.TimedOut && c.Exit != timedOut:
		return protocols.Errorf(protocols.Timeout, `the command timed out; "timeout_s" gives it longer`)
	case got.Exit != 0 && got.Exit != c.Exit:
		return protocols.Errorf(Failed, "the command ended with status %d", got.Exit)
	}
	return err
}
