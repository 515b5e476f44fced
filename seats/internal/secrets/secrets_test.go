package secrets

import (
	"bytes"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"usher/protocols"
)

func agree() error { return nil }

func strikerOf(password string) *Striker { return &Striker{spellings("p", password)} }

func TestCodesAreThoseOfRFC6238(t *testing.T) {
	for i, algorithm := range []string{"SHA1", "SHA256", "sha512"} {
		seed := strings.Repeat("1234567890", 7)[:[]int{20, 32, 64}[i]]
		secret, err := Parse(protocols.SecretRequest{Name: "c", Value: fmt.Sprintf("otpauth://totp/Bank:ana?secret=%s&digits=8&algorithm=%s",
			base32.StdEncoding.EncodeToString([]byte(seed)), algorithm)})
		if err != nil {
			t.Fatal(err)
		}
		for at, want := range map[int64][3]string{
			59: {"94287082", "46119246", "90693936"}, 1111111109: {"07081804", "68084774", "25091201"},
			1111111111: {"14050471", "67062674", "99943326"}, 1234567890: {"89005924", "91819424", "93441116"},
			2000000000: {"69279037", "90698825", "38618901"}, 20000000000: {"65353130", "77737706", "47863826"},
		} {
			var v Vault
			if got, err := v.Draw(secret, time.Unix(at, 0)); got != want[i] || v.Striker().Strike(got[:4]+" "+got[4:]) != "[secret:c]" {
				t.Errorf("%s at %d: got %s, %v; want %s, and struck", algorithm, at, got, err, want[i])
			}
		}
	}
}

func TestAKeyIsReadAsSitesShowIt(t *testing.T) {
	for _, text := range []string{
		"gezd gnbv gy3t qojq gezd gnbv gy3t qojq", " GEZD-GNBV-GY3T-QOJQ\r\nGEZD\u00a0GNBV-GY3T-QOJQ====", "OTPAUTH://TOTP/a%20b?issuer=B&secret=gezdgnbvgy3tqojqgezdgnbvgy3tqojq",
	} {
		secret, err := Parse(protocols.SecretRequest{Name: "c", Kind: protocols.SecretTOTP, Value: text})
		if code, _ := secret.Key.code(time.Unix(59, 0)); err != nil || code != "287082" {
			t.Errorf("%q gives %s, %v", text, code, err)
		}
		if late, early := secret.Delay(time.Unix(58, 0)), secret.Delay(time.Unix(60, 0)); late != 2*time.Second || early != 0 {
			t.Errorf("a code is waited for %v at its end, and %v at its start", late, early)
		}
	}
}

func TestABadSecretIsRefusedAndNotQuoted(t *testing.T) {
	const keyed = "otpauth://totp/a?secret=GEZDGNBVGY3TQOJQ"
	for _, c := range []struct{ name, kind, value, want string }{
		{"a b", "", "marmalade", "name"}, {"marmalade2", "", "Marmalade", "in it"}, {"a", "pin", "marmalade", "kind"},
		{"a", "", "qzx", "4 characters"}, {"a", "", "marmalade\nuser: ana", "one line"}, {"a", "", strings.Repeat("q", 1025), "1024"},
		{"a", "totp", "492817", "setup key"}, {"a", "totp", "GEZDGNBVGY3TQOJ1", "setup key"}, {"a", "", "otpauth://totp/a", "setup key"},
		{"a", "", "otpauth://hotp/a?secret=GEZDGNBVGY3TQOJQ", "time-based"}, {"a", "", "otpauth-migration://offline?data=q", "time-based"},
		{"a", "", keyed + "&algorithm=SHA3", "SHA256"}, {"a", "", keyed + "&period=0", "period"}, {"a", "", keyed + "&digits=x", "digits"},
	} {
		_, err := Parse(protocols.SecretRequest{Name: c.name, Kind: c.kind, Value: c.value})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), c.value) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAVaultChangesOnlyWhatIsRecordedAndRefusesAFileItCannotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secrets.json")
	const first = `{"version":1,"secrets":[{"name":"bank","kind":"password","added":"2026-01-01T00:00:00Z","password":"marmalade"}]}`
	for text, want := range map[string]string{`{"version":2,"secrets":7}`: "newer", first[:90]: "damaged", `{"version":1,"secrets":[{}]}`: "damaged"} {
		if err := errors.Join(os.WriteFile(path, []byte(text), 0o600), Open(path).Add(Secret{}, agree)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
	if err := os.WriteFile(path, []byte(first), 0o600); err != nil {
		t.Fatal(err)
	}
	v := Open(path)
	bank, _ := v.Get("bank")
	if v.Add(bank, agree) == nil || v.Remove("bank", func() error { return os.ErrClosed }) == nil || Open(path).Striker().Strike("marmalade") != "[secret:bank]" {
		t.Error("the secret was replaced or lost")
	}
}

var encoders = []func(string) string{
	url.QueryEscape, url.PathEscape, html.EscapeString, strconv.Quote, strconv.QuoteToASCII,
	func(s string) string { data, _ := json.Marshal(s); return string(data) },
	func(s string) string { return strconv.Quote(strconv.QuoteToASCII(s)) },
	func(s string) string { return url.PathEscape(url.PathEscape(s)) },
	func(s string) string { return hex.EncodeToString([]byte(s)) },
	func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	func(s string) string { return url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(s))) },
	func(s string) string { return base64.URLEncoding.EncodeToString([]byte(s)) },
}

