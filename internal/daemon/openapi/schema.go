package openapi

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"usher/protocols"
)

var (
	failure = reflect.TypeFor[protocols.Failure]()

	text   = object{"type": "string"}
	moment = object{"type": "string", "format": "date-time"}
)

// special has the types whose JSON does not follow from their kind.
var special = map[reflect.Type]object{
	reflect.TypeFor[time.Time]():       moment,
	reflect.TypeFor[json.RawMessage](): {},
	reflect.TypeFor[[]byte]():          {"type": "string", "contentEncoding": "base64"},
	reflect.TypeFor[protocols.Hosts](): {"type": "array", "items": text},
	reflect.TypeFor[protocols.Value](): {"type": []string{"string", "number", "boolean"}},
}

// schemas are a description's components: the named structs that it has met.
type schemas map[string]object

// of returns the schema of what encoding/json makes of a type.
func (s schemas) of(t reflect.Type) object {
	if schema, ok := special[t]; ok {
		return schema
	}
	switch t.Kind() {
	case reflect.Pointer:
		return s.of(t.Elem())
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.String:
		return text
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint32, reflect.Uint64:
		return object{"type": "integer"}
	case reflect.Float64:
		return object{"type": "number"}
	case reflect.Array:
		return object{"type": "array", "items": s.of(t.Elem()), "minItems": t.Len(), "maxItems": t.Len()}
	case reflect.Slice:
		return object{"type": "array", "items": s.of(t.Elem())}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case reflect.Struct:
		if t.Name() == "" {
			return s.ofStruct(t)
		}
		if _, met := s[t.Name()]; !met {
			s[t.Name()] = nil // it may contain itself
			s[t.Name()] = s.ofStruct(t)
		}
		return object{"$ref": "#/components/schemas/" + t.Name()}
	default:
		panic("openapi: no schema for " + t.String())
	}
}

// ofStruct leaves the object open, as a later daemon may add fields to a reply.
func (s schemas) ofStruct(t reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		schema, omitted := s.of(field.Type), strings.Contains(options, "omit")
		if kind := field.Type.Kind(); !omitted && (kind == reflect.Slice || kind == reflect.Map || kind == reflect.Pointer) {
			schema = object{"anyOf": []object{schema, {"type": "null"}}}
		}
		properties[name] = schema
		behindPointer := len(field.Index) > 1 && t.Field(field.Index[0]).Type.Kind() == reflect.Pointer
		if !omitted && !behindPointer {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}
