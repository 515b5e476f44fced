package broker

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"usher/internal/lazy"
	"usher/internal/suggest"
)

const (
	configVersion = 1
	maxConfig     = 1 << 20
)

// ErrConfig says that the broker refuses its file.
var ErrConfig = errors.New("the broker's file is refused")

var validName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

const nameRule = "a name has up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit"

type config struct {
	Version int    `toml:"version"`
	Driver  string `toml:"driver"`
	Users   users  `toml:"users"`
	checks
	Flake      flake                 `toml:"flake"`
	Candidates map[string]definition `toml:"candidates"`
}

// checks are set for all candidates, or for one.
type checks struct {
	Probe        command  `toml:"probe"`
	ProbeTimeout duration `toml:"probe_timeout"`
	Timeout      duration `toml:"timeout"`
}

type flake struct {
	URL           string `toml:"url"`
	Configuration string `toml:"configuration"`
}

// definition is what a candidate's name stands for.
type definition struct {
	About  string `toml:"about"`
	Policy bool   `toml:"policy"`
	checks

	System string `toml:"system"`

	Activate command `toml:"activate"`
	Restore  command `toml:"restore"`
	Promote  command `toml:"promote"`
}

// keys has those of each table.
var keys = map[string][]string{
	"":           {"version", "driver", "users", "probe", "probe_timeout", "timeout", "flake", "candidates"},
	"flake":      {"url", "configuration"},
	"candidates": {"about", "policy", "probe", "probe_timeout", "timeout", "system", "activate", "restore", "promote"},
}

// users are names or numbers.
type users []string

func (u *users) UnmarshalTOML(value any) error {
	mistake := errors.New(`users is a list of names or numbers, such as ["ana", 1001]`)
	list, ok := value.([]any)
	if !ok {
		return mistake
	}
	for _, user := range list {
		switch user.(type) {
		case string, int64:
			*u = append(*u, fmt.Sprint(user))
		default:
			return mistake
		}
	}
	return nil
}

type duration time.Duration

func (d *duration) UnmarshalTOML(value any) error {
	text, _ := value.(string)
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New(`a time is more than 0, and written as "90s" or "5m"`)
	}
	*d = duration(parsed)
	return nil
}

// readConfig reads the file anew for each request, so an edit needs no restart.
func (b *broker) readConfig() (config, error) {
	text, err := b.readTrusted(b.Config)
	if err != nil {
		return config{}, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	c, err := parseConfig(text)
	if err != nil {
		return config{}, fmt.Errorf("%w: %s: %w", ErrConfig, b.Config, err)
	}
	return c, nil
}

func (b *broker) readTrusted(path string) (string, error) {
	path, err := b.trusted(path)
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("%w; write it as `usher broker serve --help` shows", err)
	} else if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxConfig {
		return "", fmt.Errorf("%s must be a plain file of up to 1 MiB", path)
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

func parseConfig(text string) (config, error) {
	// The version comes first, since a newer format may give a key another type.
	header := struct{ Version int }{configVersion}
	if _, err := toml.Decode(text, &header); err != nil {
		return config{}, err
	}
	if header.Version != configVersion {
		return config{}, fmt.Errorf("it has version %d, and this Usher reads version %d; upgrade Usher", header.Version, configVersion)
	}
	c := config{checks: checks{ProbeTimeout: duration(time.Minute), Timeout: duration(5 * time.Minute)}}
	meta, err := toml.Decode(text, &c)
	if err != nil {
		return config{}, err
	}
	if kind := meta.Type("candidates"); kind != "" && kind != "Hash" { // which the decoder passes over
		return config{}, errors.New("each candidate is a table of its own, under a line such as [candidates.more-workers]")
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return config{}, unknownKey(unknown[0])
	}
	if drivers[c.Driver] == nil {
		return config{}, fmt.Errorf(`driver must be "nixos" or "commands", not %.40q`, c.Driver)
	}
	if err := c.checkFlake(); err != nil {
		return config{}, fmt.Errorf("[flake]: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Candidates)) {
		if err := c.checkCandidate(name); err != nil {
			return config{}, fmt.Errorf("[%s]: %w", toml.Key{"candidates", name}, err)
		}
	}
	return c, nil
}

func unknownKey(key toml.Key) error {
	table, name := key[:len(key)-1], key[len(key)-1]
	if len(table) == 0 || keys[key[0]] == nil {
		return errors.New(suggest.Unknown("key", key[0], keys[""]))
	}
	if slices.Contains(keys[""], name) {
		return fmt.Errorf("[%s]: %s belongs at the top of the file, above the first table", table, name)
	}
	return fmt.Errorf("[%s]: %s", table, suggest.Unknown("key", name, keys[key[0]]))
}

func (c config) checkFlake() error {
	switch f := c.Flake; {
	case f == flake{}:
		return nil
	case c.Driver != "nixos":
		return errors.New(`it needs driver = "nixos"`)
	case !filepath.IsAbs(f.URL) && !strings.Contains(f.URL, ":"), strings.Contains(f.URL, "#"):
		return errors.New(`url is the path of a Git repository, or a flake's URL without a "#", such as "git+https://example.com/system"`)
	case !validName().MatchString(f.Configuration):
		return errors.New("configuration must name one of the flake's nixosConfigurations")
	case c.Probe == nil:
		return errors.New("its candidates need a probe, at the top of the file")
	}
	return nil
}

func (c config) checkCandidate(name string) error {
	d := c.complete(c.Candidates[name])
	switch {
	case !validName().MatchString(name):
		return errors.New(nameRule)
	case d.Probe == nil:
		return errors.New("it needs a probe, here or at the top of the file: a command that fails unless the system is healthy")
	}
	return drivers[c.Driver].check(d)
}

// complete fills in what the top of the file sets for all.
func (c config) complete(d definition) definition {
	if d.Probe == nil {
		d.Probe = c.Probe
	}
	d.ProbeTimeout, d.Timeout = cmp.Or(d.ProbeTimeout, c.ProbeTimeout), cmp.Or(d.Timeout, c.Timeout)
	return d
}

// resolve returns what a name stands for. The file's own candidates hide those that were built.
func (c config) resolve(name string, built map[string]build) (Candidate, definition) {
	d, inFile := c.Candidates[name]
	var commit string
	if !inFile {
		commit = built[name].Commit
		d = definition{About: "Built from commit " + commit, System: built[name].System}
	}
	d = c.complete(d)
	// A profile may come to lead elsewhere, and then is not what was approved. One that leads nowhere fails its trial.
	system, _ := filepath.EvalSymlinks(d.System)
	if d.System == "" {
		system = ""
	}
	meaning, _ := json.Marshal([]any{d, system})
	digest := fmt.Sprintf("%x", sha256.Sum256(meaning))
	return Candidate{Name: name, About: d.About, Policy: d.Policy, System: system, Commit: commit, Digest: digest}, d
}

// list has the candidates, by name.
func (c config) list(built map[string]build) Status {
	names := slices.Collect(maps.Keys(c.Candidates))
	if c.Flake != (flake{}) {
		names = slices.AppendSeq(names, maps.Keys(built))
	}
	slices.Sort(names)
	status := Status{Candidates: []Candidate{}}
	for _, name := range slices.Compact(names) {
		candidate, _ := c.resolve(name, built)
		status.Candidates = append(status.Candidates, candidate)
	}
	return status
}
