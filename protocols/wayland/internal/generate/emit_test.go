package main

import (
	"fmt"
	"strings"
	"testing"
)

const lamp = `<protocol><interface name="x_lamp" version="%d">
<description summary="prose">Prose.</description>
<request name="set_app_id"><arg name="type" type="string" summary="prose"/></request>
<event name="lit" since="2"><arg name="by" type="object" interface="x_lamp"/></event>
<enum name="colour"><entry name="dark_red" value="1"/>%s</enum>%s
</interface></protocol>`

var (
	lampPins  = []pin{{"x_lamp", "Lamp", 2}}
	lampTypes = map[string]string{"x_lamp": "Lamp"}
)

func TestNewerXMLGivesTheSameBindingsAndNoProse(t *testing.T) {
	old, err := generate(fmt.Appendf(nil, lamp, 2, "", ""), lampPins, lampTypes)
	if err != nil {
		t.Fatal(err)
	}
	newer, err := generate(fmt.Appendf(nil, lamp, 3, `<entry name="blue" value="2" since="3"/>`,
		`<request name="dim" since="3"/><event name="dimmed" since="3"/><enum name="level" since="3"/>`), lampPins, lampTypes)
	if err != nil || string(newer) != string(old) || strings.Contains(strings.ToLower(string(old)), "prose") {
		t.Fatalf("%v:\n%s\n%s", err, old, newer)
	}
	for _, want := range []string{"SetAppID(typeName string)", "SendLit(by *Lamp)", "o.event(0, 2)", "LampColourDarkRed = 1"} {
		if !strings.Contains(string(old), want) {
			t.Errorf("no %q in:\n%s", want, old)
		}
	}
}

func TestOlderXMLIsRefused(t *testing.T) {
	_, err := generate(fmt.Appendf(nil, lamp, 1, "", ""), lampPins, lampTypes)
	if err == nil || !strings.Contains(err.Error(), "x_lamp of version 2") {
		t.Errorf("got %v", err)
	}
}
