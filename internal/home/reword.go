package home

import (
	"errors"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"

	"usher/internal/lazy"
)

// wrongType matches an error for which the TOML library has no type of its own.
var wrongType = lazy.Regexp(`^toml: (?:(line \d+) )?\(last key "(.+)"\): incompatible types: TOML value has type (.+); destination has type (\w+)$`)

var typeNames = map[string]string{
	"string": "text in double quotes", "integer": "a whole number without quotes", "float": "a number without quotes",
	"boolean": "true or false, without quotes", "slice": `a list, such as ["a", "b"]`, "map": "a table",
}

// reword gives the commonest slips in a configuration their cure. The library's own
// words name Go's types, and quote the start of a bare value, which may be a key.
func reword(err error) error {
	if syntax, ok := errors.AsType[toml.ParseError](err); ok && strings.HasPrefix(syntax.Message, "expected value") {
		return fmt.Errorf(`line %d: %s has no value that can be read; put text in straight double quotes, as in "text"`, syntax.Position.Line, syntax.LastKey)
	}
	match := wrongType().FindStringSubmatch(err.Error())
	if match == nil || typeNames[match[4]] == "" {
		return err
	}
	line, key, given, wanted := match[1], match[2], match[3], match[4]
	if key == "model" && strings.HasPrefix(given, "map") {
		return errors.New(`model is a spec, such as "openai:MODEL"; a model's table starts with [models.NAME]`)
	}
	return errors.New(strings.TrimPrefix(line+": ", ": ") + key + " must be " + typeNames[wanted])
}
