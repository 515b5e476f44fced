// Package version names this build.
package version

import "runtime/debug"

// release is set by the linker in make dist and in the Nix package.
var release string

// String returns the release, or else what Go recorded of the checkout.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
