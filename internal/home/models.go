package home

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"usher/internal/lazy"
	"usher/internal/suggest"
)

// Model is a [models.NAME] table. A zero field was not set.
type Model struct {
	// Model is a spec, as for --model. It is the table's name if empty.
	Model   string `toml:"model"`
	BaseURL string `toml:"base_url"`
	Socket  string `toml:"socket"`
	KeyEnv  string `toml:"key_env"`
	KeyFile string `toml:"key_file"`
	// KeyCredential is the name of a systemd credential.
	KeyCredential string `toml:"key_credential"`
	API           string `toml:"api"`

	Context     int      `toml:"context"`
	Vision      *bool    `toml:"vision"`
	MaxImages   int      `toml:"max_images"`
	Scale       Scale    `toml:"scale"`
	ImageFormat string   `toml:"image_format"`
	ImageScale  float64  `toml:"image_scale"`
	Timeout     Duration `toml:"timeout"`
	MaxOutput   int      `toml:"max_output"`
	Effort      string   `toml:"effort"`
	Fallbacks   []string `toml:"fallbacks"`
	Tools       string   `toml:"tools"`
	Constrain   *bool    `toml:"constrain"`
	ReusesIDs   bool     `toml:"reuses_ids"`

	Prices *Prices        `toml:"prices"`
	Extra  map[string]any `toml:"extra"`
}

// Prices are in US dollars for a million tokens. Input and Output are set.
type Prices struct {
	Input      *float64 `toml:"input"`
	Output     *float64 `toml:"output"`
	CacheRead  *float64 `toml:"cache_read"`
	CacheWrite *float64 `toml:"cache_write"`
}

// MinContext is the smallest context that the prompt, the tools and a screen fit in.
const MinContext = 2000

// maxKey is the size of the largest key file, in bytes.
const maxKey = 16 << 10

var (
	variableName = lazy.Regexp(`^[A-Z_][A-Z0-9_]*$|^[a-z_][a-z0-9_]{0,31}$`)
	// hexKey is a key such as Azure's, which could pass for a variable's name.
	hexKey = lazy.Regexp(`^[[:xdigit:]]{16,}$`)
)

// check is given whether the table has a key, to tell a zero from none.
func (m Model) check(has func(key string) bool) error {
	switch {
	case m.KeyEnv != "" && m.KeyFile != "":
		return errors.New("it has both key_env and key_file; leave one out")
	case m.KeyCredential != "" && m.KeyEnv+m.KeyFile != "":
		return errors.New("it has key_credential beside key_env or key_file; leave one out")
	case m.KeyEnv != "" && (!variableName().MatchString(m.KeyEnv) || hexKey().MatchString(m.KeyEnv)): // it may be the key, so it is not shown
		return errors.New("key_env is the name of a variable, such as MY_API_KEY, and not the key itself")
	case has("context") && m.Context < MinContext:
		return fmt.Errorf("context is in tokens, and must be %d or more, not %d", MinContext, m.Context)
	case has("max_images") && m.MaxImages < 1:
		return fmt.Errorf("max_images must be 1 or more, not %d; for no images, set vision = false", m.MaxImages)
	case has("image_scale") && !(m.ImageScale > 0 && m.ImageScale <= 1):
		return fmt.Errorf("image_scale is a fraction of the screen's size, over 0 and up to 1, not %g", m.ImageScale)
	case has("max_output") && m.MaxOutput < 1:
		return fmt.Errorf("max_output must be 1 or more, not %d", m.MaxOutput)
	case m.Context > 0 && m.MaxOutput >= m.Context:
		return fmt.Errorf("max_output (%d) leaves no room in the context (%d); lower it", m.MaxOutput, m.Context)
	case slices.Contains(m.Fallbacks, ""):
		return errors.New("fallbacks has an empty name; list the ids of models")
	}
	return cmp.Or(oneOf("api", m.API, "chat", "responses"), oneOf("image_format", m.ImageFormat, "png", "jpeg"), CheckTools(m.Tools), m.Prices.check())
}

// CheckTools refuses a value of tools, or of --tools, that means nothing.
func CheckTools(tools string) error { return oneOf("value of tools", tools, "usher", "native") }

func oneOf(what, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return errors.New(suggest.Unknown(what, value, choices))
}

func (p *Prices) check() error {
	if p == nil {
		return nil
	}
	if p.Input == nil || p.Output == nil {
		return errors.New("prices needs input and output, in US dollars for a million tokens")
	}
	for _, price := range []*float64{p.Input, p.Output, p.CacheRead, p.CacheWrite} {
		if price != nil && !isAmount(*price) {
			return fmt.Errorf("a price must be 0 or more, not %g", *price)
		}
	}
	return nil
}

func isAmount(dollars float64) bool { return dollars >= 0 && !math.IsInf(dollars, 1) }

// Key returns the key that the table names, or "" if it names none.
func (m Model) Key(getenv func(string) string) (string, error) {
	if m.KeyEnv == "" {
		return readSecret("key", m.KeyFile, m.KeyCredential)
	}
	key, err := CleanKey(m.KeyEnv, getenv(m.KeyEnv))
	if err == nil && key == "" {
		err = fmt.Errorf("its key_env is %s, which is not set; export it, or use key_file", m.KeyEnv)
	}
	return key, err
}

// Expand replaces a leading ~/, which no shell does in a file or after a spec's colon.
func Expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

// readKey reads the file that a setting names.
func readKey(setting, path string) (string, error) {
	path = ConfiguredPath(path)
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, maxKey+1))
		_ = file.Close()
	}
	if err != nil { // the path is not shown, since it may be the key, set by mistake
		return "", fmt.Errorf("its %s cannot be read: %w; give a file that holds the key alone", setting, errors.Unwrap(err))
	}
	key, err := CleanKey(path, string(bytes.TrimPrefix(data, []byte("\ufeff"))))
	if err == nil && (key == "" || len(data) > maxKey) {
		return "", fmt.Errorf("%s is empty, or has over %d KiB; put the key alone in it", path, maxKey>>10)
	}
	return key, err
}

// CleanKey returns a key without the spaces around it. Its source names it in an error.
func CleanKey(source, key string) (string, error) {
	if key = strings.TrimSpace(key); strings.ContainsFunc(key, unicode.IsControl) {
		return "", fmt.Errorf("%s holds a line break or another control character; set it to the key alone", source)
	}
	return key, nil
}
