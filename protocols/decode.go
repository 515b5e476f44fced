package protocols

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"usher/internal/suggest"
)

// Decode reads a request into the struct that into points to, strictly: an
// unknown field is an error that names the nearest valid one. No bytes at all
// count as an empty object. Every error is an *Error.
func Decode(data []byte, into any) error {
	if len(data) > MaxRequest {
		return Errorf(Limit, "the request has over %d MiB; send less at once, or copy it in as a file", MaxRequest>>20)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if !utf8.Valid(data) {
		return Errorf(BadRequest, "the request is not UTF-8; encode it as UTF-8")
	}
	if err := checkFields(data, reflect.TypeOf(into).Elem(), ""); err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return Errorf(BadRequest, "the request is not valid JSON: %v", err)
	}
	return nil
}

// checkFields names the place of an unknown field, an array of the wrong length or
// a value of the wrong type. It leaves faults of syntax to json.Unmarshal.
func checkFields(data []byte, t reflect.Type, path string) error {
	if err := checkParts(data, t, path); err != nil {
		return err
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(data, reflect.New(t).Interface()))
	if !ok {
		return nil
	}
	what := "the request"
	if path != "" {
		what = fmt.Sprintf("%q", path)
	}
	if kind := t.Kind(); (kind == reflect.Map || kind == reflect.Slice || kind == reflect.Array) && wrong.Type == t.Elem() {
		what = "each item of " + what
	}
	return Errorf(BadRequest, "%s must be %s, not %.40s", what, describe(wrong.Type), wrong.Value)
}

func checkParts(data []byte, t reflect.Type, path string) error {
	switch t.Kind() {
	case reflect.Pointer:
		return checkFields(data, t.Elem(), path)
	case reflect.Array:
		if items, ok := parse[[]json.RawMessage](data); ok && items != nil && len(items) != t.Len() {
			return Errorf(BadRequest, "%q must be %s, not %d", path, describe(t), len(items))
		}
	case reflect.Slice:
		if t.Elem().Kind() != reflect.Struct {
			return nil
		}
		items, _ := parse[[]json.RawMessage](data)
		for i, item := range items {
			if err := checkFields(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		return checkObject(data, t, path)
	}
	return nil
}

func checkObject(data []byte, t reflect.Type, path string) error {
	known := map[string]reflect.Type{}
	for field := range t.Fields() {
		known[jsonName(field)] = field.Type
	}
	given, _ := parse[map[string]json.RawMessage](data)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		fieldType, ok := known[name]
		if !ok {
			message := suggest.Unknown("field", name, slices.Sorted(maps.Keys(known)))
			return Errorf(BadRequest, "%s", strings.TrimPrefix(path+": "+message, ": "))
		}
		if err := checkFields(given[name], fieldType, strings.TrimPrefix(path+"."+name, ".")); err != nil {
			return err
		}
	}
	return nil
}

func parse[T any](data []byte) (value T, ok bool) {
	ok = json.Unmarshal(data, &value) == nil
	return value, ok
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Array:
		return fmt.Sprintf("a list of %d whole numbers", t.Len())
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
