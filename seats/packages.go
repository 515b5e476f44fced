package seats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"usher/internal/inbox"
	"usher/protocols"
	"usher/seats/internal/store"
	"usher/seats/internal/systems"
)

// maxAskedPackages keeps a request short enough to be read.
const maxAskedPackages = 10

func packageNames(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

// packageRequest returns a request for packages as a person is to see it.
func packageRequest(r protocols.AskRequest) (protocols.AskRequest, error) {
	// A text of one name, or of several between commas, names them too.
	if r.Name == "" && len(packageNames(r.Text)) == strings.Count(r.Text, ",")+1 {
		r.Name, r.Text = r.Text, ""
	}
	names := slices.Compact(slices.Sorted(slices.Values(packageNames(r.Name))))
	switch {
	case len(names) == 0:
		return r, badRequest(`ask for package needs "name", as in {"for": "package", "name": "jq", "text": "To read JSON"}`)
	case len(names) > maxAskedPackages:
		return r, protocols.Errorf(protocols.Limit, "a request names at most %d packages; what they depend on comes by itself", maxAskedPackages)
	}
	r.Name = strings.Join(names, " ")
	if strings.TrimSpace(r.Text) == "" {
		r.Text = fmt.Sprintf("To use %s.", strings.Join(names, ", "))
	}
	return r, systems.CheckNames(names)
}

// CanInstall says why a seat on that image, or for "" on the host's system, can get no packages here.
func CanInstall(image string) error { return systems.CanInstall(image == "") }

// packages troubles a person only for what exists and can be installed.
func (a asking) packages(ctx context.Context) (protocols.AskReply, error) {
	r := a.seat.currentRecord()
	quote, err := a.seat.manager.systems.Quote(ctx, r.Spec.Image, r.Layer, packageNames(a.Name))
	if err != nil {
		return protocols.AskReply{}, err
	}
	return a.approval(ctx, protocols.Details{Packages: quote})
}

// packageAdvice keeps an agent from taking an answer for an installation.
func packageAdvice(item inbox.Item) string {
	if item.For == "package" && item.Status == protocols.StatusDone {
		return " Nothing was installed."
	}
	return ""
}

// Install gives the seat more packages, from now on and after a restart. Its programs go on running.
func (s *Seat) Install(ctx context.Context, names []string) error {
	defer s.manager.sweepLayers() // after done, for which a removal of the seat waits
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	s.installing.Lock()
	defer s.installing.Unlock()
	before := s.currentRecord()
	names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Packages, names))))
	return s.manager.systems.WithLayer(ctx, before.Spec.Image, names, func(id string) error {
		err := s.update(func(r *store.Record) { r.Packages, r.Layer = names, id })
		if err == nil {
			err = s.desktop.SetLayer(ctx, s.manager.systems.LayerRoot(id))
		}
		if err != nil {
			err = errors.Join(err, s.update(func(r *store.Record) { r.Packages, r.Layer = before.Packages, before.Layer }))
		}
		return err
	})
}

// layer returns the folder with the seat's packages, for a sandbox that is starting. One that is missing, or
// was made before the host's own packages changed, is made anew meanwhile.
func (s *Seat) layer() string {
	r, kept := s.currentRecord(), s.manager.systems
	if len(r.Packages) == 0 {
		return ""
	}
	root := kept.LayerRoot(r.Layer)
	if id, err := kept.LayerID(r.Spec.Image, r.Packages); err == nil && id == r.Layer && root != "" {
		return root
	}
	names := strings.Join(r.Packages, ", ")
	if root == "" {
		s.desktop.Caps.Tell(fmt.Sprintf("The seat's packages (%s) are being installed again, and will be there in a while.", names))
	}
	go func() {
		if err := s.Install(s.life, nil); err != nil && s.life.Err() == nil {
			s.manager.options.Log.Warn("cannot install a seat's packages again", "seat", s.name, "packages", names, "error", err)
		}
	}()
	return root
}

// inheritPackages gives a fork those of its source.
func (s *Seat) inheritPackages(source *Seat) error {
	from := source.currentRecord()
	return s.update(func(r *store.Record) { r.Packages, r.Layer = from.Packages, from.Layer })
}
