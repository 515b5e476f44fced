package store

import "path/filepath"

// Secrets returns the file for the seat's secrets.
func (s Store) Secrets(id string) string { return filepath.Join(string(s), id, "secrets.json") }
