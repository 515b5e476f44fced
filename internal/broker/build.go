package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"usher/internal/lazy"
	"usher/protocols"
)

const buildTimeout = duration(4 * time.Hour)

// A branch, a tag or a short hash could come to mean something else.
var validCommit = lazy.Regexp(`^[0-9a-f]{40}$`)

// build is a candidate that was made from the flake.
type build struct{ Commit, System string }

// build makes a candidate of a commit, or makes one anew.
func (b *broker) build(ctx context.Context, name, commit string) (Candidate, error) {
	c, err := b.readConfig()
	if err != nil {
		return Candidate{}, err
	}
	commit = strings.ToLower(commit)
	if err := b.checkBuild(c, name, commit); err != nil {
		return Candidate{}, protocols.Errorf(protocols.BadRequest, "%v", err)
	}
	free, err := b.occupy(fmt.Sprintf("building %q", name))
	if err != nil {
		return Candidate{}, err
	}
	defer free()
	nix := command{"nix", "--extra-experimental-features", "nix-command flakes", "build", "--no-update-lock-file",
		"--out-link", b.builtLink(name), "--", c.Flake.systemAt(commit)}
	if err := b.intend(b.Root, Event{Event: "build", Candidate: name, Commands: []command{nix}}); err != nil {
		return Candidate{}, err
	}
	if output, err := b.run(ctx, buildTimeout, nix); err != nil {
		return Candidate{}, b.failed(name, fmt.Sprint("the build ", err), output)
	}
	system, err := b.trusted(b.builtLink(name))
	if err != nil {
		return Candidate{}, b.failed(name, err.Error(), "")
	}
	next := b.state
	next.Built = map[string]build{}
	maps.Copy(next.Built, b.state.Built)
	next.Built[name] = build{Commit: commit, System: system}
	if err := b.commit(next); err != nil {
		return Candidate{}, b.failed(name, err.Error(), "")
	}
	b.note(Event{Event: "built", Candidate: name, Output: system})
	candidate, _ := c.resolve(name, next.Built)
	return candidate, nil
}

func (b *broker) checkBuild(c config, name, commit string) error {
	_, inFile := c.Candidates[name]
	switch {
	case c.Flake == flake{}:
		return fmt.Errorf("there is no flake to build from; add [flake] to %s, with its url and configuration", b.Config)
	case !validName().MatchString(name):
		return errors.New(nameRule)
	case inFile:
		return fmt.Errorf("%s has a candidate %s already; choose another name", b.Config, name)
	case !validCommit().MatchString(commit):
		return fmt.Errorf("a commit is its whole hash of 40 digits, not %.64q; `git rev-parse` prints that", commit)
	}
	// Git obeys the settings in a repository, so root runs it in none of another's.
	if source, err := url.Parse(c.Flake.source()); err == nil && source.Scheme == "git+file" {
		_, err := b.trusted(source.Path)
		return err
	}
	return nil
}

// builtLink keeps a built system from the garbage collector.
func (b *broker) builtLink(name string) string { return filepath.Join(b.State, "built-"+name) }

func (f flake) source() string {
	if filepath.IsAbs(f.URL) {
		return (&url.URL{Scheme: "git+file", Path: f.URL}).String()
	}
	return f.URL
}

// systemAt names the flake's system as of a commit, for Nix.
func (f flake) systemAt(commit string) string {
	join := "?"
	if strings.Contains(f.source(), "?") {
		join = "&"
	}
	return fmt.Sprintf(`%s%srev=%s#nixosConfigurations."%s".config.system.build.toplevel`, f.source(), join, commit, f.Configuration)
}

// remove drops a candidate that was built, so that Nix may collect it.
func (b *broker) remove(name string) error {
	free, err := b.occupy(fmt.Sprintf("removing %.64q", name))
	if err != nil {
		return err
	}
	defer free()
	if _, ok := b.state.Built[name]; !ok {
		return protocols.Errorf(protocols.NotFound, "no candidate %.64q was built; `usher broker status` lists them, and the others are in %s", name, b.Config)
	}
	if err := b.intend(b.Root, Event{Event: "rm", Candidate: name}); err != nil {
		return err
	}
	next := b.state
	next.Built = maps.Clone(next.Built)
	delete(next.Built, name)
	if err := b.commit(next); err != nil {
		return err
	}
	return os.RemoveAll(b.builtLink(name))
}
