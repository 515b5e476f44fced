//go:build slow

package tests_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"usher/internal/rootfs"
)

func TestTheImagesAreWithinTheirSizes(t *testing.T) {
	for tier, limit := range map[string]float64{"tier1": 100, "tier2": 500} {
		if size := megabytes(imageFile(t, tier, ".oci.tar")); size >= limit {
			t.Errorf("%s has %.0f MB, and may have %.0f", tier, size, limit)
		}
	}
}

func TestASecondBuildHasTheSameDigest(t *testing.T) {
	first, out := imageFile(t, "tier1", ".oci.tar"), t.TempDir()
	build := exec.Command("../scripts/image")
	build.Env = append(os.Environ(), "OUT="+out, "TIER=tier1", "ARCH=amd64", "ROOT=", "TZ=Asia/Tokyo", "LANG=de_DE.UTF-8")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if diff := cmp.Diff(readManifest(t, imageFile(t, "tier1", ".json")), readManifest(t, out+"/usher-tier1-amd64.json")); diff != "" {
		t.Fatalf("the mirror's packages have changed since the first build:\n%s", diff)
	}
	index := func(archive string) string {
		return string(must(exec.Command("tar", "-xOf", archive, "index.json").Output()))
	}
	equal(t, index(filepath.Join(out, filepath.Base(first))), index(first))
}

func TestAnUnknownPackageIsNamedAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	_, err := rootfs.Build(t.Context(), rootfs.Options{Packages: []string{"jq", "no.such-package"}}, io.Discard)
	if !errors.Is(err, rootfs.ErrUnknownPackage) {
		t.Fatal(err)
	}
	contains(t, err.Error(), `"no.such-package"`)
	equal(t, len(must(os.ReadDir(dir))), 0)
}

func TestTierOneRunsWithoutRootAndKeepsItsState(t *testing.T) {
	e := newEngine(t, "tier1")
	p := e.start(t, "--volume", "state:/var/lib/usher")
	s := surfaceOf(t, p.pid)
	equal(t, [4]int{s.processes, s.ofRoot, s.setuid, s.ports}, [4]int{2, 0, 0, 0})
	if s.megabytes == 0 || s.megabytes >= 50 {
		t.Errorf("it idles in %.0f MB, and may have 50", s.megabytes)
	}
	p.run("usher", "seat", "new", "a")
	equal(t, p.sh(`
		mkdir -p js py/dist && cd js
		echo '{"name": "answer", "version": "1.0.0", "bin": "a.js"}' >package.json
		printf '#!/usr/bin/env node\nconsole.log(6 * 7)' >a.js
		npm install --offline --global "./$(npm pack --silent)" >&2 && answer
		cd ../py && echo 'print(6 * 8)' >answer.py
		echo 'import setuptools; setuptools.setup(name="answer", version="1", py_modules=["answer"])' >setup.py
		pip wheel --no-index --no-build-isolation --wheel-dir dist . >&2
		python3 -m venv env && env/bin/pip install --no-index dist/*.whl >&2 && env/bin/python -Im answer
		python3 -c 'import ssl; print(len(ssl.create_default_context().get_ca_certs()) > 100)'
		TZ=Asia/Tokyo date -d @0 +%H | tee /workspace/hour`), "42\n48\nTrue\n09")
	check(t, p.stop())
	equal(t, e.start(t, "--volume", "state:/var/lib/usher").sh("cat hour"), "09")
}

func TestTierTwoDoesTheWorkflowsAndHasNothingElse(t *testing.T) {
	e := newEngine(t, "tier2")
	for _, w := range workflows {
		t.Run(w.name, func(t *testing.T) { w.prepare(e.start(t))() })
	}
	p := e.start(t)
	equal(t, surfaceOf(t, p.pid).setuid, 0)
	for fault, script := range map[string]string{
		"documentation": `find /usr/share/doc -type f ! -name copyright`,
		"left out":      `ls -d /usr/share/{man,locale} /usr/bin/{Xorg,Xwayland,Xvfb,login,sudo,apt,pulseaudio} /usr/sbin/cupsd /etc/{apt,shadow} 2>/dev/null`,
		"broken links":  `find /usr/bin /usr/sbin -xtype l`,
		// All that programs link to is still there.
		"missing libraries": `find /usr/bin /usr/sbin /usr/lib/{chromium,git-core,postgresql} -type f -perm /111 -print0 | xargs -0 ldd 2>/dev/null | grep 'not found'`,
	} {
		if found := p.run("bash", "-c", script+"; true"); found != "" {
			t.Errorf("%s:\n%s", fault, found)
		}
	}
	p.run("usher", "seat", "new", "a")
	contains(t, p.sh(strings.Join([]string{
		"echo secret | gpg -q --batch -c --passphrase x | gpg -q --batch -d --passphrase x",
		"ssh-keygen -qt ed25519 -N '' -f key && ssh -G example.com | grep ^port",
		"printf abc | openssl sha256",
		"mkdir from && echo synced >from/file && rclone -q copy from to && cat to/file && rclone help backends | grep -c -e ' s3 ' -e ' gcs ' -e ' azureblob '",
		"msmtp --version && mbsync --version && wsdump --help && curl --version",
	}, "\n")), "secret\n", "port 22", "ba7816bf8f01", "synced\n3\n", "msmtp version", "isync", "WebSocket", " imaps ", " smtps ")
}
