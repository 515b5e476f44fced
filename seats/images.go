package seats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"usher/internal/home"
	"usher/protocols"
	"usher/seats/internal/systems"
)

// configuredMirrors reads the configuration afresh, so that a change needs no restart.
func configuredMirrors() ([]string, error) {
	config, err := home.LoadConfig()
	if err != nil { // its words may be for the administrator alone
		return nil, errors.New("the daemon's configuration has a fault, which `usher doctor` names")
	}
	return config.Mirrors, nil
}

// Images describes the images, which are the same for every caller.
func (m *Manager) Images(c Caller) []protocols.SystemImage {
	images, seats := m.systems.List(), m.List(c)
	for _, image := range images {
		for i, v := range image.Versions {
			for _, seat := range seats {
				if seat.Image == fmt.Sprintf("%s:%d", image.Name, v.Number) {
					image.Versions[i].Seats = append(image.Versions[i].Seats, seat.Name)
				}
			}
		}
	}
	return images
}

// NewImage makes an image's first version. What the installer prints goes to log.
func (m *Manager) NewImage(ctx context.Context, r protocols.ImageRequest, log io.Writer) (protocols.SystemImage, error) {
	return m.systems.New(ctx, r, log)
}

// AddToImage makes a version with more packages, for new seats.
func (m *Manager) AddToImage(ctx context.Context, name string, packages []string, log io.Writer) (protocols.SystemImage, error) {
	return m.systems.Add(ctx, name, packages, log)
}

// UpgradeImage makes a version with newer packages, for new seats.
func (m *Manager) UpgradeImage(ctx context.Context, name string, log io.Writer) (protocols.SystemImage, error) {
	return m.systems.Upgrade(ctx, name, log)
}

// RollBackImage gives new seats NAME:VERSION, or for a name alone the version before the current one.
func (m *Manager) RollBackImage(ref string) (protocols.SystemImage, error) {
	return m.systems.Rollback(ref)
}

// RemoveImage removes NAME:VERSION or all of NAME, unless a seat has it.
func (m *Manager) RemoveImage(ref string) error {
	defer m.systems.EmptyTrash()
	m.changing.Lock()
	defer m.changing.Unlock()
	if m.seats == nil {
		return errStopping
	}
	return m.systems.Remove(ref, m.systemUses())
}

// PruneImages removes the versions that no seat has and no new one would get, and names them.
func (m *Manager) PruneImages() ([]string, error) {
	config, err := home.LoadConfig()
	if err != nil {
		return nil, badRequest("%v", err)
	}
	defer m.systems.EmptyTrash()
	m.changing.Lock()
	defer m.changing.Unlock()
	if m.seats == nil {
		return nil, errStopping
	}
	return m.systems.Prune(func() systems.Uses {
		uses := m.systemUses()
		uses.Versions[config.Image] = []string{"new seats"} // it may name a version that is not the current one
		return uses
	})
}

// sweepLayers deletes the packages of seats that are gone, and those that have been installed anew.
func (m *Manager) sweepLayers() {
	defer m.systems.EmptyTrash()
	m.changing.Lock()
	defer m.changing.Unlock()
	if m.seats != nil {
		m.systems.SweepLayers(m.systemUses)
	}
}

func (m *Manager) systemUses() systems.Uses {
	uses := systems.Uses{Versions: map[string][]string{}, Layers: map[string]bool{}}
	for _, s := range m.all() {
		r := s.currentRecord()
		image := r.Spec.Image
		uses.Layers[r.Layer] = true
		uses.Versions[image] = append(uses.Versions[image], s.name)
		slices.Sort(uses.Versions[image])
	}
	return uses
}
