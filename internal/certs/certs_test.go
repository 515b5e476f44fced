package certs

import (
	"bytes"
	"crypto/x509"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"usher/internal/rfbtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func served(source Source) *x509.Certificate {
	return must(x509.ParseCertificate(must(source(nil)).Certificate[0]))
}

func TestTheAuthorityOfTheFirstStartVouchesForTheNamesOfALaterOne(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "tls")
	_, caFile, err := Own(dir, nil)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(must(caFile, err))))
	source, _, err := Own(dir, []string{"usher.example", "192.0.2.7"})
	for name, good := range map[string]bool{"usher.example": true, "192.0.2.7": true, "localhost": true, "127.0.0.1": true, "other.example": false} {
		if _, err := served(must(source, err)).Verify(x509.VerifyOptions{DNSName: name, Roots: roots}); (err == nil) != good {
			t.Errorf("for %s: %v", name, err)
		}
	}
	if _, _, err := Own(dir, []string{"usher.example:7443"}); err == nil || !strings.Contains(err.Error(), "with no port") {
		t.Errorf("got %v", err)
	}
	must(0, os.Remove(filepath.Join(dir, "ca-key.pem")))
	if _, _, err := Own(dir, nil); err == nil || !strings.Contains(err.Error(), "restore that folder") {
		t.Errorf("an authority without its key gives %v", err)
	}
}

func TestARenewedCertificateIsServedOnceItsKeyIsThereToo(t *testing.T) {
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	synctest.Test(t, func(t *testing.T) {
		cert, key, err := rfbtest.Certificate()
		must(0, os.WriteFile(certFile, must(cert, err), 0o600))
		if _, err := FromFiles(certFile, keyFile, nil); err == nil {
			t.Error("a certificate is taken without its key")
		}
		must(0, os.WriteFile(keyFile, key, 0o600))
		source := must(FromFiles(certFile, keyFile, slog.New(slog.DiscardHandler)))
		first := served(source).Raw
		cert, key, err = rfbtest.Certificate()
		for _, step := range []struct {
			file    string
			data    []byte
			renewed bool
		}{{certFile, must(cert, err), false}, {keyFile, key, true}} {
			must(0, os.WriteFile(step.file, step.data, 0o600))
			time.Sleep(reread) // on the test's own clock
			if renewed := !bytes.Equal(served(source).Raw, first); renewed != step.renewed {
				t.Errorf("after %s is written, renewed is %v", step.file, renewed)
			}
		}
	})
}
