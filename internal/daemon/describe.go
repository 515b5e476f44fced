package daemon

import (
	"encoding/json"

	"usher/internal/daemon/openapi"
	"usher/protocols"
)

// The table cannot name a handler that reads it, so this route joins it afterwards.
func init() {
	routes = append(routes, route{"GET /v1/openapi.json", watch, nil, (*server).describe, openapi.Of[none, map[string]json.RawMessage]("describe API")})
}

func (s *server) describe(*request) (any, error) {
	described := make([]openapi.Route, len(routes))
	for i, r := range routes {
		described[i] = openapi.Route{Shape: r.shape, Pattern: r.pattern, Right: string(r.right), TokenRight: tokenRight(r), Query: r.query}
	}
	for _, p := range probes {
		described = append(described, p.described())
	}
	return openapi.Describe(s.about.Version, described), nil
}

func (*server) listTools(*request) (any, error) { return protocols.Tools(), nil }
