// Package miniwob makes a suite of MiniWoB++, the web tasks of OpenAI and of Liu, Guu,
// Pasupat, Shi and Liang at Stanford, as the Farama Foundation publishes them.
//
// The pages are not Usher's, so they are taken from the published wheel. Each becomes
// a task like any other. In its seat, serve.py serves the page with episode.js added,
// which starts one seeded episode and reports its utterance and its reward.
package miniwob

import (
	"archive/zip"
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
)

//go:embed task.toml seat
var own embed.FS

// Name is the suite's.
const Name = "miniwob"

// pagesDir is the wheel's folder of pages, with the scripts and images that they share.
const pagesDir = "miniwob/html/"

// Suite returns a folder of tasks, one for each kind of page. note is told of a download.
func Suite(ctx context.Context, note func(line string)) (fs.FS, error) {
	wheel, err := published.fetch(ctx, note)
	if err != nil {
		return nil, err
	}
	return suiteOf(wheel)
}

func suiteOf(wheel []byte) (fs.FS, error) {
	all, err := zip.NewReader(bytes.NewReader(wheel), int64(len(wheel)))
	if err != nil {
		return nil, fmt.Errorf("cannot read MiniWoB++'s wheel: %w", err)
	}
	suite := fstest.MapFS{}
	for _, name := range []string{"seat/serve.py", "seat/episode.js"} {
		data, _ := own.ReadFile(name) // it is embedded
		suite[name] = &fstest.MapFile{Data: data}
	}
	task, _ := own.ReadFile("task.toml")
	// The package leaves a few pages out of its benchmark, such as chase-circle.
	registered, err := fs.ReadFile(all, "miniwob/registration.py")
	if err != nil {
		return nil, fmt.Errorf("cannot read MiniWoB++'s wheel: %w", err)
	}
	var pages bytes.Buffer
	w := zip.NewWriter(&pages)
	for _, file := range all.File {
		name, isPage := strings.CutPrefix(file.Name, pagesDir)
		if !isPage || strings.HasPrefix(name, "flight/") { // FlightWoB is another benchmark
			continue
		}
		if err := w.Copy(file); err != nil {
			return nil, err
		}
		if page := strings.TrimSuffix(name, ".html"); bytes.Contains(registered, []byte(`"`+page+`-v1"`)) {
			kind := path.Base(page)
			suite[kind+".toml"] = &fstest.MapFile{Data: bytes.ReplaceAll(task, []byte("{{kind}}"), []byte(kind))}
		}
	}
	err = w.Close()
	suite["seat/pages.zip"] = &fstest.MapFile{Data: pages.Bytes()}
	return suite, err
}
