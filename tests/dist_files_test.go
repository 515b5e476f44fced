//go:build slow

package tests_test

import (
	"debug/elf"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// inRepository runs a script of bash in the repository's root, with $scratch as a folder of its own.
func inRepository(t *testing.T, script string, args ...string) string {
	t.Helper()
	command := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	command.Dir, command.Env = "..", append(os.Environ(), "scratch="+t.TempDir())
	var errs strings.Builder
	command.Stderr = &errs
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, output, &errs)
	}
	return strings.TrimSpace(string(output))
}

// distVersion is the version that the packages in dist/ have.
func distVersion(t *testing.T) string {
	return inRepository(t, "dpkg-deb --field dist/usher_*_amd64.deb Version")
}

// cloneCheckout clones the repository by its URL, and adds the checkout's changes to the files that git knows.
func cloneCheckout(t *testing.T) string {
	clone := filepath.Join(t.TempDir(), "a clone")
	inRepository(t, `umask 077; git clone -q "file://$PWD" "$1"; git diff --binary HEAD | git -C "$1" apply --index --allow-empty`, clone)
	return clone
}

func TestACloneElsewhereGivesTheSameBytes(t *testing.T) {
	sums := inRepository(t, "cd dist; sha256sum --quiet --check SHA256SUMS; cat SHA256SUMS")
	equal(t, strings.Count(sums, "\n")+1, 7)
	sameText(t, inRepository(t, `cd "$1"; umask 077; TZ=Asia/Tokyo make dist >&2; cat dist/SHA256SUMS`, cloneCheckout(t)), sums)
}

func TestEachBinaryIsStaticAndKeepsALedgerUnderQemu(t *testing.T) {
	for arch, emulator := range map[string]string{"amd64": "qemu-x86_64", "arm64": "qemu-aarch64"} {
		path := must(filepath.Abs("../dist/usher-linux-" + arch))
		file := must(elf.Open(path))
		equal(t, len(must(file.ImportedLibraries())), 0)
		equal(t, file.Section(".interp"), nil)
		check(t, file.Close())
		usher := []string{emulator, path}
		if arch == runtime.GOARCH {
			usher = usher[1:]
		}
		var about struct{ Version, Arch string }
		check(t, json.Unmarshal([]byte(inRepository(t, `"$@" version --json`, usher...)), &about))
		equal(t, about.Version+" "+about.Arch, distVersion(t)+" "+arch)

		// The daemon executes itself again unless it has just this environment, which an emulated one cannot.
		// qemu-user hands the variables on in reverse.
		environment := `USHER_HOME=$scratch USHER_FIREWALL=off`
		if len(usher) > 1 {
			environment = `USHER_FIREWALL=off USHER_HOME=$scratch`
		}
		contains(t, inRepository(t, `
			usher() { env -i `+environment+` "${program[@]}" "$@"; }
			program=("$@")
			coproc usher serve
			read -r listening <&"${COPROC[0]}"
			trap 'usher stop; wait' EXIT
			usher seat new a --size 320x200
			usher see a --image "$scratch/a.png" >/dev/null
			file "$scratch/a.png"
			usher ledger verify --json
			usher status`, usher...), "PNG image data, 320 x 200", `"ok":true`, about.Version)
	}
}

func TestThePackagesHaveTheSameFilesAndNameWhatUsherNeeds(t *testing.T) {
	for arch, rpmArch := range map[string]string{"amd64": "x86_64", "arm64": "aarch64"} {
		deb := func(script string) string { return inRepository(t, "deb=$(echo dist/*_"+arch+".deb); "+script) }
		rpm := func(args string) string {
			return inRepository(t, `rpm() { command rpm --dbpath "$scratch" "$@" dist/*.`+rpmArch+".rpm; }; rpm "+args)
		}
		needs := deb("dpkg-deb --field $deb Depends Recommends")
		contains(t, needs, strings.Fields(inRepository(t, `awk '$1 == "run" { print $2 }' scripts/packages.txt`))...)

		contains(t, rpm("--checksig"), "digests OK")
		equal(t, rpm("-qp --queryformat '%{NAME} %{VERSION} %{ARCH} %{LICENSE}'"), "usher "+distVersion(t)+" "+rpmArch+" Apache-2.0")
		contains(t, rpm("-qp --requires"), "bubblewrap >= 0.8", "dbus-daemon", "xkeyboard-config", "dejavu-sans-fonts")
		contains(t, rpm("-qp --scripts"), "systemd-sysusers", "systemctl stop")
		equal(t, rpm("-qp --configfiles"), "/etc/usher/config.toml")
		contains(t, rpm("-qp --dump | grep '^/usr/bin/usher '"), inRepository(t, "sha256sum dist/usher-linux-"+arch)[:64], "0100755 root root")
		sameText(t, rpm(`-qp --dump | awk '$5 ~ /^010/ { print $1, substr($5, 5) }' | sed s/site-functions/vendor-completions/ | sort`),
			deb(`dpkg-deb --extract $deb "$scratch"; find "$scratch" -type f -printf '/%P %m\n' | sort`))
	}
}

