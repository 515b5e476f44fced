package programs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// What a caller names is looked at from inside the seat, by this same executable,
// so that the daemon follows no path of a seat's. These are its first argument.
const (
	// OpenVerb becomes the usual program of the file or URL that follows. If there is
	// none, it prints why and exits with Refused.
	OpenVerb = "usher-open"
	// ExplainVerb prints what Confined says of the program that follows.
	ExplainVerb = "usher-explain"
	// SubstituteVerb prints what Substitute says of it.
	SubstituteVerb = "usher-substitute"
)

// The exit statuses of OpenVerb.
const (
	Refused  = 121
	NotThere = 127
)

// Taking over here spares the start-up of every later package.
func init() {
	if len(os.Args) != 3 || !slices.Contains([]string{OpenVerb, ExplainVerb, SubstituteVerb}, os.Args[1]) {
		return
	}
	s, what := System{Files: os.DirFS("/"), Path: filepath.SplitList(os.Getenv("PATH"))}, os.Args[2]
	folder, _ := os.Getwd()
	if os.Args[1] == SubstituteVerb {
		fmt.Print(s.Substitute(what))
		os.Exit(0)
	}
	if os.Args[1] == ExplainVerb {
		if strings.Contains(what, "/") && !filepath.IsAbs(what) {
			what = filepath.Join(folder, what)
		}
		fmt.Print(s.Confined(what))
		os.Exit(0)
	}
	err := s.open(folder, what)
	if errors.Is(err, errNotThere) {
		os.Exit(NotThere)
	}
	fmt.Println(err)
	os.Exit(Refused)
}

// open returns only if it fails.
func (s System) open(folder, what string) error {
	argv, err := s.usual(folder, what)
	if errors.Is(err, errNoKind) {
		argv, err = registered(argv[0])
	}
	if err != nil {
		return err
	}
	return syscall.Exec(s.find(argv[0]), argv, os.Environ())
}

// registered leaves a URL or an absolute path to xdg-open, if a program has
// registered for its type. Else xdg-open would hand it to a browser.
func registered(what string) ([]string, error) {
	query := func(args ...string) string {
		answer, _ := exec.Command("xdg-mime", append([]string{"query"}, args...)...).Output() // no answer is none
		return strings.TrimSpace(string(answer))
	}
	scheme, _, _ := strings.Cut(what, ":")
	mime := "x-scheme-handler/" + scheme
	if filepath.IsAbs(what) {
		mime = query("filetype", what)
	}
	if mime == "" || query("default", mime) == "" {
		return nil, fmt.Errorf(`this seat has no usual program for %.80q (%.80s); name one, as in ["mousepad", "note.txt"]`, what, mime)
	}
	return []string{"xdg-open", what}, nil
}
