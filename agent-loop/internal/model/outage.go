package model

// Outage is an error of Send whose cause lies with the service, and may pass.
type Outage struct{ Err error }

func (o Outage) Error() string { return o.Err.Error() }
func (o Outage) Unwrap() error { return o.Err }
