package systems

import "testing"

func TestDebiansMirrorServesNoOtherDistribution(t *testing.T) {
	const (
		debian, ubuntu = "ID=debian\nVERSION_CODENAME=bookworm\n", "VERSION_ID=\"24.04\"\nID_LIKE=debian\nID='ubuntu'"
		url, line      = "https://mirror.example.com/debian", "deb https://apt.example.com stable main"
	)
	for _, c := range []struct {
		system  string
		mirrors []string
		want    bool
	}{
		{debian, nil, false}, {debian, []string{url, line}, true},
		{ubuntu, nil, false}, {ubuntu, []string{url}, false}, {ubuntu, []string{line, url}, false}, {ubuntu, []string{line}, true},
	} {
		if got := serveHost(c.mirrors, releaseField([]byte(c.system), "ID")); got != c.want {
			t.Errorf("%q with %q: got %t", c.system, c.mirrors, got)
		}
	}
}
