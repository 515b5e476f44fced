package systems

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"usher/internal/rootfs"
	"usher/protocols"
)

// New makes an image's first version. What apt and dpkg print goes to log.
func (s *Store) New(ctx context.Context, r protocols.ImageRequest, log io.Writer) (made protocols.SystemImage, err error) {
	name := cmp.Or(r.Name, protocols.DefaultImage)
	if !refPattern().MatchString(name) || strings.Contains(name, ":") || name == protocols.HostSystem {
		return made, badRequest(`an image's name has 1 to 64 lower-case letters, digits, dots, dashes and underscores, and is not "host"; %.80q will not do`, name)
	}
	list, err := rootfs.Parse(cmp.Or(r.List, rootfs.Tools))
	if err == nil {
		err = rootfs.Options{List: list, Sets: r.Sets}.Check()
	}
	if err != nil {
		return made, badRequest("%v", err)
	}
	if err := CheckNames(r.Packages); err != nil {
		return made, err
	}
	err = s.work(ctx, func(ctx context.Context, scratch string) error {
		if _, err := s.lookUp(name); err == nil {
			return badRequest("there is an image %q already; add to it with `usher image add`, or choose another name", name)
		}
		wanted := slices.Concat(list.Packages(r.Sets), r.Packages)
		essential, err := s.bootstrap(ctx, list.Release(), wanted, scratch, log)
		if err != nil {
			return err
		}
		draft := filepath.Join(scratch, "draft")
		if _, err := s.extend(ctx, essential, installing(wanted), draft, log); err != nil {
			return err
		}
		size, err := sizeOf(draft)
		if err != nil {
			return err
		}
		first := protocols.ImageVersion{Sets: r.Sets, Added: r.Packages, Size: size}
		made, err = s.commit(version{name: name, index: index{Format: format, Release: list.Release()}}, first, draft)
		return err
	})
	return made, err
}

// Add makes a version that has more packages than the current one, unless that has them all.
func (s *Store) Add(ctx context.Context, name string, packages []string, log io.Writer) (protocols.SystemImage, error) {
	if _, err := s.lookUp(name); err != nil {
		return protocols.SystemImage{}, err
	}
	if len(packages) == 0 {
		return protocols.SystemImage{}, badRequest(`name the packages to add, as in {"packages": ["jq"]}`)
	}
	if err := CheckNames(packages); err != nil {
		return protocols.SystemImage{}, err
	}
	return s.advance(ctx, name, installing(packages), protocols.ImageVersion{Added: packages}, log)
}

// Upgrade makes a version with the mirror's newest packages, unless the current one has them.
func (s *Store) Upgrade(ctx context.Context, name string, log io.Writer) (protocols.SystemImage, error) {
	return s.advance(ctx, name, upgrading, protocols.ImageVersion{Upgraded: true}, log)
}

func (s *Store) advance(ctx context.Context, name string, w wish, next protocols.ImageVersion, log io.Writer) (now protocols.SystemImage, err error) {
	err = s.work(ctx, func(ctx context.Context, scratch string) error {
		v, err := s.lookUp(name)
		if err != nil {
			return err
		}
		draft := filepath.Join(scratch, "draft")
		next.Size, err = s.extend(ctx, base{dir: s.dirOf(v), release: v.Release}, w, draft, log)
		if now = v.describe(v.name); err == nil && next.Size > 0 {
			now, err = s.commit(v, next, draft)
		}
		return err
	})
	return now, err
}

// extend makes draft a whole system, and returns the bytes that it does not share with the base.
func (s *Store) extend(ctx context.Context, b base, w wish, draft string, log io.Writer) (size int64, err error) {
	changes, err := s.install(ctx, b, w, draft+".work", log)
	if err == nil {
		size, err = sizeOf(changes)
	}
	if err != nil {
		return 0, err
	}
	return size, b.with(changes, draft)
}

// commit makes a draft the child of a version, and the one that new seats get.
func (s *Store) commit(parent version, v protocols.ImageVersion, draft string) (protocols.SystemImage, error) {
	x := parent.index
	x.Last++
	v.Number, v.Parent, v.Created = x.Last, parent.number, time.Now().UTC().Truncate(time.Second)
	x.Current, x.Versions = v.Number, append(slices.Clone(x.Versions), v)
	dir := s.dirOf(version{name: parent.name, number: v.Number})
	s.discard(dir) // of an attempt whose index could not be written
	if err := publish(draft, dir); err != nil {
		return protocols.SystemImage{}, err
	}
	return x.describe(parent.name), s.save(parent.name, x)
}

// Rollback makes a version the current one: that which is named, or else the current one's parent.
func (s *Store) Rollback(ref string) (now protocols.SystemImage, err error) {
	err = s.promptly(func() error {
		v, err := s.lookUp(ref)
		if err != nil {
			return err
		}
		if v.Current = v.number; !v.named {
			v.Current = v.Versions[v.find(v.number)].Parent
		}
		if v.Current == 0 {
			return badRequest("%s has no earlier version; `usher image ls` lists those that can be named", v)
		}
		now = v.describe(v.name)
		return s.save(v.name, v.index)
	})
	return now, err
}

// Remove takes away one version, or for a name alone the whole image, unless a seat has it.
func (s *Store) Remove(ref string, uses Uses) error {
	return s.promptly(func() error {
		v, err := s.lookUp(ref)
		if err != nil {
			return err
		}
		for _, other := range v.Versions {
			used := version{name: v.name, number: other.Number}
			if seats := uses.Versions[used.String()]; len(seats) > 0 && (!v.named || used.number == v.number) {
				return badRequest("%s is the system of %s; remove the seat first, which keeps its files", used, strings.Join(seats, ", "))
			}
		}
		switch {
		case v.named && v.number == v.Current:
			return badRequest("%s is what new seats get; go back with `usher image rollback %s` first, or remove all of %[2]s", v, v.name)
		case v.named:
			return s.save(v.name, v.without(v.number))
		}
		if err := os.Remove(s.path("images", v.name, indexName)); err != nil {
			return err
		}
		s.mu.Lock()
		delete(s.indexes, v.name)
		s.mu.Unlock()
		s.discard(s.path("images", v.name))
		return nil
	})
}

// Prune takes away every version that is not current, and every layer, unless a seat has it. It names the versions.
func (s *Store) Prune(uses func() Uses) (removed []string, err error) {
	err = s.promptly(func() error {
		uses := uses()
		s.discardLayers(uses)
		for _, image := range s.List() {
			for _, old := range image.Versions {
				v, err := s.lookUp(version{name: image.Name, number: old.Number}.String())
				if err == nil && v.number != v.Current && len(uses.Versions[v.String()]) == 0 {
					removed, err = append(removed, v.String()), s.save(v.name, v.without(v.number))
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
	return removed, err
}

// Root returns the root folder of NAME:VERSION, and "" for the host's system.
func (s *Store) Root(ref string) (string, error) {
	b, err := s.baseOf(ref)
	if api, ok := errors.AsType[*protocols.Error](err); ok {
		return "", protocols.Errorf(api.Code, "the seat's system is %s, and %s. Or `usher seat rm` it and make it again, which keeps its files", ref, api.Message)
	}
	return b.root(), err
}
