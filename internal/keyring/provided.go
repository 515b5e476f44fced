package keyring

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"usher/internal/lazy"
)

// A provided secret is too long to be guessed, and fits a header.
var validSecret = lazy.Regexp(`^[!-~]{32,512}$`)

// File is a token whose secret somebody else keeps in a file, as Kubernetes does.
type File struct {
	Token
	Path string
}

// provided is a File as it was last read.
type provided struct {
	File
	read time.Time
	// hash is empty while there is a problem. former is the one before it.
	hash, former string
	problem      string
}

func (r *Ring) provide(file File) error {
	if err := file.check(); err != nil {
		return err
	}
	if r.find(file.Name) >= 0 {
		return errors.New("`usher token new` has made a token of that name; give this one another")
	}
	p := &provided{File: file}
	p.refresh() // a file that cannot be used is a revoked token, and List says so
	for _, other := range r.provided {
		if p.hash != "" && p.hash == other.hash {
			return fmt.Errorf("the token %s has the same secret; give each its own", other.Name)
		}
	}
	r.provided = append(r.provided, p)
	return nil
}

func (r *Ring) fileOf(name string) string {
	for _, p := range r.provided {
		if p.Name == name {
			return p.Path
		}
	}
	return ""
}

// refresh reads the file, unless that has just been done.
func (p *provided) refresh() {
	if time.Since(p.read) < recheck {
		return
	}
	hash, err := hashOfFile(p.Path)
	if p.read, p.problem = time.Now(), ""; err != nil {
		p.problem = err.Error()
	}
	if hash != p.hash && p.hash != "" {
		p.former = p.hash
	}
	p.hash = hash
}

func hashOfFile(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a FIFO would block every request
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, 4<<10))
	if err != nil {
		return "", err
	}
	secret := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	if !validSecret().MatchString(secret) {
		return "", fmt.Errorf("%s must hold 32 to 512 characters of ASCII without spaces, as `openssl rand -hex 32` prints", path)
	}
	return hashOf(secret), nil
}

func errReplaced(name string) error {
	return denied("the token %s was revoked, as the daemon's file no longer holds it; use the one that has taken its place", name)
}
