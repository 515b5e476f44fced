//go:build amd64 || arm64

package vector

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var available = cpu.X86.HasAVX2 || runtime.GOARCH == "arm64"

// A kernel given no bytes runs no vector instruction.

//go:noescape
func swap(dst, src []byte)

//go:noescape
func solid(dst, src []byte)

//go:noescape
func blend(dst, src []byte)

//go:noescape
func pack(dst, src []byte)

// opaque stops before the first block that is not opaque throughout.
//
//go:noescape
func opaque(row []byte) int

// sums needs a block at least.
//
//go:noescape
func sums(data []byte) (total, weighted uint32)
