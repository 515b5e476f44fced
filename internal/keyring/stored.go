package keyring

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"usher/internal/durable"
)

const version = 1

// stored is the format of the file.
type stored struct {
	Version int      `json:"version"`
	Tokens  []record `json:"tokens"`
}

type record struct {
	Token
	SHA256  string    `json:"sha256"`
	Revoked time.Time `json:"revoked,omitzero"`
}

func (r record) isRevoked() bool { return !r.Revoked.IsZero() }

func load(path string) ([]record, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file stored
	// A newer format may give a field another type, and its version is read all the same.
	if err = json.Unmarshal(data, &file); file.Version > version {
		return nil, fmt.Errorf("it has version %d, and this Usher reads version %d; upgrade Usher", file.Version, version)
	} else if err != nil || file.Version < 1 {
		return nil, errors.New("it is damaged; restore it, or delete it and make the tokens anew")
	}
	return file.Tokens, nil
}

func save(path string, tokens []record) error {
	data, err := json.MarshalIndent(stored{version, tokens}, "", "  ")
	if err != nil {
		return err
	}
	return durable.WriteFile(path, append(data, '\n'))
}
