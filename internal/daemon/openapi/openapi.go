// Package openapi describes routes in OpenAPI 3.1. The schemas are read from the
// Go types that the routes decode and encode.
package openapi

import (
	"reflect"
	"regexp"
	"strings"

	"usher/protocols"
)

type object = map[string]any

// Shape is what a route takes and gives.
type Shape struct {
	name        string
	body, reply reflect.Type
}

// Of returns the shape of a route. Its name, such as "list seats", becomes the
// operation's id, which generated clients depend on. Body and Reply are JSON,
// unless they are one of the types below.
func Of[Body, Reply any](name string) Shape {
	return Shape{name, reflect.TypeFor[Body](), reflect.TypeFor[Reply]()}
}

type (
	// None is no body in a request, and {} in a reply.
	None = struct{}
	// Tar is a tar stream.
	Tar struct{}
	// Gzip is a seat's archive.
	Gzip struct{}
	// Image is the bytes of a PNG or a JPEG.
	Image struct{}
	// Text is plain text.
	Text struct{}
	// Upgrade is a switch to RFB.
	Upgrade struct{}
	// Lines is a stream with a T on each line.
	Lines[T any] struct{}
	// OneOrLines is a T, or a stream of them if the query asks for that.
	OneOrLines[T any] struct{}
)

// medium is a body that is not one JSON value.
type medium interface{ content(schemas) object }

func (Tar) content(schemas) object   { return object{"application/x-tar": object{}} }
func (Gzip) content(schemas) object  { return object{"application/gzip": object{}} }
func (Image) content(schemas) object { return object{"image/png": object{}, "image/jpeg": object{}} }
func (Text) content(schemas) object  { return object{"text/plain": object{}} }

func (Lines[T]) content(s schemas) object {
	return object{"application/jsonl": object{"schema": object{
		"description": "Each line is one of these. A failure is the last.",
		"anyOf":       []object{s.of(reflect.TypeFor[T]()), s.of(failure)},
	}}}
}

func (OneOrLines[T]) content(s schemas) object {
	content := Lines[T]{}.content(s)
	content["application/json"] = object{"schema": s.of(reflect.TypeFor[T]())}
	return content
}

func (s schemas) content(t reflect.Type) object {
	if m, ok := reflect.Zero(t).Interface().(medium); ok {
		return m.content(s)
	}
	return object{"application/json": object{"schema": s.of(t)}}
}

// Route is a line of the API.
type Route struct {
	Shape
	// Pattern is as for http.ServeMux, with a method.
	Pattern, Right string
	// TokenRight is the right that a token needs, and "" if none may use the route.
	TokenRight string
	Query      []string
}

// NoRight is the Right of a route that anybody may use.
const NoRight = "none"

// Describe returns the description of the routes, to be encoded as JSON.
func Describe(version string, routes []Route) any {
	s, paths := schemas{}, map[string]object{}
	for _, route := range routes {
		method, path, _ := strings.Cut(route.Pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = route.operation(s)
	}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title": "Usher", "version": version,
			"description": "Served on the Unix socket that `usher status --json` names. The kernel identifies the caller, and x-usher-right is the right that a route needs. " +
				"With `usher serve --listen`, the routes that have x-usher-token-right are also served over TLS, to a token with that right.",
		},
		"servers": []object{
			{"url": "http://usher", "description": "The Unix socket, which needs no token"},
			{"url": "https://{host}", "description": "The address of --listen", "variables": object{"host": object{"default": "localhost:7443"}}},
		},
		"paths":      paths,
		"components": object{"schemas": s, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}
}

func (r Route) operation(s schemas) object {
	words := strings.Fields(r.name)
	for i := 1; i < len(words); i++ {
		words[i] = capital(words[i])
	}
	responses := object{"default": object{"description": "A failure, whose message says what to do next", "content": s.content(failure)}}
	if r.reply == reflect.TypeFor[Upgrade]() {
		responses["101"] = object{"description": "RFB follows, for a request with `Connection: Upgrade` and `Upgrade: rfb`"}
	} else {
		responses["200"] = object{"description": "Success", "content": s.content(r.reply)}
	}
	operation := object{
		"operationId": strings.Join(words, ""), "summary": capital(r.name), "x-usher-right": r.Right,
		"responses": responses,
	}
	if r.TokenRight != "" {
		operation["x-usher-token-right"], operation["security"] = r.TokenRight, []object{{}, {"token": []string{}}}
	}
	if r.body != reflect.TypeFor[None]() {
		operation["requestBody"] = object{"required": true, "content": s.content(r.body)}
	}
	parameters := r.parameters()
	for _, tool := range protocols.Tools() {
		if tool.Name == r.name {
			operation["description"] = tool.Description
			parameters = append(parameters, parameter("header", protocols.HeaderRun, text), parameter("header", protocols.HeaderCall, text))
		}
	}
	operation["parameters"] = parameters
	return operation
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

func (r Route) parameters() []object {
	parameters := []object{}
	for _, match := range placeholder.FindAllStringSubmatch(r.Pattern, -1) {
		parameters = append(parameters, parameter("path", match[1], text))
	}
	for _, name := range r.Query {
		parameters = append(parameters, parameter("query", name, r.querySchema(name)))
	}
	return parameters
}

func parameter(in, name string, schema object) object {
	return object{"in": in, "name": name, "required": in == "path", "schema": schema}
}

func (r Route) querySchema(name string) object {
	switch name {
	case "all", "bare", "before", "copied", "lead", "names", "purge":
		return object{"type": "boolean"}
	case "after", "first", "last", "limit", "tokens":
		if name == "after" && r.reply == reflect.TypeFor[protocols.Notes]() {
			return text // a note's id
		}
		return object{"type": "integer", "minimum": 0}
	case "scale":
		return object{"type": "number"}
	case "since", "until":
		return moment
	}
	return text
}
