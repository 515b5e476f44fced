package systems

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"usher/protocols"
)

// A seat's packages stay within these, as an agent chooses them and a guest may approve.
const (
	maxLayerBytes = 4 << 30
	quoteTime     = 3 * time.Minute
)

// Quote says what it takes to give a seat packages beside those that it has. It installs nothing.
func (s *Store) Quote(ctx context.Context, image, layer string, names []string) (protocols.Packages, error) {
	b, err := s.baseOf(image)
	if err != nil {
		return protocols.Packages{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, quoteTime, protocols.Errorf(protocols.Timeout, "the packages could not be looked up in %v, as the mirror is slow or many ask; ask again later", quoteTime))
	defer cancel()
	// It needs no approval, and apt runs outside every seat's caps.
	if err := acquire(ctx, s.quoting); err != nil {
		return protocols.Packages{}, err
	}
	defer func() { <-s.quoting }()
	a, err := s.aptFor(ctx, b, false)
	if err != nil {
		return protocols.Packages{}, err
	}
	if s.LayerRoot(layer) != "" {
		a.status = s.path("layers", layer, statusName)
	}
	return a.quote(ctx, names)
}

// LayerID names the layer that gives a system those packages. It changes when the host's own packages do.
func (s *Store) LayerID(image string, names []string) (string, error) {
	b, err := s.baseOf(image)
	if err != nil {
		return "", err
	}
	status, err := os.ReadFile(b.status())
	id := sha256.Sum256(fmt.Appendf(status, "\x00%d %q %q", format, image, slices.Sorted(slices.Values(names))))
	return hex.EncodeToString(id[:12]), err
}

// LayerRoot returns the folder with a layer's files, or "" if there is no such layer.
func (s *Store) LayerRoot(id string) string {
	root := s.path("layers", id, rootName)
	if _, err := os.Stat(root); err != nil || id == "" {
		return ""
	}
	return root
}

// Database returns a folder with dpkg's status of an image, of a layer if it exists, or "" for the host's own.
func (s *Store) Database(image, layer string) (string, error) {
	if s.LayerRoot(layer) != "" {
		return s.path("layers", layer), nil
	}
	b, err := s.baseOf(image)
	return b.dir, err
}

// WithLayer makes the layer of those packages, unless it is there, and calls use while nothing can remove it.
func (s *Store) WithLayer(ctx context.Context, image string, names []string, use func(id string) error) error {
	if err := CheckNames(names); err != nil {
		return err
	}
	return s.work(ctx, func(ctx context.Context, scratch string) error {
		id, err := s.LayerID(image, names)
		if err == nil && s.LayerRoot(id) == "" {
			err = s.makeLayer(ctx, image, names, scratch, s.path("layers", id))
		}
		if err != nil {
			return err
		}
		return use(id)
	})
}

func (s *Store) makeLayer(ctx context.Context, image string, names []string, scratch, dir string) error {
	b, err := s.baseOf(image)
	if err != nil {
		return err
	}
	w := installing(names)
	w.maxBytes = maxLayerBytes
	changes, err := s.install(ctx, b, w, filepath.Join(scratch, "work"), io.Discard)
	if err != nil {
		return err
	}
	draft := filepath.Join(scratch, "draft")
	if err := errors.Join(os.Mkdir(draft, 0o700), b.copyStatus(changes, draft)); err != nil {
		return err
	}
	// With these, even an empty layer takes the place of an earlier one.
	for _, top := range []string{"etc", "opt", "usr", "var"} {
		if err := os.MkdirAll(filepath.Join(changes, top), 0o755); err != nil {
			return err
		}
	}
	if err := errors.Join(trimVar(changes), os.Rename(changes, filepath.Join(draft, rootName))); err != nil {
		return err
	}
	return publish(draft, dir)
}

// trimVar leaves of /var what a sandbox shows.
func trimVar(changes string) error {
	root, err := os.OpenRoot(filepath.Join(changes, "var"))
	if err != nil {
		return err
	}
	defer root.Close()
	for _, dir := range []string{".", "cache"} {
		entries, _ := fs.ReadDir(root.FS(), dir) // it may have no cache
		for _, e := range entries {
			if path := filepath.Join(dir, e.Name()); !e.IsDir() || !slices.Contains([]string{"lib", "cache", "cache/fontconfig"}, path) {
				err = errors.Join(err, root.RemoveAll(path))
			}
		}
	}
	return err
}

// SweepLayers removes those that no seat has, unless something is being installed.
func (s *Store) SweepLayers(uses func() Uses) {
	if len(namesIn(s.path("layers"))) > 0 {
		_ = s.promptly(func() error { s.discardLayers(uses()); return nil }) // there will be another sweep
	}
}

func (s *Store) discardLayers(uses Uses) {
	for _, id := range namesIn(s.path("layers")) {
		if !uses.Layers[id] {
			s.discard(s.path("layers", id))
		}
	}
}
