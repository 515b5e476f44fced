package act

import (
	"context"
	"time"

	atspi "usher/atspi-bridge"
	"usher/internal/input"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/secrets"
)

// typeSecret types a password or a one-time code that the step names.
func (b *batch) typeSecret(ctx context.Context, s step) (protocols.Outcome, error) {
	secret, err := b.Secrets.Get(s.Secret)
	if err != nil {
		return "", err
	}
	keys, err := b.prepareField(ctx, s, secret)
	if err != nil {
		return "", err
	}
	if err := linger(ctx, secret.Delay(time.Now())); err != nil {
		return "", err
	}
	defer b.EndSecret()
	return b.strike(ctx, func(w *outline.Window) error {
		for _, chord := range keys {
			if err := b.press(ctx, chord, 0); err != nil {
				return err
			}
		}
		// The focus is checked last of all, once the application has read every key so far.
		if err := b.caughtUp(ctx, w); err != nil {
			return err
		}
		if err := b.look(ctx); err != nil {
			return err
		}
		if err := b.checkField(w, secret); err != nil {
			return err
		}
		text, err := b.Secrets.Draw(secret, time.Now())
		if err != nil {
			return err
		}
		b.BeginSecret(secret.Name, b.view.FocusedWindow())
		return b.typeLine(ctx, text)
	})
}

// prepareField gives a step's target the keyboard, and returns the keys to press before the secret.
func (b *batch) prepareField(ctx context.Context, s step, secret secrets.Secret) (keys []input.Chord, err error) {
	if s.On != "" {
		target, err := b.aimAtLive(ctx, s.on)
		if err != nil {
			return nil, err
		}
		toEnd, err := b.enter(ctx, target)
		if err != nil {
			return nil, err
		}
		if toEnd != nil {
			keys = []input.Chord{toEnd}
		}
		if e := target.element; e != nil && e.Text != nil && b.view.Focused() != b.view.Same(e) {
			return nil, protocols.Errorf(protocols.Denied, "%s did not take the focus, so the secret was not typed; see what has it", e)
		}
	}
	w, err := b.keyboard(ctx)
	if err != nil {
		return nil, err
	}
	if field := b.view.Focused(); secret.Kind == protocols.SecretPassword && field != nil && isBlank(field) && !isPassword(field) && !w.Web {
		if err := b.probeField(ctx); err != nil {
			return nil, err
		}
	}
	if err := b.checkField(w, secret); err != nil || !s.Replace {
		return keys, err
	}
	return b.selecting(ctx)
}

// probeField types a character and deletes it: GTK 4 shows that a field hides its
// text only once it has some.
func (b *batch) probeField(ctx context.Context) error {
	field := b.view.Focused()
	if _, err := b.writeAfter(ctx, nil, "0"); err != nil {
		return err
	}
	if now := b.view.Same(field); now == nil || isBlank(now) {
		return nil
	}
	_, err := b.writeAfter(ctx, []input.Chord{{input.BackSpace}}, "")
	return err
}

// checkField refuses unless the keys are known to go to a field of w that is fit for the secret.
func (b *batch) checkField(w *outline.Window, secret secrets.Secret) error {
	fits, wanted := isPassword, "a password field"
	if secret.Kind == protocols.SecretTOTP {
		fits, wanted = isLine, "a field of one line"
	}
	field, now := b.view.Focused(), b.view.FocusedWindow()
	var instead string
	switch {
	case now == nil || now.ID != w.ID || b.focusMoved(w):
		instead = "the focus has moved to another window"
	case !now.HasTree || now.Stale || b.view.Trouble != nil:
		instead = now.Root.String() + " does not tell what has the focus"
	case !fits(field):
		instead = "the focus is on " + field.String()
	case b.view.Has(func(e *outline.Element) bool { return e != field && e.Text != nil && e.States.Has(atspi.Focused) }):
		instead = "more than one field claims the focus"
	default:
		return nil
	}
	return protocols.Errorf(protocols.Denied, `the secret %s goes only into %s, and %s; name such a field in "on", or ask a person for help`, secret.Name, wanted, instead)
}

func isLine(e *outline.Element) bool {
	return isPassword(e) || e.Role == "spinbutton" || (e.Text != nil && !e.States.Has(atspi.Multiline))
}
