package broker

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// plan has all the commands that a trial may need.
type plan struct {
	// Activate goes from the present system to the candidate, and Back returns from any point on that way.
	Activate, Back []command
	// Undo goes from the candidate to the system without any.
	Undo    []command
	Promote []command
	checks
	// System is the candidate's store path, under the NixOS driver.
	System string
}

// driver knows how one kind of system is changed.
type driver interface {
	check(d definition) error
	// plan gets that of the active candidate, which the new one is to replace, or the zero plan.
	plan(b *broker, d definition, active plan) (plan, error)
}

var drivers = map[string]driver{"commands": general{}, "nixos": nixos{}}

// general runs the commands that the file gives.
type general struct{}

func (general) check(d definition) error {
	switch {
	case d.System != "":
		return errors.New(`system needs driver = "nixos"`)
	case d.Activate == nil || d.Restore == nil:
		return errors.New("it needs the commands activate and restore")
	}
	return nil
}

func (general) plan(_ *broker, d definition, active plan) (plan, error) {
	p := plan{Activate: slices.Concat(active.Undo, []command{d.Activate}), Undo: []command{d.Restore}, checks: d.checks}
	p.Back = p.Undo
	if n := len(active.Activate); n > 0 {
		p.Back = []command{d.Restore, active.Activate[n-1]} // the last is that candidate's own
	}
	if d.Promote != nil {
		p.Promote = []command{d.Promote}
	}
	return p, nil
}

const (
	currentSystem = "/run/current-system"
	systemProfile = "/nix/var/nix/profiles/system"
)

// nixos takes the steps of nixos-rebuild: `test` changes the running system alone, and `boot` has the boot
// loader list the generations of the system's profile.
type nixos struct{}

func (nixos) check(d definition) error {
	switch {
	case d.Activate != nil || d.Restore != nil || d.Promote != nil:
		return errors.New(`activate, restore and promote need driver = "commands"`)
	case !filepath.IsAbs(d.System):
		return errors.New("it needs system: the absolute path of a built NixOS system, or of a link or profile that leads to one")
	}
	return nil
}

func (nixos) plan(b *broker, d definition, active plan) (plan, error) {
	system, err := b.trusted(d.System)
	if err != nil {
		return plan{}, err
	}
	former, err := b.trusted(currentSystem)
	if err != nil {
		return plan{}, fmt.Errorf(`%w; on another system than NixOS, use driver = "commands"`, err)
	}
	// Once it is no longer the current system, nothing else may keep the former one from the garbage collector.
	keep := func(as string) command {
		return command{"nix-store", "--add-root", filepath.Join(b.State, as), "--indirect", "--realise", former}
	}
	p := plan{
		Activate: []command{keep("former"), switchTo(system, "test")},
		Back:     []command{switchTo(former, "test")},
		Undo:     active.Undo,
		Promote:  []command{{"nix-env", "--profile", systemProfile, "--set", system}, switchTo(system, "boot")},
		checks:   d.checks,
		System:   system,
	}
	if p.Undo == nil {
		p.Activate, p.Undo = slices.Insert(p.Activate, 0, keep("base")), p.Back
	}
	return p, nil
}

func switchTo(system, action string) command {
	return command{filepath.Join(system, "bin", "switch-to-configuration"), action}
}
