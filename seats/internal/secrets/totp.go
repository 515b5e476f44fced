package secrets

import (
	"cmp"
	"encoding/base32"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"

	"usher/protocols"
)

// key is a TOTP key with its settings, as in RFC 6238.
type key struct {
	Base32    string `json:"base32"`
	Algorithm string `json:"algorithm"`
	Digits    int    `json:"digits"`
	PeriodS   int    `json:"period_s"`
}

var algorithms = map[string]otp.Algorithm{"SHA1": otp.AlgorithmSHA1, "SHA256": otp.AlgorithmSHA256, "SHA512": otp.AlgorithmSHA512}

func isURL(text string) bool {
	return strings.HasPrefix(fold(strings.TrimSpace(text)), "otpauth") && strings.Contains(text, "://")
}

// parseKey reads base32 in any case and grouping, or an otpauth URL. The library's own
// reader takes a default in place of a setting that it does not know, which gives wrong codes.
func parseKey(text string) (key, error) {
	settings := url.Values{"secret": {text}}
	if isURL(text) {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Scheme != "otpauth" || fold(u.Host) != "totp" || u.Query().Has("encoder") {
			return key{}, errors.New("the URL is not one for standard time-based codes; give one of the form otpauth://totp/LABEL?secret=KEY")
		}
		settings = u.Query()
	}
	k := key{
		Base32:    strings.ToUpper(strings.TrimRight(strings.Join(strings.Fields(strings.ReplaceAll(settings.Get("secret"), "-", "")), ""), "=")),
		Algorithm: strings.ToUpper(cmp.Or(settings.Get("algorithm"), "SHA1")),
	}
	k.Digits, _ = strconv.Atoi(cmp.Or(settings.Get("digits"), "6")) // check refuses 0
	k.PeriodS, _ = strconv.Atoi(cmp.Or(settings.Get("period"), "30"))
	return k, k.check()
}

func (k key) check() error {
	const minBytes = 10
	raw, err := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(k.Base32)
	if _, known := algorithms[k.Algorithm]; !known || k.Digits < 6 || k.Digits > 8 || k.PeriodS < 10 || k.PeriodS > 3600 {
		return errors.New("a TOTP key's algorithm is SHA1, SHA256 or SHA512, its digits 6 to 8, and its period 10 to 3600 s; check the URL")
	}
	if _, unusable := k.code(time.Now()); err != nil || unusable != nil || len(raw) < minBytes {
		return errors.New("a TOTP key has 16 or more of the letters A to Z and the digits 2 to 7; give the setup key that the site shows beside its QR code, or its otpauth:// URL")
	}
	return nil
}

func (k key) code(at time.Time) (string, error) {
	return totp.GenerateCodeCustom(k.Base32, at, totp.ValidateOpts{Period: uint(k.PeriodS), Digits: otp.Digits(k.Digits), Algorithm: algorithms[k.Algorithm]})
}

// Delay returns how long to wait before Draw, so that a code does not run out before it is sent.
func (s Secret) Delay(now time.Time) time.Duration {
	const needed = 3 * time.Second
	if s.Kind != protocols.SecretTOTP {
		return 0
	}
	period := time.Duration(s.Key.PeriodS) * time.Second
	if left := period - time.Duration(now.UnixNano())%period; left < needed {
		return left
	}
	return 0
}
