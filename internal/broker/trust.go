package broker

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is the kernel's own limit for one path.
const maxLinks = 40

// trusted returns where an absolute path leads, if none but root can change that or what is there. It takes
// each step as the kernel would, since the owner of any folder or link on the way can swap what follows.
func (b *broker) trusted(path string) (string, error) {
	at, ahead := "/", strings.Split(path, "/")
	for links := 0; len(ahead) > 0; {
		next := filepath.Join(at, ahead[0])
		ahead = ahead[1:]
		info, err := os.Lstat(next)
		if err != nil {
			return "", err
		}
		if err := b.rootsAlone(next, info, len(ahead) > 0); err != nil {
			return "", fmt.Errorf("others than root can change %s: %w", path, err)
		}
		if info.Mode().Type() != fs.ModeSymlink {
			at = next
			continue
		}
		if links++; links > maxLinks {
			return "", &fs.PathError{Op: "open", Path: path, Err: syscall.ELOOP}
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		ahead = append(strings.Split(target, "/"), ahead...)
	}
	return at, nil
}

// rootsAlone judges one step. An ACL that lets anybody write shows in the group's bits.
func (b *broker) rootsAlone(path string, info fs.FileInfo, onTheWay bool) error {
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != 0 && owner != b.Root {
		return fmt.Errorf("%s belongs to user %d; keep it in a place of root's, or run: chown -h root %[1]q", path, owner)
	}
	// In a sticky folder, such as /nix/store, nobody can replace what belongs to root.
	sticky := onTheWay && info.IsDir() && info.Mode()&fs.ModeSticky != 0
	if info.Mode().Perm()&0o022 != 0 && info.Mode().Type() != fs.ModeSymlink && !sticky {
		return fmt.Errorf("%s has mode %04o; keep it in a place of root's, or run: chmod go-w %[1]q", path, uint32(info.Mode().Perm()))
	}
	return nil
}
