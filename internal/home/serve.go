package home

import (
	"cmp"
	"fmt"
	"net/netip"
)

// Serve is the [serve] table, which the daemon reads as it starts. A zero field was not set.
type Serve struct {
	MaxSeats Count `toml:"max_seats"`
	// LedgerResults caps the bodies of the ledger's results.
	LedgerResults Bytes `toml:"ledger_results"`
	// MaxImport caps what a seat's archive unpacks to.
	MaxImport Bytes `toml:"max_import"`
	// Metrics is an address to serve them on.
	Metrics   string `toml:"metrics"`
	LogFormat string `toml:"log_format"`
	LogLevel  string `toml:"log_level"`

	Listening
	Tokens map[string]ProvidedToken `toml:"tokens"`
}

// leastLedgerResults keeps a forgotten unit from purging every result for good.
const leastLedgerResults = 1 << 20

func (s Serve) check() error {
	if s.LedgerResults != 0 && s.LedgerResults < leastLedgerResults {
		return fmt.Errorf(`ledger_results is 1M at least, not %d bytes; give it a unit, as in "10G"`, int64(s.LedgerResults))
	}
	if address, err := netip.ParseAddrPort(s.Metrics); s.Metrics != "" && (err != nil || address.Port() == 0) {
		return fmt.Errorf(`metrics is an IP address and a port, such as "127.0.0.1:9464", not %.64q`, s.Metrics)
	}
	return cmp.Or(s.Check(), oneOf("log_format", s.LogFormat, "text", "json"), oneOf("log_level", s.LogLevel, "debug", "info", "warn", "error"))
}
