//go:build slow

package tests_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAVendorsCLIDrivesARemoteSeatAndNeverHasTheToken(t *testing.T) {
	withVendors(t, func(t *testing.T, vendor string, d *daemon, m *maker) {
		d.usher("stop")
		d.writeConfig("[serve]\nlisten = \"127.0.0.1:0\"\n")
		d.start()
		run := d.remote("vendor", "--seat", "a").begin("run", "Leave a mark", "--model", vendor, "--seat", "a", "--json")
		r := m.next()
		equal(t, len(vendorProcesses()), 1)
		for folder := range vendorProcesses() {
			lacks(t, string(must(os.ReadFile(filepath.Join(folder, "environ")))), "USHER_TOKEN", "USHER_HOST")
		}
		r.calls(usherTool+"sh", `{"command": "echo mark > mark"}`)
		m.next().answers("Left.")
		equal(t, run.reports(0).Answer, "Left.")
		equal(t, d.existing("a").sh("cat mark"), "mark\n")
	})
}
