//go:build slow

package tests_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTheMicroVMAndTheDiskBootAndKeepTheirSeats(t *testing.T) {
	const powerButton = "\x01csystem_powerdown\n" // at qemu's monitor
	for name, flags := range qemuCommands(t) {
		t.Run(name, func(t *testing.T) {
			m := bootMachine(t, flags, "a")
			equal(t, m.sh("ps --ppid 2 -p 2 -N -o user= | sort -u | grep -vx nobody"), "usher")
			equal(t, m.sh("grep -h CapPrm /proc/{self,$(pgrep -of 'usher serve')}/status | sort -u"), "CapPrm:\t0000000000000000")
			contains(t, m.sh("findmnt -no FSTYPE,OPTIONS /"), "squashfs ro,nosuid")
			contains(t, m.sh("until [ -s /etc/resolv.conf ]; do sleep 0.1; done; cat /etc/resolv.conf /proc/net/{fib_trie,route}"), "nameserver 10.0.2.3", "10.0.2.15", "00000000\t0202000A")
			contains(t, m.sh("usher seat new b --memory 200M; usher sh b 'echo kept > note'; cat /sys/fs/cgroup/usher/usher-*/memory.max"), "209715200")
			if name != "microVM" {
				m.turnOff(powerButton)
				return
			}
			m.turnOff("usher stop\n")
			equal(t, bootMachine(t, flags, "c").sh("usher sh b 'cat note'"), "kept")
		})
	}
}

// virtualMachine is a qemu without acceleration or a network to the outside, and the shell on its serial console.
type virtualMachine struct {
	t     *testing.T
	qemu  *exec.Cmd
	keys  io.Writer
	lines chan string
	// ready is the time until the daemon listened, and answered that until a new seat had run a command.
	ready, answered time.Duration
}

// qemuCommands returns the ways to boot tier 1's machine, each with a copy of the disk that it writes to.
func qemuCommands(t *testing.T) map[string][]string {
	t.Helper()
	dir, own := imageFile(t, "tier1", ".vm"), t.TempDir()
	overlay := func(name, file, format string) string {
		check(t, exec.Command("qemu-img", "create", "-f", "qcow2", "-F", format, "-b", filepath.Join(dir, file), filepath.Join(own, name)).Run())
		return "file=" + filepath.Join(own, name)
	}
	var config struct {
		Boot struct {
			Kernel string `json:"kernel_image_path"`
			Initrd string `json:"initrd_path"`
			Args   string `json:"boot_args"`
		} `json:"boot-source"`
		Drives []struct {
			ID       string `json:"drive_id"`
			Path     string `json:"path_on_host"`
			ReadOnly bool   `json:"is_read_only"`
		}
	}
	check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "firecracker.json"))), &config))
	// Under emulation, Linux finds no timer on this board to measure the TSC against.
	args := config.Boot.Args + " tsc=reliable tsc_early_khz=" + tscKilohertz(t) + " usher.ip=10.0.2.15/24,10.0.2.2,10.0.2.3"
	micro := []string{"-M", "microvm,rtc=on", "-kernel", filepath.Join(dir, config.Boot.Kernel), "-initrd", filepath.Join(dir, config.Boot.Initrd), "-append", args,
		"-device", "virtio-rng-device", "-device", "virtio-net-device,netdev=net"}
	for _, d := range config.Drives {
		micro = append(micro, "-drive", fmt.Sprintf("%s,if=none,id=%s,readonly=%t", overlay(d.ID, d.Path, "raw"), d.ID, d.ReadOnly), "-device", "virtio-blk-device,drive="+d.ID)
	}
	disk := func(name string) []string {
		return []string{"-drive", overlay(name, "disk.qcow2", "qcow2") + ",if=virtio", "-device", "virtio-net-pci,netdev=net,romfile="}
	}
	return map[string][]string{"microVM": micro, "BIOS": disk("bios"), "UEFI": append(disk("uefi"), "-M", "q35", "-bios", "/usr/share/ovmf/OVMF.fd")}
}

func tscKilohertz(t *testing.T) string {
	t.Helper()
	var megahertz float64
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/cpuinfo"))), "cpu MHz\t\t:")
	must(fmt.Sscan(rest, &megahertz))
	return fmt.Sprintf("%.0f", megahertz*1000)
}

// bootMachine returns once a seat of that name has answered.
func bootMachine(t *testing.T, flags []string, seat string) *virtualMachine {
	t.Helper()
	argv := slices.Concat(offline, []string{"--die-with-parent", "qemu-system-x86_64", "-accel", "tcg", "-m", "1024", "-nodefaults", "-display", "none",
		"-serial", "mon:stdio", "-no-reboot", "-netdev", "user,id=net,ipv6=off"}, flags)
	m := &virtualMachine{t: t, qemu: exec.CommandContext(t.Context(), argv[0], argv[1:]...), lines: make(chan string, 10000)}
	m.keys, m.qemu.Stderr = must(m.qemu.StdinPipe()), os.Stderr
	console := bufio.NewScanner(must(m.qemu.StdoutPipe()))
	began := time.Now()
	check(t, m.qemu.Start())
	t.Cleanup(func() { _ = m.qemu.Wait() }) // it has been turned off, or killed
	go func() {
		for console.Scan() {
			m.lines <- console.Text()
		}
		close(m.lines)
	}()
	m.readTo("Listening on")
	m.ready = time.Since(began)
	contains(t, m.sh(fmt.Sprintf("usher seat new %s; usher sh %[1]s 'echo $((6 * 7)) in $PWD'", seat)), "42 in /workspace")
	m.answered = time.Since(began)
	return m
}

// readTo returns the console's lines before the one with those words. With none, it reads until qemu has ended.
func (m *virtualMachine) readTo(words string) string {
	m.t.Helper()
	var text strings.Builder
	for patience := time.After(5 * time.Minute); ; {
		select {
		case line, open := <-m.lines:
			if open && (words == "" || !strings.Contains(line, words)) {
				text.WriteString(line + "\n")
				continue
			}
			if open || words == "" {
				return text.String()
			}
		case <-patience:
		}
		m.t.Fatalf("the console never said %q:\n%s", words, &text)
	}
}

// sh types a command, and returns its output. The quotes keep the echo from being taken for the marks.
func (m *virtualMachine) sh(command string) string {
	m.t.Helper()
	must(fmt.Fprintf(m.keys, "echo BEG''IN; %s; echo EN''D\n", command))
	m.readTo("BEGIN")
	return strings.TrimSpace(m.readTo("END"))
}

// turnOff types what should end the machine, and waits for that.
func (m *virtualMachine) turnOff(keys string) {
	m.t.Helper()
	must(io.WriteString(m.keys, keys))
	lacks(m.t, m.readTo(""), "panic")
	check(m.t, m.qemu.Wait())
}
