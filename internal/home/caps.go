package home

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"usher/internal/lazy"
)

// Caps are those that a new seat asks for. A zero field was not set.
type Caps struct {
	Memory    Bytes      `toml:"memory"`
	Processes Count      `toml:"processes"`
	CPUs      Processors `toml:"cpus"`
	Tmp       Bytes      `toml:"tmp"`
	Disk      Bytes      `toml:"disk"`
}

// Bytes is an amount of memory or disk, written as 512M or 1.5GiB. K is 1,024 however it is spelled.
// It is a flag's value too.
type Bytes int64

var bytesPattern = lazy.Regexp(`^(\d{1,18}(?:\.\d+)?) ?(?:([kmgt])i?)?b?$`)

// Set parses text.
func (b *Bytes) Set(text string) error {
	var n uint64
	if parts := bytesPattern().FindStringSubmatch(strings.ToLower(text)); parts != nil {
		if parts[2] != "" {
			parts[2] += "ib"
		}
		n, _ = humanize.ParseBytes(parts[1] + parts[2]) // 0 if it is too large
	}
	if int64(n) <= 0 {
		return fmt.Errorf("an amount is more than 0, and written as 512M or 4G, not %.40q", text)
	}
	*b = Bytes(n)
	return nil
}

// UnmarshalText is Set, for the configuration.
func (b *Bytes) UnmarshalText(text []byte) error { return b.Set(string(text)) }

// Type names the value in help texts.
func (b *Bytes) Type() string { return "SIZE" }

func (b Bytes) String() string {
	if b == 0 {
		return ""
	}
	return humanize.IBytes(uint64(b))
}

// Processors is a positive number of them, which need not be whole. It is a flag's value too.
type Processors float64

// Set parses text.
func (p *Processors) Set(text string) error {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n == 0 || !isAmount(n) {
		return fmt.Errorf("a number of processors is more than 0, such as 2 or 0.5, not %.40q", text)
	}
	*p = Processors(n)
	return nil
}

// UnmarshalText is Set, for the configuration.
func (p *Processors) UnmarshalText(text []byte) error { return p.Set(string(text)) }

// Type names the value in help texts.
func (p *Processors) Type() string { return "N" }

func (p Processors) String() string { return strconv.FormatFloat(float64(p), 'f', -1, 64) }
