package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"usher/protocols"
)

// NewSeat makes a seat.
func (c *Client) NewSeat(ctx context.Context, r protocols.SeatRequest) (protocols.Seat, error) {
	return exchange[protocols.Seat](ctx, c, http.MethodPost, "/seats", r)
}

// Seats lists the caller's seats.
func (c *Client) Seats(ctx context.Context) ([]protocols.Seat, error) {
	return exchange[[]protocols.Seat](ctx, c, http.MethodGet, "/seats", nil)
}

// RemoveSeat ends a seat's programs and removes it. Unless purge is set, its
// files stay for the next seat of that name.
func (c *Client) RemoveSeat(ctx context.Context, name string, purge bool) error {
	_, err := exchange[struct{}](ctx, c, http.MethodDelete, "/seats"+segment(name)+"?purge="+strconv.FormatBool(purge), nil)
	return err
}

// Seat is a handle on a seat.
type Seat struct {
	client *Client
	name   string
	path   string
}

// Seat returns a handle on the seat of that name, which need not exist yet.
func (c *Client) Seat(name string) *Seat {
	return &Seat{client: c, name: name, path: "/seats" + segment(name)}
}

// Info describes the seat.
func (s *Seat) Info(ctx context.Context) (protocols.Seat, error) {
	return exchange[protocols.Seat](ctx, s.client, http.MethodGet, s.path, nil)
}

// See reads the screen.
func (s *Seat) See(ctx context.Context, r protocols.SeeRequest) (protocols.SeeReply, error) {
	return use[protocols.SeeReply](ctx, s, "see", r)
}

// Act does a batch of steps. When a step fails, the reply still says how far
// the batch came.
func (s *Seat) Act(ctx context.Context, r protocols.ActRequest) (protocols.ActReply, error) {
	return use[protocols.ActReply](ctx, s, "act", r)
}

// Sh runs a shell command. A status other than 0 is no error.
func (s *Seat) Sh(ctx context.Context, r protocols.ShRequest) (protocols.ShReply, error) {
	return use[protocols.ShReply](ctx, s, "sh", r)
}

// Ask makes a request of a person, or asks after an earlier one.
func (s *Seat) Ask(ctx context.Context, r protocols.AskRequest) (protocols.AskReply, error) {
	return use[protocols.AskReply](ctx, s, "ask", r)
}

func use[Reply any](ctx context.Context, s *Seat, tool string, request any) (reply Reply, err error) {
	args, err := encode(request)
	if err != nil {
		return reply, err
	}
	data, refusal, err := s.post(ctx, Call{Tool: tool, Args: args})
	if err == nil {
		err = decode(data, &reply)
	}
	if err == nil && refusal != nil {
		err = refusal
	}
	return reply, err
}

// Call is a call of any tool, with its arguments as a model wrote them.
type Call struct {
	Tool string
	Args json.RawMessage
	// Run ties the call to a run in the ledger. A call with an ID that the seat
	// has seen before gets the stored reply, and does nothing. Both are optional,
	// and are up to 256 characters of visible ASCII.
	Run, ID string
}

// Result is how a Call ended.
type Result struct {
	// Text and Image are all that a model should be shown.
	Text  string
	Image *protocols.Image
	// Error is set if the call was refused or failed; Text then starts with it.
	Error *protocols.Error
	// JSON is the whole reply or failure.
	JSON json.RawMessage
}

// Call calls a tool by name. A call that fails is a Result too, since a model
// can act on it: the error is only for one that got no answer.
func (s *Seat) Call(ctx context.Context, call Call) (Result, error) {
	data, refusal, err := s.post(ctx, call)
	if err != nil {
		return Result{}, err
	}
	var shown struct {
		Text  string           `json:"text"`
		Image *protocols.Image `json:"image"`
	}
	if err := decode(data, &shown); err != nil {
		return Result{}, err
	}
	result := Result{Text: shown.Text, Image: shown.Image, Error: refusal, JSON: bytes.TrimSpace(data)}
	if refusal != nil {
		result.Text = "error " + refusal.Error()
		if shown.Text != "" {
			result.Text += "\n" + shown.Text
		}
	}
	return result, nil
}

// post returns the body that a call is answered with, and the error in it.
func (s *Seat) post(ctx context.Context, call Call) ([]byte, *protocols.Error, error) {
	if refusal := checkTool(call.Tool); refusal != nil {
		data, err := json.Marshal(protocols.Failure{Error: refusal})
		return data, refusal, err
	}
	header := jsonHeader()
	if call.Run != "" {
		header.Set(protocols.HeaderRun, call.Run)
	}
	if call.ID != "" {
		header.Set(protocols.HeaderCall, call.ID)
	}
	response, err := s.client.send(ctx, http.MethodPost, s.path+segment(call.Tool), header, bytes.NewReader(call.Args))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := readAll(ctx, response.Body)
	if err != nil || succeeded(response) {
		return data, nil, err
	}
	failure, err := parseFailure(response, data)
	return data, failure.Error, err
}

// Upload unpacks a tar stream into dir, and makes dir if it is missing. Here
// and below, a path is relative to /workspace, or absolute under /workspace or
// /home/agent.
func (s *Seat) Upload(ctx context.Context, dir string, tar io.Reader) error {
	header := http.Header{"Content-Type": {"application/x-tar"}}
	body, err := s.client.open(ctx, http.MethodPut, s.at("/files", dir), header, io.NopCloser(tar))
	if err != nil {
		return err
	}
	return body.Close()
}

// Download returns a file or a folder as a tar stream with one top entry. For
// "", "." and "DIR/." the stream has the folder's contents instead.
func (s *Seat) Download(ctx context.Context, path string) (*Download, error) {
	return s.download(ctx, s.at("/files", path))
}

func (s *Seat) download(ctx context.Context, route string) (*Download, error) {
	response, err := s.client.send(ctx, http.MethodGet, route, nil, nil)
	if err != nil {
		return nil, err
	}
	if !succeeded(response) {
		defer func() { _ = response.Body.Close() }()
		return nil, failureOf(ctx, response)
	}
	return &Download{ReadCloser: response.Body, response: response}, nil
}

// Download is a tar stream or an archive out of a seat.
type Download struct {
	io.ReadCloser
	response *http.Response
}

// Skipped reads the stream to its end, and says what it lacks.
func (d *Download) Skipped() (skipped protocols.Skipped, err error) {
	if _, err := io.Copy(io.Discard, d); err != nil {
		return skipped, err
	}
	if text := d.response.Trailer.Get(protocols.TrailerSkipped); text != "" {
		err = decode([]byte(text), &skipped)
	}
	return skipped, err
}

// Stat describes a path.
func (s *Seat) Stat(ctx context.Context, path string) (protocols.FileInfo, error) {
	return exchange[protocols.FileInfo](ctx, s.client, http.MethodGet, s.at("/stat", path), nil)
}

func (s *Seat) at(route, path string) string {
	return s.path + route + "?path=" + url.QueryEscape(path)
}