func TestAPasswordIsStruckInEachEncodingWhateverLiesAroundIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := "Q" + rapid.StringOfN(rapid.RuneFrom([]rune(`abZ41 +%&;<"'\/é日🎂`)), 6, 20, -1).Draw(t, "password") + "W"
		around := rapid.StringMatching(`[x-z:=]{0,5}`)
		before, after, striker := around.Draw(t, "before"), around.Draw(t, "after"), strikerOf(password)
		if got := striker.Strike(before + password + after); got != before+"[secret:p]"+after {
			t.Fatalf("got %q", got)
		}
		for i, encode := range encoders {
			got := striker.Strike(encode(before + password + after))
			if !HasMark(got) || len(got) > len(encode(before+after))+len("[secret:p]")+10 {
				t.Fatalf("encoding %d leaves %q", i, got)
			}
		}
	})
}

func TestMarksPartsAndKeysAreLeftAlone(t *testing.T) {
	striker := strikerOf("secret")
	for got, want := range map[string]string{
		striker.Strike(striker.Strike("a SECRET, a secre")):                     "a [secret:p], a secre",
		string(striker.StrikeJSON([]byte(`{"secret":["\"secret\\",1,"a\""]}`))): `{"secret":["\"[secret:p]\\",1,"a\""]}`,
		strikerOf("marmalade").StrikeCut("alade, malad, marm"):                  "[secret:p], malad, [secret:p]",
		strikerOf("é🎂é🎂").Strike(`\u00e9\ud83c\udf82\xc3\xa9&#x1F382;`):         "[secret:p]",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheLogIsStruck(t *testing.T) {
	var log bytes.Buffer
	StrikeLog(slog.New(slog.NewTextHandler(&log, nil)), strikerOf("marmalade").Strike).With("seat", "a").Warn("no marmalade", "error", errors.New("open marmalade"))
	if want := `msg="no [secret:p]" seat=a error="open [secret:p]"`; !strings.Contains(log.String(), want) {
		t.Errorf("got %s", &log)
	}
}

func FuzzStrike(f *testing.F) {
	f.Add("otpauth://totp/a?secret=GEZDGNBVGY3TQOJQ", `%4\u00&amp;"\`)
	f.Add(`a%41\n&lt;`, "a%2541\n")
	f.Fuzz(func(t *testing.T, value, text string) {
		secret, err := Parse(protocols.SecretRequest{Name: "p", Value: value})
		if err != nil {
			return
		}
		value = secret.Password + secret.Key.Base32
		striker := strikerOf(value)
		document, _ := json.Marshal([]string{text, value})
		if !HasMark(striker.StrikeCut(text+value+text)) || !json.Valid(striker.StrikeJSON(document)) {
			t.Errorf("%q is not struck from %q", value, text)
		}
	})
}

func BenchmarkStrikeAFullOutput(b *testing.B) {
	line := `- link "Terms & conditions, 100%" [ref=e12]: a\nb` + "\n"
	text, striker := strings.Repeat(line, protocols.MaxOutput/len(line)), strikerOf("marmalade")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		striker.Strike(text)
	}
}
