package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"usher/internal/suggest"
)

const configVersion = 1

var configKeys = []string{"version", "model", "size", "max_turns"}

// Config has the defaults of flags. A zero field was not set.
type Config struct {
	Model    string `toml:"model"`
	Size     Size   `toml:"size"`
	MaxTurns int    `toml:"max_turns"`
}

// ConfigPath returns where the configuration is, or "" for a user without a home.
func ConfigPath() string {
	base, err := baseFolder("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return ""
	}
	return filepath.Join(base, "usher", "config.toml")
}

// LoadConfig reads config.toml, if there is one, and the USHER_* variables over it.
func LoadConfig() (Config, error) {
	path := ConfigPath()
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Config{}, err
	}
	config, err := parseConfig(string(data))
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	err = config.readVariables()
	return config, err
}

func parseConfig(text string) (Config, error) {
	// The version comes first, since a newer format may give a key another type.
	header := struct{ Version int }{configVersion}
	if _, err := toml.Decode(text, &header); err != nil {
		return Config{}, err
	}
	if header.Version != configVersion {
		return Config{}, fmt.Errorf("it has version %d, and this Usher reads version %d; upgrade Usher", header.Version, configVersion)
	}
	var config Config
	meta, err := toml.Decode(text, &config)
	if err != nil {
		return Config{}, err
	}
	for _, key := range meta.Undecoded() {
		if key.String() != "version" {
			return Config{}, errors.New(suggest.Unknown("key", key.String(), configKeys))
		}
	}
	if config.MaxTurns < 0 || config.MaxTurns == 0 && meta.IsDefined("max_turns") {
		return Config{}, fmt.Errorf("max_turns must be 1 or more, not %d", config.MaxTurns)
	}
	return config, nil
}

func (c *Config) readVariables() error {
	if value := os.Getenv("USHER_MODEL"); value != "" {
		c.Model = value
	}
	if value := os.Getenv("USHER_SIZE"); value != "" {
		if err := c.Size.Set(value); err != nil {
			return fmt.Errorf("USHER_SIZE: %w", err)
		}
	}
	if value := os.Getenv("USHER_MAX_TURNS"); value != "" {
		turns, err := strconv.Atoi(value)
		if err != nil || turns < 1 {
			return fmt.Errorf("USHER_MAX_TURNS must be a whole number of 1 or more, not %q", value)
		}
		c.MaxTurns = turns
	}
	return nil
}

// Size is a screen's width and height, written as 1280x800. It is a flag's value too.
type Size [2]int

// Set parses text.
func (s *Size) Set(text string) error {
	w, h, _ := strings.Cut(strings.ToLower(text), "x")
	width, widthErr := strconv.Atoi(w)
	height, heightErr := strconv.Atoi(h)
	if widthErr != nil || heightErr != nil || width < 1 || height < 1 {
		return fmt.Errorf("a size is WIDTHxHEIGHT, such as 1280x800, not %.40q", text)
	}
	*s = Size{width, height}
	return nil
}

// UnmarshalText is Set, for the configuration.
func (s *Size) UnmarshalText(text []byte) error { return s.Set(string(text)) }

// Type names the value in help texts.
func (s *Size) Type() string { return "WxH" }

func (s Size) String() string {
	if s == (Size{}) {
		return ""
	}
	return fmt.Sprintf("%dx%d", s[0], s[1])
}
