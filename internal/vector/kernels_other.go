//go:build !amd64 && !arm64

package vector

const available = false

var swap, solid, blend, pack, opaque, sums = plainSwap, plainSolid, plainBlend, plainPack, plainOpaque, plainSums
