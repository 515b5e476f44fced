package daemon

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

type media map[string]struct{ Schema json.RawMessage }

type operation struct {
	OperationID string
	Right       right  `json:"x-usher-right"`
	TokenRight  string `json:"x-usher-token-right"`
	Parameters  []struct {
		In, Name string
		Schema   struct{ Type, Format string }
	}
	RequestBody struct{ Content media }
	Responses   map[string]struct{ Content media }
}

// description is what the daemon serves, read without the package that wrote it.
type description struct {
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]map[string]any }
}

func (u *tenant) description() (d description) {
	if err := json.Unmarshal([]byte(u.do("GET /v1/openapi.json", "")), &d); err != nil {
		u.t.Fatal(err)
	}
	for _, schema := range d.Components.Schemas {
		schema["additionalProperties"] = false // so that a field which is not described fails
	}
	return d
}

func (d description) operation(pattern string) operation {
	method, path, _ := strings.Cut(pattern, " ")
	return d.Paths[path][strings.ToLower(method)]
}

func (d description) validate(schema json.RawMessage, text string) error {
	whole := must(json.Marshal(map[string]any{"allOf": []any{schema}, "$defs": d.Components.Schemas}))
	var parsed jsonschema.Schema
	var value any
	if err := json.Unmarshal([]byte(strings.ReplaceAll(string(whole), "#/components/schemas/", "#/$defs/")), &parsed); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return must(parsed.Resolve(nil)).Validate(value)
}

