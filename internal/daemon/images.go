package daemon

import (
	"bufio"
	"io"

	"usher/protocols"
)

func (s *server) listImages(r *request) (any, error) { return s.seats.Images(r.caller), nil }

func (s *server) newImage(r *request) (any, error) {
	var wanted protocols.ImageRequest
	return s.changeImage(r, &wanted, func(log io.Writer) (protocols.SystemImage, error) {
		return s.seats.NewImage(r.Context(), wanted, log)
	})
}

func (s *server) addToImage(r *request) (any, error) {
	var wanted protocols.ImageAddition
	return s.changeImage(r, &wanted, func(log io.Writer) (protocols.SystemImage, error) {
		return s.seats.AddToImage(r.Context(), r.PathValue("id"), wanted.Packages, log)
	})
}

func (s *server) upgradeImage(r *request) (any, error) {
	return s.changeImage(r, &struct{}{}, func(log io.Writer) (protocols.SystemImage, error) {
		return s.seats.UpgradeImage(r.Context(), r.PathValue("id"), log)
	})
}

// changeImage decodes a body, and streams what the installer prints and then the image. If the caller
// hangs up first, nothing is kept.
func (s *server) changeImage(r *request, body any, change func(log io.Writer) (protocols.SystemImage, error)) (any, error) {
	if err := r.decode(body); err != nil {
		return nil, err
	}
	return s.stream(r, func(send func(any) error) error {
		printed, log := io.Pipe()
		relayed := make(chan struct{})
		go func() {
			defer close(relayed)
			for lines := bufio.NewScanner(printed); lines.Scan(); {
				_ = send(protocols.ImageProgress{Line: lines.Text()}) // a caller who has gone ends the change
			}
			_, _ = io.Copy(io.Discard, printed) // after a line that is too long
		}()
		image, err := change(log)
		_ = log.Close()
		if <-relayed; err != nil {
			return err
		}
		s.log.Info("changed an image", "image", image.Name, "current", image.Current, "by", r.actor())
		return send(protocols.ImageProgress{Image: &image})
	})
}

func (s *server) rollBackImage(r *request) (any, error) {
	return s.seats.RollBackImage(r.PathValue("id"))
}

func (s *server) removeImage(r *request) (any, error) {
	return nothing, s.seats.RemoveImage(r.PathValue("id"))
}

func (s *server) pruneImages(*request) (any, error) {
	removed, err := s.seats.PruneImages()
	return protocols.Pruned{Removed: list(removed)}, err
}
