package desktop

import "context"

// SetLayer shows a folder of packages in the sandbox, if that is up. The next one gets Options.Layer.
func (d *Desktop) SetLayer(ctx context.Context, dir string) error {
	d.starting.Lock()
	defer d.starting.Unlock()
	s := d.running()
	if s == nil {
		return nil
	}
	if err := s.sandbox.SetLayer(ctx, dir); d.running() != nil {
		return err
	}
	return nil
}

// OnImage reports whether the sandbox is up, on another system than the host's.
func (d *Desktop) OnImage() bool {
	s := d.running()
	return s != nil && s.onImage
}
