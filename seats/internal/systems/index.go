package systems

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"usher/internal/durable"
	"usher/internal/lazy"
	"usher/protocols"
)

const (
	indexName = "image.json"
	// format is the version of an index, and of the folders that it names.
	format = 1
)

var refPattern = lazy.Regexp(`^([a-z0-9][a-z0-9._-]{0,63})(?::([1-9][0-9]{0,8}))?$`)

// index is what is stored of an image.
type index struct {
	Format  int    `json:"version"`
	Release string `json:"release"`
	Current int    `json:"current"`
	// Last is the highest number that a version has had.
	Last     int                      `json:"last"`
	Versions []protocols.ImageVersion `json:"versions"`
}

func readIndex(path string) (x index, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return x, err
	}
	switch err = json.Unmarshal(data, &x); {
	case x.Format > format:
		return x, fmt.Errorf("%s has format %d, and this Usher reads up to %d; use the newer Usher that wrote it", path, x.Format, format)
	case err != nil || x.Format < 1 || x.find(x.Current) < 0:
		return x, fmt.Errorf("%s is damaged; restore it, or delete its folder and make the image anew", path)
	}
	return x, nil
}

func (x index) find(number int) int {
	return slices.IndexFunc(x.Versions, func(v protocols.ImageVersion) bool { return v.Number == number })
}

// without returns the index less a version, whose children become its parent's.
func (x index) without(number int) index {
	i := x.find(number)
	parent := x.Versions[i].Parent
	x.Versions = slices.Delete(slices.Clone(x.Versions), i, i+1)
	for i, v := range x.Versions {
		if v.Parent == number {
			x.Versions[i].Parent = parent
		}
	}
	return x
}

// save replaces an image's index. It needs s.working.
func (s *Store) save(name string, x index) error {
	data, _ := json.MarshalIndent(x, "", "  ") // it is plain data
	if err := durable.WriteFile(s.path("images", name, indexName), append(data, '\n')); err != nil {
		return err
	}
	s.mu.Lock()
	s.indexes[name] = x
	s.mu.Unlock()
	s.discardUnlisted(name, x)
	return nil
}

func (s *Store) discardUnlisted(name string, x index) {
	for _, entry := range namesIn(s.path("images", name)) {
		if number, err := strconv.Atoi(entry); err == nil && x.find(number) < 0 {
			s.discard(s.path("images", name, entry))
		}
	}
}

// version is one that exists.
type version struct {
	name   string
	number int
	// named says that its number was given, and not found as the current one.
	named bool
	index
}

func (v version) String() string { return fmt.Sprintf("%s:%d", v.name, v.number) }

func (s *Store) dirOf(v version) string { return s.path("images", v.name, strconv.Itoa(v.number)) }

// lookUp finds NAME:VERSION, or the current version of NAME.
func (s *Store) lookUp(ref string) (v version, err error) {
	parts := refPattern().FindStringSubmatch(ref)
	if parts == nil {
		return v, protocols.Errorf(protocols.NotFound, "%.80q names no image; write NAME or NAME:VERSION, as `usher image ls` lists them", ref)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	x, ok := s.indexes[parts[1]]
	if !ok {
		others := cmp.Or(strings.Join(slices.Sorted(maps.Keys(s.indexes)), ", "), "none")
		return v, protocols.Errorf(protocols.NotFound, "this daemon has no image %q (it has %s); make it with `usher image new %[1]s`", parts[1], others)
	}
	number, _ := strconv.Atoi(parts[2])
	v = version{name: parts[1], number: cmp.Or(number, x.Current), named: number != 0, index: x}
	if x.find(v.number) < 0 {
		return v, protocols.Errorf(protocols.NotFound, "the image %s has no version %d here; `usher image ls` lists those that it has", v.name, v.number)
	}
	return v, nil
}

// Pin returns NAME:VERSION for an image, and "" for the host's system.
func (s *Store) Pin(ref string) (string, error) {
	if ref == "" || ref == protocols.HostSystem {
		return "", nil
	}
	v, err := s.lookUp(ref)
	if err != nil {
		return "", err
	}
	return v.String(), nil
}

// List describes the images, by name.
func (s *Store) List() []protocols.SystemImage {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []protocols.SystemImage{}
	for _, name := range slices.Sorted(maps.Keys(s.indexes)) {
		list = append(list, s.indexes[name].describe(name))
	}
	return list
}

func (x index) describe(name string) protocols.SystemImage {
	return protocols.SystemImage{Name: name, Release: x.Release, Current: x.Current, Versions: slices.Clone(x.Versions)}
}
