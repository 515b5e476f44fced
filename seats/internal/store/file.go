package store

import "usher/internal/durable"

// WriteFile replaces a file that only the daemon's user can read, all at once.
func WriteFile(path string, data []byte) error { return durable.WriteFile(path, data) }
