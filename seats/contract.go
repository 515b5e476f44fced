package seats

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"usher/protocols"
	"usher/seats/internal/secrets"
	"usher/seats/internal/store"
)

// AskKinds returns the values of "for" that ask takes.
func AskKinds() []string { return slices.Sorted(maps.Keys(askKinds)) }

// Topics returns the values of "what" that see takes, beside the screen.
func Topics() []string { return slices.Sorted(maps.Keys(topics)) }

// Contract returns the part of a contract that is the seat's own.
func (s *Seat) Contract() protocols.Contract {
	contract := s.manager.contractOf(s.currentRecord(), s.vault.List())
	contract.Exists = true
	return contract
}

// Plan is Contract for the seat that Create would make. One without a name stands
// for any, so it needs no room.
func (m *Manager) Plan(c Caller, spec protocols.SeatRequest) (protocols.Contract, error) {
	name := spec.Name
	spec.Name = cmp.Or(name, "any")
	spec, err := m.checkSpec(c, spec)
	if err != nil {
		return protocols.Contract{}, err
	}
	if spec.Name = name; name == "" {
		return m.contractOf(store.Record{Spec: spec}, nil), nil
	}
	m.changing.Lock()
	defer m.changing.Unlock()
	if err := m.checkVacant(c, name); err != nil {
		return protocols.Contract{}, err
	}
	old, kept := m.kept[seatKey{c.UID, name}]
	if !kept {
		return m.contractOf(store.Record{Spec: spec}, nil), nil
	}
	contract := m.contractOf(store.Record{Spec: spec}, secrets.Open(m.store.Secrets(old.ID)).List())
	files, _ := os.ReadDir(m.store.Workspace(old.ID)) // a seat that cannot read them fails when it tries
	contract.KeptFiles = len(files) > 0
	return contract, nil
}

func (m *Manager) contractOf(r store.Record, held []protocols.Secret) protocols.Contract {
	spec := r.Spec
	c := protocols.Contract{Seat: spec.Name, Size: spec.Size, Mounts: spec.Mounts, Allow: spec.Allow, Forward: spec.Forward, Env: slices.Sorted(maps.Keys(spec.Env))}
	c.Image, c.Packages = spec.Image, r.Packages
	c.Caps, c.Unenforced = m.inForce(spec)
	if r.Work != nil {
		c.Work = r.Work.Folder
	}
	for _, secret := range held {
		c.Secrets = append(c.Secrets, secret.Name)
	}
	return c
}

// inForce returns a seat's caps, and names the default guards that it goes without.
func (m *Manager) inForce(spec protocols.SeatRequest) (_ protocols.Caps, unenforced []string) {
	caps, unenforced := m.machine.InForce(spec.Caps)
	if m.options.Firewall.Unenforced() {
		unenforced = append(unenforced, "firewall")
	}
	return caps, unenforced
}
