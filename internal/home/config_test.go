package home

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestVariablesBeatTheFileHoweverItWasSaved(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("USHER_MODEL", "local:s")
	t.Setenv("USHER_SIZE", "")
	t.Setenv("USHER_FIREWALL", "")
	t.Setenv("USHER_MAX_TURNS", "")
	if err := os.Mkdir(filepath.Dir(ConfigPath()), 0o700); err != nil {
		t.Fatal(err)
	}
	text := "\ufeffversion = 1\r\n\r\nmodel = \"openai:m\"\r\nsize = \"640X480\"\r\nmax_turns = 7\r\n"
	if err := os.WriteFile(ConfigPath(), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := LoadConfig(); !reflect.DeepEqual(got, Config{Model: "local:s", Size: Size{640, 480}, MaxTurns: 7}) {
		t.Errorf("got %+v, %v", got, err)
	}
	t.Setenv("USHER_MAX_TURNS", "many")
	if _, err := LoadConfig(); err == nil || !strings.Contains(err.Error(), "USHER_MAX_TURNS") {
		t.Errorf("got %v", err)
	}
}

func TestAFaultInTheConfigurationIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"version = 2\nsize = 7":      "it has version 2",
		"max_turn = 3":               `unknown key "max_turn"; did you mean "max_turns"`,
		"max_turns = 0":              "1 or more",
		`size = "large"`:             "WIDTHxHEIGHT",
		"size = [640, 480]":          "size",
		"serve.lisen = ':1'":         `did you mean "listen"`,
		"serve.listen = '7443'":      "HOST:PORT",
		"serve.tls_key = 'k'":        "go together",
		"serve.tokens.a.token = 'x'": "no place in this file",
		"console_port = 70000":       "1 to 65535",
		"[vnc_ports]\na = 0":         `the port of "a"`,
		`notify = "curl -d x"`:       "notify",
		`notify = [""]`:              "starts with a program",
		"\nmodel = openai:m":         "line 2",

		"[serve]\nledger_results = 10": "give it a unit",
	} {
		if _, err := parseConfig(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzAConfigurationThatIsAcceptedHasUsableValues(f *testing.F) {
	f.Add("version = 1\nsize = \"1x1\"\nmax_turns = 1\nmodel = \"m\"")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := parseConfig(text)
		if err == nil && (config.MaxTurns < 0 || config.Size != Size{} && min(config.Size[0], config.Size[1]) < 1) {
			t.Errorf("%q gives %+v", text, config)
		}
	})
}
