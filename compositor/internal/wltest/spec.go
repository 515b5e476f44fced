package wltest

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"sync"
)

// Interface is an interface as the protocol's XML has it.
type Interface struct {
	Name     string    `xml:"name,attr"`
	Requests []Message `xml:"request"`
	Events   []Message `xml:"event"`
}

// Message is a request or an event.
type Message struct {
	Name  string `xml:"name,attr"`
	Type  string `xml:"type,attr"`
	Since int    `xml:"since,attr"`
	Args  []Arg  `xml:"arg"`
}

// Arg is an argument of a message.
type Arg struct {
	Name      string `xml:"name,attr"`
	Type      string `xml:"type,attr"`
	Interface string `xml:"interface,attr"`
	Nullable  bool   `xml:"allow-null,attr"`
}

var interfaces = sync.OnceValues(func() (map[string]*Interface, error) {
	all := map[string]*Interface{}
	for _, name := range []string{
		"wayland/wayland.xml",
		"wayland-protocols/stable/xdg-shell/xdg-shell.xml",
		"wayland-protocols/stable/viewporter/viewporter.xml",
		"wayland-protocols/unstable/xdg-output/xdg-output-unstable-v1.xml",
		"wayland-protocols/unstable/xdg-decoration/xdg-decoration-unstable-v1.xml",
		"wayland-protocols/unstable/text-input/text-input-unstable-v3.xml",
		"plasma-wayland-protocols/server-decoration.xml",
	} {
		text, err := os.ReadFile(filepath.Join("/usr/share", name))
		if err != nil {
			return nil, err
		}
		var protocol struct {
			Interfaces []*Interface `xml:"interface"`
		}
		if err := xml.Unmarshal(text, &protocol); err != nil {
			return nil, err
		}
		for _, i := range protocol.Interfaces {
			all[i.Name] = i
		}
	}
	return all, nil
})
