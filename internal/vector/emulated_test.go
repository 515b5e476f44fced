package vector

import (
	"os"
	"os/exec"
	"testing"
)

func TestEveryKernelPassesOnEmulatedProcessors(t *testing.T) {
	for emulator, arch := range map[string]string{
		"qemu-aarch64":             "arm64",
		"qemu-x86_64 -cpu Haswell": "amd64",
		"qemu-x86_64 -cpu Nehalem": "amd64", // which has no AVX
	} {
		command := exec.Command("go", "test", "-count=1", "-exec", emulator, "-run", "Twins")
		command.Env = append(os.Environ(), "GOARCH="+arch, "CGO_ENABLED=0")
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", emulator, err, output)
		}
	}
}
