package miniwob

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// wheel is a release of the package, and the SHA-256 of its file.
type wheel struct{ version, sum string }

var published = wheel{"1.1.0", "297006e84219d56ad037e843527ed773a4a82509dc43b6031ec4a3ad3e3e61d9"}

func (w wheel) file() string { return "miniwob-" + w.version + "-py3-none-any.whl" }

// fetch returns the wheel from the user's cache, where it downloads it if it is missing or damaged.
func (w wheel) fetch(ctx context.Context, note func(string)) ([]byte, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("there is no folder to keep MiniWoB++ in: %w; set one", err)
	}
	kept := filepath.Join(cache, "usher", w.file())
	if data, err := w.read(kept); err == nil {
		return data, nil
	}
	note(fmt.Sprintf("Downloading MiniWoB++ %s with pip into %s, once.", w.version, filepath.Dir(kept)))
	data, err := w.download(ctx, kept)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("cannot get MiniWoB++: %w\nInstall python3-pip and check its settings, or run `pip download --no-deps miniwob==%s` elsewhere and copy the file to %s", err, w.version, kept))
	}
	return data, nil
}

func (w wheel) read(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); err == nil && sum != w.sum {
		return nil, fmt.Errorf("%s has the SHA-256 %s, and the published one has %s", w.file(), sum, w.sum)
	}
	return data, err
}

// download leaves the index, proxy and certificates to the user's pip. It takes only
// a wheel, since pip would run the code of a source package.
func (w wheel) download(ctx context.Context, to string) ([]byte, error) {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(filepath.Dir(to), "download-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	pip := exec.CommandContext(ctx, "python3", "-m", "pip", "download", "--quiet", "--no-input", "--disable-pip-version-check",
		"--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--dest", dir, "miniwob=="+w.version)
	pip.Dir = dir // Python looks for the module pip in its working folder first
	if output, err := pip.CombinedOutput(); err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return nil, fmt.Errorf("pip failed: %s", cmp.Or(strings.Join(lines[max(len(lines)-3, 0):], "\n"), err.Error()))
	}
	data, err := w.read(filepath.Join(dir, w.file()))
	if err != nil {
		return nil, err
	}
	return data, os.Rename(filepath.Join(dir, w.file()), to)
}
