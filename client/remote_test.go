package client

import (
	"net"
	"testing"
)

var hosts = map[string]string{
	"desk": "desk:7443", "desk:1": "desk:1", "https://desk": "desk:443", "https://desk:1/": "desk:1", "[::1]": "[::1]:7443", "[::1]:1": "[::1]:1",
	"http://desk": "", "tcp://desk:1": "", "desk/v1": "", "ana:secret@desk": "", "desk?a": "", "desk#a": "", ":1": "", "desk:port": "", "::1": "",
}

func TestAHostIsANameAndAPortAndNothingElse(t *testing.T) {
	for host, want := range hosts {
		if got, err := addressOf(host); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", host, got, err, want)
		}
	}
}

func FuzzAddressOf(f *testing.F) {
	for host := range hosts {
		f.Add(host)
	}
	f.Fuzz(func(t *testing.T, host string) {
		address, err := addressOf(host)
		if name, port, _ := net.SplitHostPort(address); err == nil && (name == "") != (port == "") {
			t.Errorf("%q gives %q", host, address)
		}
	})
}
