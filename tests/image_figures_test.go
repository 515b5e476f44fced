//go:build slow

package tests_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestFiguresOfTheImages prints the tables of docs/image.md.
func TestFiguresOfTheImages(t *testing.T) {
	load := func() { fmt.Println("\nLoad:", strings.Fields(string(must(os.ReadFile("/proc/loadavg"))))[0]) }
	load()
	defer load()
	t.Run("sizes", printSizes)
	t.Run("container", printContainer)
	t.Run("stock", printStockServer)
	t.Run("boots", printBoots)
}

func printRow(cells ...any) {
	for _, cell := range cells {
		switch value := cell.(type) {
		case float64:
			cell = fmt.Sprintf("%.1f MB", value)
		case time.Duration:
			cell = fmt.Sprintf("%.2f s", value.Seconds())
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func printHead(names ...any) {
	fmt.Println()
	printRow(names...)
	fmt.Println(strings.Repeat("|---", len(names)) + "|")
}

func medianOf(samples int, take func() time.Duration) time.Duration {
	times := make([]time.Duration, samples)
	for i := range times {
		times[i] = take()
	}
	slices.Sort(times)
	return times[samples/2]
}

func printSizes(t *testing.T) {
	printHead("Image", "Packages", "Their files", "Archive", "Of which Usher")
	for _, file := range must(filepath.Glob(filepath.Join(filepath.Dir(imageFile(t, "tier1", "")), "usher-*.json"))) {
		name, packages, bytes := strings.TrimSuffix(file, ".json"), readManifest(t, file).Packages, int64(0)
		for _, p := range packages {
			bytes += p.Size
		}
		archive := megabytes(name + ".oci.tar")
		printRow(filepath.Base(name), len(packages), float64(bytes)/1e6, archive, archive-megabytes(name+".root.tar.zst"))
	}
	printHead("File", "Size")
	for _, name := range []string{"vmlinux", "initrd", "root.squashfs", "disk.qcow2"} {
		printRow(name, megabytes(imageFile(t, "tier1", ".vm/"+name)))
	}
	sizes, counts := map[string]float64{}, map[string]int{}
	for _, p := range readManifest(t, imageFile(t, "tier2", ".json")).Packages {
		sizes[p.For] += float64(p.Size) / 1e6
		counts[p.For]++
	}
	printHead("Component", "Packages", "Their files")
	for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) }) {
		printRow(name, counts[name], sizes[name])
	}
}

func printSurface(name string, ready time.Duration, s surface) {
	printHead("System", "Start to ready", "Idle memory", "Packages", "Setuid and setgid files", "Listening sockets", "Processes", "Of root")
	printRow(name, ready, s.megabytes, s.packages, s.setuid, s.ports, s.processes, s.ofRoot)
}

func printContainer(t *testing.T) {
	var e engine
	for _, tier := range []string{"tier1", "tier2"} {
		var idle surface
		e = newEngine(t, tier)
		ready := medianOf(5, func() time.Duration {
			p := e.start(t)
			idle = surfaceOf(t, p.pid)
			check(t, p.stop())
			return p.ready
		})
		printSurface(tier, ready, idle)
	}
	printHead("Workflow", "Time")
	for _, w := range workflows {
		printRow(w.name, medianOf(3, func() (took time.Duration) {
			// A subtest has a thread of its own to join the container's network with.
			t.Run(w.name, func(t *testing.T) {
				task := w.prepare(e.start(t))
				began := time.Now()
				task()
				took = time.Since(began)
			})
			return took
		}))
	}
}

// printStockServer boots what Debian's installer gives for "SSH server" and "standard system utilities", less the kernel.
func printStockServer(t *testing.T) {
	build := exec.Command("../scripts/debian-root", "server", "--variant=standard", "--include=openssh-server", "--aptopt=APT::Install-Recommends true", "bookworm")
	build.Stderr = os.Stderr
	c := &container{t: t, root: strings.TrimSpace(string(must(build.Output())))}
	check(t, os.WriteFile(c.root+containerMark, nil, 0o644))
	t.Cleanup(c.halt)
	ready := medianOf(3, func() time.Duration {
		c.halt()
		began := time.Now()
		c.boot()
		return time.Since(began)
	})
	printSurface("Debian server", ready, surfaceOf(t, c.init))
	fmt.Println("\nIts files:", c.sh("du -sx --apparent-size -B MB /"))
}

func printBoots(t *testing.T) {
	printHead("Emulated boot", "Daemon listens", "A new seat has answered")
	commands := qemuCommands(t)
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		m := bootMachine(t, commands[name], "a")
		printRow(name, m.ready, m.answered)
		m.turnOff("usher stop\n")
	}
}