// check makes the request "METHOD PATH BODY", holds the response to the description, and returns it.
func (d description) check(u *tenant, line string) (pattern string, status int, body string) {
	method, rest, _ := strings.Cut(line, " ")
	path, content, _ := strings.Cut(rest, " ")
	request := must(http.NewRequestWithContext(u.t.Context(), method, "http://usher"+path, strings.NewReader(content)))
	request.Header.Set("Upgrade", "rfb")
	request.Header.Set("Usher-Run", u.run)
	mux := http.NewServeMux()
	for _, r := range routes {
		mux.Handle(r.pattern, http.NotFoundHandler())
	}
	_, pattern = mux.Handler(request)
	response, err := u.raw.RoundTrip(request)
	if err != nil {
		u.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()

	op := d.operation(pattern)
	described, ok := op.Responses[fmt.Sprint(response.StatusCode)]
	if response.StatusCode >= http.StatusBadRequest {
		described, ok = op.Responses["default"]
	} else if schema := op.RequestBody.Content["application/json"].Schema; schema != nil {
		if err := d.validate(schema, content); err != nil {
			u.t.Errorf("%s is taken, against its description: %v", line, err)
		}
	}
	if ok && response.StatusCode == http.StatusSwitchingProtocols {
		return pattern, response.StatusCode, ""
	}
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	medium, ok := described.Content[kind]
	if !ok {
		u.t.Errorf("%s gives %s as %s, which is not described", line, response.Status, kind)
	}
	if medium.Schema == nil {
		return pattern, response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
	values, decoder := 1, json.NewDecoder(response.Body)
	if pattern == "GET /v1/events" && kind == "application/jsonl" && strings.HasSuffix(path, "after=0") {
		values = 3 // one of each kind
	}
	for range values {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if body = string(value); err == nil {
			err = d.validate(medium.Schema, body)
		}
		if err != nil {
			u.t.Errorf("%s gives %.500s, against its description: %v", line, body, err)
		}
	}
	return pattern, response.StatusCode, body
}

var emptyTar = string(make([]byte, 1024))

// tour has requests that succeed, in this order. Each GET that names at most a seat is added to it.
// ID and HASH are those of the last reply that had them, and ARCHIVE is a seat's.
var tour = []string{
	`POST /v1/seats {"name": "b", "size": [320, 240], "allow": ["example.com"]}`,
	`POST /v1/contract {"name": "c"}`,
	`POST /v1/seats/b/resize {"size": [400, 300]}`,
	`POST /v1/seats/b/pause`, `POST /v1/seats/b/resume`, `POST /v1/seats/b/reset`,
	`POST /v1/seats/b/take {}`, `POST /v1/seats/b/say {"text": "hello"}`, `POST /v1/seats/b/release {}`,
	"PUT /v1/seats/b/files " + emptyTar,
	`PUT /v1/seats/b/work?copied=true {"folder": "/none"}`, "POST /v1/seats/b/work/sync " + emptyTar,
	`POST /v1/seats/b/work/checks {"folder": "/none", "untouched": true, "difference_count": 0,
		"before": {"tracked": "", "untracked": "", "paths": 0}, "after": {"tracked": "", "untracked": "", "paths": 0}}`,
	`POST /v1/seats/b/see {"image": true}`,
	`POST /v1/seats/b/act {"steps": [{"do": "clipboard", "text": "a"}, {"do": "clipboard"}], "image": true}`,
	`POST /v1/seats/b/sh {"command": "echo a > a"}`,
	`POST /v1/seats/b/proposal/offer`, `POST /v1/proposals/offer`,
	`POST /v1/seats/b/proposal/events {"event": "apply failed", "commit": 1, "hash": "HASH"}`,
	`POST /v1/seats/b/fork {"name": "c"}`, `DELETE /v1/seats/c?purge=true`,
	`POST /v1/import?settings={"name":"c"} ARCHIVE`,
	`POST /v1/seats/b/history/undo`, `POST /v1/seats/b/history/rollback {"to": "1"}`,
	`POST /v1/seats/b/history/branch {"branch": "x"}`, `POST /v1/seats/b/history/commit {}`,
	`POST /v1/seats/b/history/branch {"branch": "y"}`, `POST /v1/seats/b/history/discard {}`,
	`POST /v1/seats/b/secrets {"name": "s", "value": "a long password"}`, `DELETE /v1/seats/b/secrets/s`,
	`POST /v1/seats/b/memory {"texts": ["a note"]}`, `POST /v1/seats/b/memory/remove {"ids": ["n1"]}`,
	`POST /v1/seats/b/ask {"for": "host", "hosts": ["example.org"], "text": "why"}`,
	`GET /v1/inbox/ID`, `POST /v1/inbox/ID {"status": "denied"}`,
	`POST /v1/seats/b/wakes {"when": "in 100h", "task": "wait", "model": "openai:none"}`, `GET /v1/wakes/ID`, `DELETE /v1/wakes/ID`,
	`POST /v1/watch {}`, `POST /v1/seats/b/watch {}`, `DELETE /v1/seats/b/watch`, `DELETE /v1/watch`,
	`POST /v1/runs?lead=true {"seat": "b", "task": "t"}`,
	`POST /v1/runs {"seat": "b", "task": "t"}`, `POST /v1/runs/ID/events {"kind": "usage", "cost": 0.5}`,
	`POST /v1/runs/ID/stop`, `GET /v1/runs/ID`,
	`POST /v1/tokens {"name": "t", "seats": ["b"], "rights": ["watch"], "expires": "2100-01-01T00:00:00Z"}`, `GET /v1/tokens`, `DELETE /v1/tokens/t`,
	`POST /v1/images/prune`,
	`GET /v1/events?after=0`,
}

// untoured are the routes whose success the tour cannot have.
var untoured = []string{
	"POST /v1/inbox/{id}/resend", "POST /v1/inbox/{id}/drop", // they need a delivery that failed
	// These need a mirror, and tests/packages_test.go has one.
	"POST /v1/images", "POST /v1/images/{id}/add", "POST /v1/images/{id}/upgrade", "POST /v1/images/{id}/rollback", "DELETE /v1/images/{id}",
	"POST /v1/stop", // it would keep this process's end of the connection open
}

func TestTheDescriptionHoldsForEveryRouteAndItsRealReplies(t *testing.T) {
	u := startShared(t)[0]
	d := u.description()
	lines := append(slices.Clone(tour), "GET /v1/runs/"+u.run+"/frames")
	archive := u.do("GET /v1/seats/"+u.seat+"/export", "")
	waiting, ids := map[string]bool{}, map[string]bool{}
	for _, r := range routes {
		op := d.operation(r.pattern)
		if op.Right != r.right || ids[op.OperationID] {
			t.Errorf("%s is described as %q, with the right %q", r.pattern, op.OperationID, op.Right)
		}
		ids[op.OperationID], waiting[r.pattern] = true, !slices.Contains(untoured, r.pattern)
		if line := strings.ReplaceAll(r.pattern, "{seat}", u.seat); strings.HasPrefix(line, "GET") && !strings.Contains(line, "{") {
			lines = append(lines, line)
		}
	}
	var last struct{ ID, Hash string }
	for _, line := range lines {
		pattern, status, body := d.check(u, strings.NewReplacer("ID", last.ID, "HASH", last.Hash, "ARCHIVE", archive).Replace(line))
		if status >= http.StatusBadRequest {
			t.Errorf("%s gives %d %s", line, status, body)
		}
		_ = json.Unmarshal([]byte(body), &last) // not every reply has them
		delete(waiting, pattern)
	}
	for pattern, wanted := range waiting {
		if wanted {
			t.Errorf("no request has tried %s; add one to tour", pattern)
		}
	}
	if _, _, body := d.check(u, `POST /v1/seats/a/act {"steps": [{"do": "wait", "ms": 1}, {"do": "click", "on": "button:None"}]}`); !strings.Contains(body, `"done":1`) {
		t.Errorf("a batch that failed gives %s", body)
	}
}

func TestEveryRouteTakesTheFieldsAndParametersThatAreDescribed(t *testing.T) {
	u := startShared(t)[0]
	d := u.description()
	for _, r := range routes {
		op, line := d.operation(r.pattern), placeholder.ReplaceAllString(strings.ReplaceAll(r.pattern, "{seat}", u.seat), u.run)
		if schema := op.RequestBody.Content["application/json"].Schema; schema != nil {
			var ref struct {
				To string `json:"$ref"`
			}
			_ = json.Unmarshal(schema, &ref)
			described, _ := d.Components.Schemas[strings.TrimPrefix(ref.To, "#/components/schemas/")]["properties"].(map[string]any)
			// Fields are checked in the order of their names, so the last is the one that is refused.
			body := map[string]any{"~": nil}
			for name := range described {
				body[name] = nil
			}
			if _, _, reply := d.check(u, line+" "+string(must(json.Marshal(body)))); len(described) == 0 || !strings.Contains(reply, `unknown field \"~\"`) {
				t.Errorf("%s answers the fields of %s with %s", r.pattern, ref.To, reply)
			}
		}
		for _, p := range op.Parameters {
			if p.In != "query" {
				continue
			}
			_, _, reply := d.check(u, line+"?"+p.Name+"=x {}")
			for words, described := range map[string]bool{
				"true or false": p.Schema.Type == "boolean", "a whole number": p.Schema.Type == "integer",
				"a number": p.Schema.Type == "number", "a time": p.Schema.Format == "date-time",
			} {
				if strings.Contains(reply, p.Name+" must be "+words) != described {
					t.Errorf("%s describes %s as %v, and answers x with %.200s", r.pattern, p.Name, p.Schema, reply)
				}
			}
		}
	}
}
