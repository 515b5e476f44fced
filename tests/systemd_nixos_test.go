//go:build slow

package tests_test

import (
	"strings"
	"testing"
)

// commit gives the flake's system those variables for the web server, and returns the commit's hash.
func (c *container) commit(variables string) string {
	c.t.Helper()
	return c.sh("cd /etc/nixos; echo " + variables + " >variables; git add .; git commit -qm next; git rev-parse HEAD")
}

// stage builds the flake as an administrator would, and makes that a profile's newest generation.
func (c *container) stage(profile string) {
	c.t.Helper()
	c.sh(`nix --extra-experimental-features 'nix-command flakes' build -o /tmp/result /etc/nixos#nixosConfigurations.host.config.system.build.toplevel
		nix-env --profile /nix/var/nix/profiles/` + profile + ` --set /tmp/result; rm /tmp/result`)
}

func TestTheNixOSDriverTestsASystemAndOnlyAPersonHasItBooted(t *testing.T) {
	c := newContainer(t)
	c.sh(`mkdir -p /etc/nix /etc/nixos /nix/var/nix/gcroots
		printf 'sandbox = false\nbuild-users-group =\nsubstitute = false\n' >/etc/nix/nix.conf
		ln -s /run/current-system /nix/var/nix/gcroots/
		git config --global user.name Test; git config --global user.email test@example.com
		cd /etc/nixos; git init -q; cp /opt/test/switch-to-configuration .
		sed "s/@system@/$(uname -m)-linux/" /opt/test/flake.nix >flake.nix`)
	c.commit("PAGE=first")
	c.stage("system")
	c.sh("realpath /nix/var/nix/profiles/system >/boot/default; systemctl enable --now nixos-boot; systemctl restart web")
	broken, green := c.commit("LISTEN=192.0.2.1:8080"), c.commit("PAGE=green")
	c.commit("PAGE=staged")
	c.stage("staged")
	c.startBroker("nixos.toml")
	c.sh("ana usher seat new a")
	switches := func(want ...string) {
		t.Helper()
		equal(t, c.sh("cat /var/log/switches; : >/var/log/switches"), strings.Join(want, "\n"))
	}
	bootDefault := func() string { return c.sh("cat /nix/var/nix/profiles/system/variables") }

	c.fails("ana usher broker build next "+green, "only root")
	c.fails("usher broker build next HEAD", "40 digits")
	c.fails("usher broker build next "+strings.Repeat("1", 40), "the build failed")
	c.sh("usher broker build broken " + broken + "; usher broker build next " + green)
	c.fails("ana usher ask a candidate /nix/var/nix/profiles/staged", "broken, next, staged")

	contains(t, c.sh("ana usher ask a candidate staged --wait 2m"), "staged is healthy")
	c.serves("staged")
	// Now only the broker keeps the former system from the collector, which each switch runs.
	c.commit("PAGE=other")
	c.stage("staged")
	c.sh("nix-env --profile /nix/var/nix/profiles/staged --delete-generations old")
	c.fails("ana usher broker try broken", "rolled back")
	c.serves("staged")
	switches("test PAGE=staged", "test LISTEN=192.0.2.1:8080", "test PAGE=staged")

	c.sh("touch /run/hold; ana usher ask a candidate staged")
	c.await("test -e /run/holding")
	c.serves("other")
	c.sh(`kill -KILL "$(systemctl show --value -p MainPID usher-broker)"`)
	contains(t, c.sh("ana usher ask a --id q2 --wait 2m"), "the broker died")
	c.serves("staged")
	c.sh("usher broker restore")
	c.serves("first")
	switches("test PAGE=other", "test PAGE=staged", "test PAGE=first")

	contains(t, c.sh("ana usher ask a candidate next"), "q3 is pending")
	contains(t, c.sh("ana usher inbox approve q3"), green, "/nix/store/", "next is healthy")
	c.serves("green")
	equal(t, bootDefault(), "PAGE=first")
	c.reboot()
	c.serves("first")
	c.fails("usher broker promote next", "no candidate is active")
	switches("test PAGE=green")

	// A switch that somebody makes past the broker ends its candidate.
	c.sh("usher broker try next; /nix/var/nix/profiles/system/bin/switch-to-configuration test")
	c.fails("usher broker promote next", "no candidate is active")

	c.sh("usher broker try next; : >/var/log/switches; usher broker promote next")
	switches("boot PAGE=green")
	equal(t, bootDefault(), "PAGE=green")
	equal(t, c.sh("nix-env --profile /nix/var/nix/profiles/system --list-generations | wc -l"), "2")
	c.reboot()
	c.serves("green")

	system := c.sh("realpath /var/lib/usher-broker/built-broken")
	c.sh("usher broker rm broken; nix-store --gc; test ! -e " + system)
	lacks(t, c.sh("usher broker status"), "broken")
}
