package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"usher/protocols"
)

// Images lists the systems that a seat can have in place of the host's.
func (c *Client) Images(ctx context.Context) ([]protocols.SystemImage, error) {
	return exchange[[]protocols.SystemImage](ctx, c, http.MethodGet, "/images", nil)
}

// NewImage makes an image's first version. Progress, unless it is nil, gets each line that the installer prints.
func (c *Client) NewImage(ctx context.Context, r protocols.ImageRequest, progress func(line string)) (protocols.SystemImage, error) {
	return c.changeImage(ctx, "/images", r, progress)
}

// AddToImage makes a version with more packages, for new seats. If the current one has them, it stays.
func (c *Client) AddToImage(ctx context.Context, name string, packages []string, progress func(line string)) (protocols.SystemImage, error) {
	return c.changeImage(ctx, "/images"+segment(name)+"/add", protocols.ImageAddition{Packages: packages}, progress)
}

// UpgradeImage makes a version with the newest packages, for new seats. If the current one has them, it stays.
func (c *Client) UpgradeImage(ctx context.Context, name string, progress func(line string)) (protocols.SystemImage, error) {
	return c.changeImage(ctx, "/images"+segment(name)+"/upgrade", struct{}{}, progress)
}

func (c *Client) changeImage(ctx context.Context, path string, request any, progress func(string)) (none protocols.SystemImage, _ error) {
	data, err := encode(request)
	if err != nil {
		return none, err
	}
	body, err := c.open(ctx, http.MethodPost, path, jsonHeader(), bytes.NewReader(data))
	if err != nil {
		return none, err
	}
	defer func() { _ = body.Close() }()
	for decoder := json.NewDecoder(body); ; {
		switch p, err := nextLine[protocols.ImageProgress](ctx, decoder); {
		case errors.Is(err, io.EOF):
			return none, noAnswer(ctx, err)
		case err != nil:
			return none, err
		case p.Image != nil:
			return *p.Image, nil
		case progress != nil:
			progress(p.Line)
		}
	}
}

// RollBackImage gives new seats NAME:VERSION, or for a name alone the version that the current one was made from.
func (c *Client) RollBackImage(ctx context.Context, image string) (protocols.SystemImage, error) {
	return exchange[protocols.SystemImage](ctx, c, http.MethodPost, "/images"+segment(image)+"/rollback", nil)
}

// RemoveImage removes NAME:VERSION, or all of NAME. It refuses one that a seat has.
func (c *Client) RemoveImage(ctx context.Context, image string) error {
	_, err := exchange[struct{}](ctx, c, http.MethodDelete, "/images"+segment(image), nil)
	return err
}

// PruneImages removes the versions that no seat has and no new one would get.
func (c *Client) PruneImages(ctx context.Context) (protocols.Pruned, error) {
	return exchange[protocols.Pruned](ctx, c, http.MethodPost, "/images/prune", nil)
}
