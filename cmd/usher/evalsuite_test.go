package main

import (
	"testing"

	"usher/protocols"
)

func TestASuiteThatSeatsCanReadIsRefusedToModels(t *testing.T) {
	t.Setenv("USHER_HOST", "")
	for _, test := range []struct {
		suite, image, model string
		refused             bool
	}{
		{"/opt/tasks", "", "codex", true},
		{"/usr/src/app/tasks", protocols.HostSystem, "codex", true},
		{"/options/tasks", "", "codex", false},
		{"/opt/tasks", "debian", "codex", false},
		{"/opt/tasks", "", "reference", false},
	} {
		err := checkHidden(protocols.SeatRequest{Image: test.image}, []string{"nothing", test.model}, evalSuite{id: test.suite}, "")
		if (err != nil) != test.refused {
			t.Errorf("%+v gives %v", test, err)
		}
	}
}
