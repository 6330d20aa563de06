package ibmi

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Defaults for what a source leaves unsaid.
const (
	DefaultPort         = 8076
	DefaultPoolSize     = 10
	DefaultIdleTimeout  = 5 * time.Minute
	DefaultQueryTimeout = 30 * time.Second
	defaultKeepAlive    = 10 * time.Second
)

// Config describes one system.
type Config struct {
	// Name is the source's, for messages and the ledger.
	Name                 string
	Host, User, Password string
	Port                 int
	// Revision changes when the password may have, or when a person asks for another try.
	Revision string
	TLS      TLS
	// JDBCOptions are the driver's properties, by name in lower case.
	JDBCOptions map[string]string
	// PoolSize is the most connections open at once. Zero means DefaultPoolSize.
	PoolSize int
	// A zero timeout sets no bound.
	IdleTimeout, QueryTimeout time.Duration
	// KeepAlive is the time between pings. Zero means ten seconds.
	KeepAlive time.Duration
	// TimeZone is the IANA zone of the system's clock. Without it, the system is asked for its offset.
	TimeZone string
}

// TLS says how to verify the daemon. Its zero value trusts the public roots.
type TLS struct {
	// CA holds the PEM certificates to trust instead.
	CA string
	// Fingerprint is the SHA-256 of the one certificate to accept, in hex.
	Fingerprint        string
	ServerName         string
	InsecureSkipVerify bool
}

// CheckLogin refuses what Mapepire would mangle into a failed sign-on.
func CheckLogin(user, password string) error {
	switch {
	case user == "" || password == "":
		return errors.New("both a username and a password are needed")
	case strings.ContainsAny(user, ":;*"):
		return errors.New("the username holds a colon, semicolon or asterisk, which Mapepire cannot take")
	case strings.ContainsAny(password, ":;"):
		return errors.New("the password holds a colon or semicolon, which Mapepire cannot take; change it on the system")
	case !utf8.ValidString(user+password) || strings.ContainsFunc(user+password, unicode.IsControl):
		return errors.New("the username or password holds a control character or is not UTF-8; save its file as UTF-8")
	}
	return nil
}

// CheckJDBCOption refuses an option that could replace the credentials or add
// another option: the daemon appends them to its JDBC URL unescaped.
func CheckJDBCOption(key, value string) error {
	switch {
	case key == "user" || key == "password":
		return fmt.Errorf("the JDBC option %q is not allowed; the source's own credentials are used", key)
	case key == "" || strings.ContainsAny(key, ";=") || strings.Contains(value, ";"):
		name, _, _ := strings.Cut(key, "=")
		return fmt.Errorf("the JDBC option %q must have a name without = and hold no semicolon; give each option its own key", name)
	}
	return nil
}

// Check reports settings that could verify no certificate.
func (t TLS) Check() error {
	if digest, err := hex.DecodeString(t.pin()); t.Fingerprint != "" && (err != nil || len(digest) != sha256.Size) {
		return errors.New("the fingerprint must be a SHA-256 digest: 64 hex digits, with or without colons")
	}
	if t.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(t.CA)) {
		return errors.New("the CA holds no PEM certificate")
	}
	return nil
}

func (t TLS) pin() string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(t.Fingerprint), "sha256:"), ":", "")
}

var errOtherCertificate = errors.New("the certificate does not have the pinned fingerprint")

func (t TLS) config(host string) *tls.Config {
	config := &tls.Config{ServerName: cmp.Or(t.ServerName, host), InsecureSkipVerify: t.InsecureSkipVerify}
	if t.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(t.CA))
	}
	if t.Fingerprint != "" {
		config.InsecureSkipVerify = true // The pin replaces the check of the chain.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if fingerprint(state.PeerCertificates[0]) != t.pin() {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: errOtherCertificate}
			}
			return nil
		}
	}
	return config
}

func fingerprint(certificate *x509.Certificate) string {
	digest := sha256.Sum256(certificate.Raw)
	return hex.EncodeToString(digest[:])
}

func (c Config) address() string {
	return net.JoinHostPort(c.Host, strconv.Itoa(cmp.Or(c.Port, DefaultPort)))
}

// Access is what the driver lets a connection run. The zero value is the narrowest.
type Access int

// The kinds of connection.
const (
	ReadOnly Access = iota
	// ReadCall also lets any CALL through, so it is only for statements of our own.
	ReadCall
	ReadWrite
)

var accessNames = []string{ReadOnly: "read only", ReadCall: "read call", ReadWrite: "all"}

// properties gives the JDBC options of a connection. The source's own access can narrow it but not widen it.
func (c Config) properties(access Access) string {
	// The job's own formats can have two-digit years, and ISO times have dots.
	options := map[string]string{"date format": "iso", "time format": "jis"}
	maps.Copy(options, c.JDBCOptions)
	if declared := slices.Index(accessNames, strings.ToLower(options["access"])); declared >= 0 {
		access = min(access, Access(declared))
	}
	if access != ReadWrite {
		options["access"] = accessNames[access]
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, key+"="+options[key])
	}
	return strings.Join(pairs, ";")
}
