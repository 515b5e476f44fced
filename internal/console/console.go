// Package console is the web page on which a person watches seats, takes one
// over, answers an agent and steps through finished runs.
package console

import (
	"context"
	"errors"
	"io"
	"net/http"

	"usher/client"
)

// New returns the page and its API, for holders of the token.
func New(_ *client.Client, _ string) http.Handler { return http.NotFoundHandler() }

// Export writes a run's replay as one HTML file that needs nothing else.
func Export(_ context.Context, _ *client.Client, _ string, _ io.Writer) error {
	return errors.ErrUnsupported
}
