package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"usher/internal/durable"
	"usher/internal/lazy"
)

const (
	lifeYears = 20
	// skew allows for a client whose clock is behind.
	skew = 24 * time.Hour
)

var validName = lazy.Regexp(`^(\*\.)?[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*$`)

// Own serves a certificate for this machine's names and addresses, and for those given.
// Its authority is kept in dir. caFile is what clients trust.
func Own(dir string, names []string) (_ Source, caFile string, err error) {
	for _, name := range names {
		if net.ParseIP(name) == nil && !validName().MatchString(name) {
			return nil, "", fmt.Errorf("a certificate cannot be for %.80q; give a host's name or its IP address, with no port", name)
		}
	}
	caFile, keyFile := filepath.Join(dir, "ca.pem"), filepath.Join(dir, "ca-key.pem")
	if _, err = os.Stat(caFile); errors.Is(err, fs.ErrNotExist) {
		err = makeAuthority(caFile, keyFile)
	}
	var authority tls.Certificate
	if err == nil {
		authority, err = tls.LoadX509KeyPair(caFile, keyFile)
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot use the authority in %s: %w; restore that folder, or delete it and give each client the new ca.pem", dir, err)
	}
	own, err := sign(authority, slices.Concat(names, machineNames()))
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return own, nil }, caFile, err
}

// makeAuthority writes the certificate last, so that one which is there has its key.
func makeAuthority(caFile, keyFile string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Usher authority " + rand.Text()[:8]},
		NotBefore: time.Now().Add(-skew), NotAfter: time.Now().AddDate(lifeYears, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	certificate, signing := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, marshalling := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(signing, marshalling, os.MkdirAll(filepath.Dir(caFile), 0o700)); err != nil {
		return err
	}
	if err := durable.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})); err != nil {
		return err
	}
	return durable.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}

// sign makes a certificate whose key is never on a disk.
func sign(authority tls.Certificate, names []string) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Usher"},
		NotBefore: authority.Leaf.NotBefore, NotAfter: authority.Leaf.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	return &tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}, err
}

// machineNames leaves out what it cannot learn: a client that needs that is told which names there are.
func machineNames() []string {
	names := []string{"localhost", "127.0.0.1", "::1"}
	if host, _ := os.Hostname(); validName().MatchString(host) {
		names = append(names, host)
	}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			names = append(names, network.IP.String())
		}
	}
	return names
}
