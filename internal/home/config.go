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

var configKeys = []string{"version", "model", "size", "max_turns", "replay", "console_port", "vnc_ports", "notify"}

// Config has the defaults of flags. A zero field was not set.
type Config struct {
	Model    string `toml:"model"`
	Size     Size   `toml:"size"`
	MaxTurns int    `toml:"max_turns"`
	Replay   *bool  `toml:"replay"`

	ConsolePort int `toml:"console_port"`
	// VNCPorts has the ports of seats, by name.
	VNCPorts map[string]int `toml:"vnc_ports"`
	// Notify is a program and its arguments, which the daemon runs for each new inbox item.
	Notify []string `toml:"notify"`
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
	if len(config.Notify) > 0 && config.Notify[0] == "" {
		return Config{}, errors.New(`notify starts with a program, as in ["notify-send", "Usher"]`)
	}
	return config, config.checkPorts()
}

func (c *Config) checkPorts() error {
	if c.ConsolePort != 0 && !IsPort(c.ConsolePort) {
		return fmt.Errorf("console_port goes from 1 to 65535, not %d", c.ConsolePort)
	}
	for seat, port := range c.VNCPorts {
		if !IsPort(port) {
			return fmt.Errorf("the port of %.64q in vnc_ports goes from 1 to 65535, not %d", seat, port)
		}
	}
	return nil
}

// IsPort reports whether n can be a TCP port.
func IsPort(n int) bool { return n >= 1 && n <= 65535 }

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
