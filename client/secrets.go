package client

import (
	"context"
	"net/http"

	"usher/protocols"
)

// AddSecret gives the seat a password or a TOTP key, which a type step can then name.
func (s *Seat) AddSecret(ctx context.Context, r protocols.SecretRequest) (protocols.Secret, error) {
	return exchange[protocols.Secret](ctx, s.client, http.MethodPost, s.path+"/secrets", r)
}

// Secrets lists the seat's secrets, without their values.
func (s *Seat) Secrets(ctx context.Context) ([]protocols.Secret, error) {
	return exchange[[]protocols.Secret](ctx, s.client, http.MethodGet, s.path+"/secrets", nil)
}

// RemoveSecret deletes one of the seat's secrets.
func (s *Seat) RemoveSecret(ctx context.Context, name string) error {
	_, err := exchange[struct{}](ctx, s.client, http.MethodDelete, s.path+"/secrets"+segment(name), nil)
	return err
}
