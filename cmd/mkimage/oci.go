package main

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"usher/internal/rootfs"

	_ "crypto/sha256" // go-digest leaves the choice of its implementation to its user
)

const (
	home = "/var/lib/usher"
	uid  = 1000
)

var settings = oci.ImageConfig{
	User:       "1000:1000",
	Entrypoint: []string{"/usr/bin/tini", "--", "/usr/bin/usher"},
	Cmd:        []string{"serve"},
	WorkingDir: home,
	Volumes:    map[string]struct{}{home: {}},
	// The state is one folder down, as the top of a Kubernetes volume belongs to root.
	Env: []string{"PATH=/usr/local/bin:/usr/bin", "LANG=C.UTF-8", "HOME=" + home, "USHER_HOME=" + home + "/state", "XDG_CONFIG_HOME=/etc"},
}

// An entry of a tar is a folder if its name ends in a slash.
type entry struct {
	name    string
	mode    int64
	owner   int
	content []byte
}

// ownFiles are the second layer, which is all that a new version of Usher changes.
func ownFiles(usher []byte) []entry {
	return []entry{
		{"etc/", 0o755, 0, nil},
		{"etc/group", 0o644, 0, []byte("root:x:0:\nusher:x:1000:\nnogroup:x:65534:\n")},
		{"etc/passwd", 0o644, 0, []byte("root:*:0:0::/:/bin/false\nusher:*:1000:1000::" + home + ":/bin/bash\nnobody:*:65534:65534::/:/bin/false\n")},
		{"etc/usher/", 0o755, 0, nil},
		{"usr/", 0o755, 0, nil},
		{"usr/bin/", 0o755, 0, nil},
		{"usr/bin/usher", 0o755, 0, usher},
		{"var/", 0o755, 0, nil},
		{"var/lib/", 0o755, 0, nil},
		{"var/lib/usher/", 0o700, uid, nil},
	}
}

func writeTar(w io.Writer, entries []entry) error {
	out := tar.NewWriter(w)
	for _, e := range entries {
		err := out.WriteHeader(&tar.Header{Name: e.name, Mode: e.mode, Uid: e.owner, Gid: e.owner, Size: int64(len(e.content)), ModTime: rootfs.Epoch})
		if err == nil {
			_, err = out.Write(e.content)
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// compress passes on what a function writes. The bytes do not depend on the number of processors.
func compress(w io.Writer, write func(io.Writer) error) error {
	out, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(32<<20))
	if err != nil {
		return err
	}
	return errors.Join(write(out), out.Close())
}

// A layout is the files of an OCI archive. The first error sticks.
type layout struct {
	entries []entry
	err     error
}

func (l *layout) blob(mediaType string, content []byte) oci.Descriptor {
	d := oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
	l.file(oci.ImageBlobsDir+"/"+strings.Replace(d.Digest.String(), ":", "/", 1), content)
	return d
}

func (l *layout) file(name string, content []byte) {
	l.entries = append(l.entries, entry{name, 0o644, 0, content})
}

func (l *layout) json(value any) []byte {
	text, err := json.Marshal(value)
	l.err = errors.Join(l.err, err)
	return text
}

// diffID returns the digest of a layer as it is unpacked.
func (l *layout) diffID(layer []byte) (id digest.Digest) {
	in, err := zstd.NewReader(bytes.NewReader(layer))
	if err == nil {
		defer in.Close()
		id, err = digest.FromReader(in)
	}
	l.err = errors.Join(l.err, err)
	return id
}

func writeImage(w io.Writer, rootFile, program, arch, tag string) error {
	root, err := os.ReadFile(rootFile)
	if err != nil {
		return err
	}
	usher, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	var own bytes.Buffer
	l := layout{err: compress(&own, func(w io.Writer) error { return writeTar(w, ownFiles(usher)) })}
	version, platform := specs.Versioned{SchemaVersion: 2}, oci.Platform{OS: "linux", Architecture: arch}
	config := oci.Image{Created: &rootfs.Epoch, Platform: platform, Config: settings, RootFS: oci.RootFS{Type: "layers"}}
	manifest := oci.Manifest{Versioned: version, MediaType: oci.MediaTypeImageManifest}
	for _, layer := range [][]byte{root, own.Bytes()} {
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, l.diffID(layer))
		manifest.Layers = append(manifest.Layers, l.blob(oci.MediaTypeImageLayerZstd, layer))
	}
	manifest.Config = l.blob(oci.MediaTypeImageConfig, l.json(config))
	image := l.blob(oci.MediaTypeImageManifest, l.json(manifest))
	// Podman takes the image's name from the first, and containerd and Docker from the second.
	image.Platform, image.Annotations = &platform, map[string]string{oci.AnnotationRefName: tag, "io.containerd.image.name": tag}
	l.file(oci.ImageIndexFile, l.json(oci.Index{Versioned: version, MediaType: oci.MediaTypeImageIndex, Manifests: []oci.Descriptor{image}}))
	l.file(oci.ImageLayoutFile, l.json(oci.ImageLayout{Version: oci.ImageLayoutVersion}))
	if l.err != nil {
		return l.err
	}
	return writeTar(w, l.entries)
}
