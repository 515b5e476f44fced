package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"usher/protocols"
)

// Export returns the seat as an archive for Import: its settings, files, history and notes. Its act and sh
// wait until that is read or closed.
func (s *Seat) Export(ctx context.Context) (*Download, error) {
	return s.download(ctx, s.path+"/export")
}

// ImportOptions change the seat that an archive makes.
type ImportOptions struct {
	// Settings beat those of the archive, its name included. Hosts and variables add to the archive's.
	Settings protocols.SeatRequest
	// Bare takes no setting from the archive but the name.
	Bare bool
}

// Import makes a seat from an archive, or else leaves nothing.
func (c *Client) Import(ctx context.Context, archive io.Reader, o ImportOptions) (done protocols.Imported, err error) {
	settings, err := encode(o.Settings)
	if err != nil {
		return done, err
	}
	query := url.Values{"settings": {string(settings)}, "bare": {strconv.FormatBool(o.Bare)}}
	return fetch[protocols.Imported](ctx, c, http.MethodPost, "/import?"+query.Encode(), http.Header{"Content-Type": {"application/gzip"}}, io.NopCloser(archive))
}
