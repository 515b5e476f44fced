package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"usher/internal/suggest"
)

const configVersion = 1

// Config has the defaults of flags. A zero field was not set.
type Config struct {
	Model  string `toml:"model"`
	Size   Size   `toml:"size"`
	Image  string `toml:"image"`
	Replay *bool  `toml:"replay"`
	Caps   Caps   `toml:"caps"`

	MaxTurns  Count    `toml:"max_turns"`
	MaxCalls  Count    `toml:"max_calls"`
	MaxTime   Duration `toml:"max_time"`
	MaxTokens Count    `toml:"max_tokens"`
	MaxCost   Dollars  `toml:"max_cost"`
	// WakesPerDay bounds the firings of one seat's wake-ups in 24 hours.
	WakesPerDay Count `toml:"wakes_per_day"`

	// MemoryTokens bounds what a new run is told of its seat's past, and 0 leaves that out.
	MemoryTokens *int `toml:"memory_tokens"`

	Models map[string]Model `toml:"models"`
	// ModelNames has the keys of Models, in the file's order.
	ModelNames []string `toml:"-"`
	// NPU has the [npu.NAME] tables as they are. Package npu checks them.
	NPU map[string]map[string]any `toml:"npu"`

	ConsolePort int `toml:"console_port"`
	// VNCPorts has the ports of seats, by name.
	VNCPorts map[string]int `toml:"vnc_ports"`
	// Notify is a program and its arguments, which the daemon runs for each new inbox item.
	Notify []string `toml:"notify"`
	// InspectUnits are the systemd units whose state and journal a seat may see.
	InspectUnits []string `toml:"inspect_units"`

	// Mirrors are where the daemon gets packages, in place of the machine's own sources: URLs, or lines of a sources.list.
	Mirrors []string `toml:"mirrors"`

	// The daemon reads these as it starts.
	Firewall Switch `toml:"firewall"`
	Share    Share  `toml:"share"`
	Serve    Serve  `toml:"serve"`

	SMTP         SMTP                   `toml:"smtp"`
	Destinations map[string]Destination `toml:"destinations"`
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
		return Config{}, reword(err)
	}
	if header.Version != configVersion {
		return Config{}, fmt.Errorf("it has version %d, and this Usher reads version %d; upgrade Usher", header.Version, configVersion)
	}
	var config Config
	meta, err := toml.Decode(text, &config)
	if err != nil {
		return Config{}, reword(err)
	}
	if err := cmp.Or(checkKeys(meta), config.Serve.check(), config.checkModels(meta), config.checkUnits(), config.checkMessages()); err != nil {
		return Config{}, err
	}
	if n := config.MemoryTokens; n != nil && *n < 0 {
		return Config{}, fmt.Errorf("memory_tokens must be 0 or more, not %d", *n)
	}
	if len(config.Notify) > 0 && config.Notify[0] == "" {
		return Config{}, errors.New(`notify starts with a program, as in ["notify-send", "Usher"]`)
	}
	return config, config.checkPorts()
}

func checkKeys(meta toml.MetaData) error {
	for _, key := range meta.Undecoded() {
		known, depth := keysNear(key)
		switch name := key[min(depth, len(key)-1)]; {
		case key.String() == "version" || known == nil:
		case depth == 0:
			return errors.New(suggest.Unknown("key", name, append(known, "version")))
		case key[0] == "models" && (name == "key" || name == "api_key"):
			return fmt.Errorf("[%s]: a key has no place in this file; name a variable with key_env, or a file with key_file", key[:depth])
		case key[0] == "smtp" && name == "password", key[0] == "destinations" && name == "token":
			return fmt.Errorf("[%s]: a %s has no place in this file; name a file with %[2]s_file, or a systemd credential with %[2]s_credential", key[:depth], name)
		case key[0] == "serve" && depth == 3 && (name == "token" || name == "secret"):
			return fmt.Errorf("[%s]: a token has no place in this file; name the one that holds it with file", key[:depth])
		case key[0] == "models" && name == "url":
			return fmt.Errorf("[%s]: %s", key[:depth], suggest.Unknown("key", name, []string{"base_url"}))
		case key[0] == "models" && depth == 2 && meta.Type(key[:3]...) == "Hash" && strings.ContainsAny(key[1], "0123456789"):
			return fmt.Errorf("a model's name with a dot needs quotes: [models.%q]", key[1]+"."+name)
		default:
			return fmt.Errorf("[%s]: %s", key[:depth], suggest.Unknown("key", name, known))
		}
	}
	return nil
}

// keysNear follows a key down the tables of Config. It returns the keys of the one
// at which it goes astray, with that table's depth, or none if any key will do there.
func keysNear(key toml.Key) (known []string, depth int) {
	table := reflect.TypeFor[Config]()
	for ; depth < len(key); depth++ {
		for table.Kind() == reflect.Pointer || table.Kind() == reflect.Slice {
			table = table.Elem()
		}
		if table.Kind() == reflect.Map {
			table = table.Elem()
			continue
		}
		if table.Kind() != reflect.Struct {
			break
		}
		fields := map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(table) {
			if name := field.Tag.Get("toml"); name != "" && name != "-" {
				fields[name] = field.Type
			}
		}
		if table = fields[key[depth]]; table == nil {
			return slices.Sorted(maps.Keys(fields)), depth
		}
	}
	return nil, depth
}

func (c *Config) checkModels(meta toml.MetaData) error {
	for _, key := range meta.Keys() {
		if key.String() == "models" && meta.Type(key...) != "Hash" {
			return errors.New("models holds a table for each model; start each with a line such as [models.local]")
		}
		if len(key) < 2 || key[0] != "models" || slices.Contains(c.ModelNames, key[1]) {
			continue
		}
		name := key[1]
		c.ModelNames = append(c.ModelNames, name)
		if err := c.Models[name].check(func(field string) bool { return meta.IsDefined("models", name, field) }); err != nil {
			return fmt.Errorf("[%s]: %w", key[:2], err)
		}
	}
	return nil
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
	c.Image = cmp.Or(strings.TrimSpace(os.Getenv("USHER_IMAGE")), c.Image)
	for name, field := range map[string]interface{ Set(string) error }{
		"USHER_SIZE": &c.Size, "USHER_MAX_TURNS": &c.MaxTurns, "USHER_MAX_CALLS": &c.MaxCalls,
		"USHER_MAX_TIME": &c.MaxTime, "USHER_MAX_TOKENS": &c.MaxTokens, "USHER_MAX_COST": &c.MaxCost,
		"USHER_FIREWALL": &c.Firewall,
	} {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			if err := field.Set(value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return c.Serve.readVariables()
}
