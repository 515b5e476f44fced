package programs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"usher/internal/lazy"
)

// kind is a sort of program.
type kind struct {
	name string
	// programs has first those whose trees are known to be good.
	programs   []string
	extensions []string
	// cure says how to get one.
	cure string
}

var (
	browser = kind{
		"browser", strings.Fields("chromium firefox-esr firefox google-chrome chromium-browser brave-browser microsoft-edge epiphany"),
		strings.Fields(".html .htm .xhtml"),
		"have one installed that is no snap or Flatpak: Debian's chromium, or the .deb of Firefox or Chrome from its maker",
	}
	editor = kind{
		"text editor", strings.Fields("mousepad gnome-text-editor gedit featherpad pluma xed kwrite kate geany"),
		nil, "have mousepad installed",
	}
	office = kind{
		"office suite", strings.Fields("libreoffice soffice"),
		strings.Fields(".odt .ott .fodt .doc .docx .rtf .ods .ots .fods .xls .xlsx .xlsm .csv .tsv .odp .fodp .ppt .pptx .odg"),
		"have libreoffice and libreoffice-gtk3 installed",
	}
	fileManager = kind{
		"file manager", strings.Fields("thunar pcmanfm nemo caja nautilus pcmanfm-qt dolphin"),
		nil, "have thunar installed, or list the folder with sh",
	}
	pdfViewer = kind{
		"PDF viewer", strings.Fields("evince papers atril okular qpdfview xreader zathura"),
		[]string{".pdf"}, "have evince installed, or try pdftotext with sh",
	}
	imageViewer = kind{
		"image viewer", strings.Fields("ristretto eog eom gpicview loupe gwenview"),
		strings.Fields(".png .jpg .jpeg .gif .webp .bmp .svg"), "have ristretto installed",
	}
	kinds = []kind{browser, editor, office, fileManager, pdfViewer, imageViewer}
)

func kindOfProgram(name string) (kind, bool) {
	name = path.Base(name)
	short := strings.ToLower(name[strings.LastIndex(name, ".")+1:])
	return kindWhere(func(k kind) bool { return slices.Contains(k.programs, short) })
}

func kindWhere(is func(kind) bool) (kind, bool) {
	if i := slices.IndexFunc(kinds, is); i >= 0 {
		return kinds[i], true
	}
	return kind{}, false
}

var (
	errNotThere = errors.New("it is no file or URL")
	errNoKind   = errors.New("it is of no kind that has a usual program")

	// webAddress also takes a host without a scheme, as people type it.
	webAddress = lazy.Regexp(`(?i)^(https?://|about:|data:)|^(www\.|(localhost|[0-9]+(\.[0-9]+){3})([:/]|$))`)
	anyURL     = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9+.-]*:\S`)
)

// usual returns the command that opens a URL, or a file as seen from a folder.
// With errNoKind, it has only what is to be opened.
func (s System) usual(folder, what string) ([]string, error) {
	file := what
	if u, err := url.Parse(what); err == nil && u.Scheme == "file" {
		file = u.Path
	}
	if !path.IsAbs(file) {
		file = path.Join(folder, file)
	}
	info, err := fs.Stat(s.Files, unrooted(file))
	switch web := webAddress().FindStringSubmatch(what); {
	case err == nil && info.IsDir():
		return s.command(file, fileManager)
	case err == nil:
		return s.forFile(file, what)
	case web != nil && web[1] == "":
		return s.command("http://"+what, browser)
	case web != nil:
		return s.command(what, browser)
	case anyURL().MatchString(what) && !strings.HasPrefix(what, "file:"):
		return []string{what}, errNoKind
	}
	return nil, errNotThere
}

func (s System) forFile(file, asked string) ([]string, error) {
	k, known := kindWhere(func(k kind) bool { return slices.Contains(k.extensions, strings.ToLower(path.Ext(file))) })
	head := s.head(file)
	isUTF16 := bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	isText := isUTF16 || !bytes.Contains(head, []byte{0})
	switch {
	case k.name == browser.name && strings.HasPrefix(asked, "file:"): // it may have a fragment
		return s.command(asked, browser)
	case k.name == imageViewer.name:
		return s.command(file, k, browser)
	case k.name == office.name && isText:
		return s.command(file, k, editor)
	case known:
		return s.command(file, k)
	case isText:
		return s.command(file, editor)
	}
	return []string{file}, errNoKind
}

// command opens something with a program of the first of the kinds that has one.
func (s System) command(what string, choices ...kind) ([]string, error) {
	for _, k := range choices {
		if name := s.first(k); name != "" {
			return []string{name, what}, nil
		}
	}
	k := choices[0]
	why := k.cure
	if i := slices.IndexFunc(k.programs, func(name string) bool { return s.packagingOf(name) != "" }); i >= 0 {
		why = s.Confined(k.programs[i])
	}
	return nil, fmt.Errorf("this seat has no %s to open %.80q with: %s", k.name, what, why)
}