func TestTheManPagesShowAndEachShellCompletes(t *testing.T) {
	dir := t.TempDir()
	inRepository(t, `dpkg-deb --extract dist/*_`+runtime.GOARCH+`.deb "$1"`, dir)
	installed := func(script string) string {
		return inRepository(t, `cd "$1/usr/share"; export PATH=$1/usr/bin:$PATH HOME=$scratch MANPATH=$PWD/man MANWIDTH=120; `+script, dir)
	}
	contains(t, installed("man usher"), "usher-run(1)", "usher-version(1)", distVersion(t))
	contains(t, installed("man usher-run"), "usher run TASK", "--max-turns", "anthropic:MODEL")
	contains(t, installed("man usher-seat-new"), "--allow")
	lacks(t, installed("ls man/man1"), "usher-manual")

	contains(t, installed(`fish --no-config -c 'source fish/vendor_completions.d/usher.fish; complete -C "usher seat re"'`), "resize", "resume")
	contains(t, installed(`bash -c '. /usr/share/bash-completion/bash_completion; . bash-completion/completions/usher
		COMP_WORDS=(usher vers) COMP_CWORD=1 COMP_LINE="usher vers" COMP_POINT=10; __start_usher; echo "${COMPREPLY[@]}"'`), "version")
	equal(t, installed(`zsh -fc 'fpath+=$PWD/zsh/vendor-completions; autoload compinit; compinit -uD; autoload +X _usher && print $_comps[usher]'`), "_usher")
}

func TestAppArmor4CompilesTheProfile(t *testing.T) {
	const parse = `chroot "$USHER_TEST_APPARMOR" /usr/sbin/apparmor_parser --skip-kernel-load --skip-cache --Werror --kernel-features /etc/apparmor.d/abi/4.0 `
	equal(t, inRepository(t, parse+"--names <deploy/usher.apparmor"), "usher")
	contains(t, inRepository(t, parse+"--stdout <deploy/usher.apparmor"), "usher")
}

func TestTheNixPackagesVendorHashIsThatOfItsModules(t *testing.T) {
	if got, want := inRepository(t, "cat deploy/nix/vendor-hash"), inRepository(t, "scripts/vendor-hash"); got != want {
		t.Errorf("it is %s, and should be %s; run make vendor-hash", got, want)
	}
}

// Nothing is built: testdata/nixpkgs stands in for nixpkgs, and hands back what it is given.
func TestNixEvaluatesTheFlake(t *testing.T) {
	eval := func(attribute, function string) string {
		return inRepository(t, `cp -R flake.nix deploy "$scratch"; store=$(mktemp -d); trap 'rm -rf "$store"' EXIT
			HOME=$store nix --extra-experimental-features 'nix-command flakes' --store "$store" --offline eval --json --no-write-lock-file \
				--override-input nixpkgs "path:$PWD/tests/testdata/nixpkgs" "path:$scratch#$1" --apply "$2"`, attribute, function)
	}
	contains(t, eval("packages.aarch64-linux.default", `p: removeAttrs p ["src"]`),
		inRepository(t, "cat deploy/nix/vendor-hash"), "usher/internal/version.release=0.0.0+git", "completion fish")
	contains(t, eval("nixosModules.default", "m: map (file: builtins.functionArgs (import file)) (m { lib = {}; pkgs = {}; }).imports"), `"pkgs":false`)
}
