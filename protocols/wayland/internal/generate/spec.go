package main

import (
	"encoding/xml"
	"fmt"
	"slices"
)

type iface struct {
	Name     string    `xml:"name,attr"`
	Version  int       `xml:"version,attr"`
	Requests []message `xml:"request"`
	Events   []message `xml:"event"`
	Enums    []enum    `xml:"enum"`
}

type message struct {
	Name  string `xml:"name,attr"`
	Type  string `xml:"type,attr"`
	Since int    `xml:"since,attr"`
	Args  []arg  `xml:"arg"`
}

func (m message) destructor() bool { return m.Type == "destructor" }

type arg struct {
	Name      string `xml:"name,attr"`
	Type      string `xml:"type,attr"`
	Interface string `xml:"interface,attr"`
	Nullable  bool   `xml:"allow-null,attr"`
}

type enum struct {
	Name    string  `xml:"name,attr"`
	Since   int     `xml:"since,attr"`
	Entries []entry `xml:"entry"`
}

type entry struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
	Since int    `xml:"since,attr"`
}

// parse returns the pinned interfaces, each cut down to its version.
func parse(text []byte, pins []pin) ([]iface, error) {
	var protocol struct {
		Interfaces []iface `xml:"interface"`
	}
	if err := xml.Unmarshal(text, &protocol); err != nil {
		return nil, err
	}
	var picked []iface
	for _, p := range pins {
		at := slices.IndexFunc(protocol.Interfaces, func(i iface) bool { return i.Name == p.name && i.Version >= p.version })
		if at < 0 {
			return nil, fmt.Errorf("no %s of version %d or later", p.name, p.version)
		}
		picked = append(picked, protocol.Interfaces[at].capped(p.version))
	}
	return picked, nil
}

// capped keeps the opcodes, as later messages always come last.
func (i iface) capped(version int) iface {
	later := func(m message) bool { return m.Since > version }
	i.Version = version
	i.Requests = slices.DeleteFunc(i.Requests, later)
	i.Events = slices.DeleteFunc(i.Events, later)
	i.Enums = slices.DeleteFunc(i.Enums, func(e enum) bool { return e.Since > version })
	for n, e := range i.Enums {
		i.Enums[n].Entries = slices.DeleteFunc(e.Entries, func(en entry) bool {
			// The list of pixel formats grows without a new version. All but
			// the two that every server has are written in hexadecimal.
			return en.Since > version || i.Name == "wl_shm" && e.Name == "format" && len(en.Value) > 1
		})
	}
	return i
}
