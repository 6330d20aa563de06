// Package mapepire simulates the Mapepire daemon, faults included, for tests, benchmarks
// and the demo. It has no database: each statement's result is scripted.
package mapepire

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// The credentials that a simulator accepts unless told otherwise.
const (
	User     = "TESTUSER"
	Password = "testpass"
)

// Options set a simulator up. The zero value listens on a free loopback port.
type Options struct {
	// Address is host:port.
	Address        string
	User, Password string
	// Names are further DNS names or IP addresses for the certificate, beyond loopback and the address.
	Names []string
	// MaxHandles is how many statements a job can leak before it fails with HY014. The default is the driver's 9,999.
	MaxHandles int
	// SignOnDelay is how long a sign-on takes.
	SignOnDelay time.Duration
	// CloseDelay holds back each reply to sqlclose, so that later requests overtake it.
	CloseDelay time.Duration
	// Forget keeps no record of statements, for long runs.
	Forget bool
}

// Server is a running simulator. It is safe for concurrent use.
type Server struct {
	Host string
	Port int
	// CertificatePEM is self-signed, so it serves as a source's ca.crt. Fingerprint is its SHA-256.
	CertificatePEM, Fingerprint string

	options Options
	http    *http.Server

	mu         sync.Mutex
	rules      []rule
	sessions   map[*session]bool
	signOns    []SignOn
	statements []Statement
	// failures counts wrong passwords in a row, as the system does for QMAXSIGN.
	failures    int
	signOnError string
	// awake is closed unless the server is stalled.
	awake chan struct{}
}

// SignOn is the record of one connect request.
type SignOn struct {
	User, Password, Properties string
	Accepted                   bool
}

// Start listens with TLS. It answers "VALUES 1" and the statements of a healthy System; script the rest with On.
func Start(options Options) (*Server, error) {
	options.User, options.Password = cmp.Or(options.User, User), cmp.Or(options.Password, Password)
	options.MaxHandles = cmp.Or(options.MaxHandles, 9999)
	listener, err := net.Listen("tcp", cmp.Or(options.Address, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	s := &Server{Host: address.IP.String(), Port: address.Port, options: options, sessions: map[*session]bool{}, awake: make(chan struct{})}
	close(s.awake)
	certificate, err := s.selfSign(append([]string{"localhost", "127.0.0.1", "::1", s.Host}, options.Names...))
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	s.On("VALUES 1", Table("00001 INTEGER", []any{1}))
	s.SetSystem(System{})

	routes := http.NewServeMux()
	routes.HandleFunc("/db", s.upgrade)
	routes.HandleFunc("/db/", s.upgrade)
	routes.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"version":%q}`, version) })
	s.http = &http.Server{Handler: routes, ErrorLog: log.New(io.Discard, "", 0)}
	go func() {
		_ = s.http.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}))
	}()
	return s, nil
}

func (s *Server) selfSign(names []string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	digest := sha256.Sum256(der)
	s.CertificatePEM, s.Fingerprint = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), hex.EncodeToString(digest[:])
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// upgrade checks only the form of the credentials, as the daemon does.
func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	encoded, isBasic := strings.CutPrefix(r.Header.Get("Authorization"), "Basic ")
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	parts := strings.Split(string(decoded), ":")
	switch {
	case isBasic && err != nil:
		w.WriteHeader(http.StatusInternalServerError)
	case !isBasic || len(parts) != 2 || parts[1] == "":
		w.WriteHeader(http.StatusForbidden)
	case parts[0] == "" || strings.Contains(parts[0], "*"):
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		upgrader := websocket.Upgrader{EnableCompression: true, WriteBufferSize: 64 << 10}
		if ws, err := upgrader.Upgrade(w, r, nil); err == nil {
			s.serve(ws, parts[0], parts[1])
		}
	}
}

// Close stops listening and drops every connection, as when the daemon dies.
func (s *Server) Close() {
	_ = s.http.Close()
	s.Resume()
	s.DropConnections()
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// SignOns returns every sign-on so far.
func (s *Server) SignOns() (all []SignOn) {
	s.locked(func() { all = slices.Clone(s.signOns) })
	return all
}

// Statements returns every statement received so far.
func (s *Server) Statements() (all []Statement) {
	s.locked(func() { all = slices.Clone(s.statements) })
	return all
}

// Connections counts the open sockets.
func (s *Server) Connections() (count int) {
	s.locked(func() { count = len(s.sessions) })
	return count
}

// OpenQueries counts the queries on open sockets that have had no sqlclose.
func (s *Server) OpenQueries() (count int) {
	s.locked(func() {
		for session := range s.sessions {
			count += len(session.queries)
		}
	})
	return count
}

// SetPassword changes the password and enables the profile, which three wrong ones in a row disable.
func (s *Server) SetPassword(password string) {
	s.locked(func() { s.options.Password, s.failures = password, 0 })
}

// HangUp is the message with which FailSignOns closes the socket in place of an answer.
const HangUp = "hang up"

// FailSignOns makes every sign-on fail with a message, until it is set to "".
func (s *Server) FailSignOns(message string) { s.locked(func() { s.signOnError = message }) }

// DropConnections closes every socket without a word.
func (s *Server) DropConnections() {
	s.locked(func() {
		for session := range s.sessions {
			_ = session.ws.Close()
		}
	})
}

// EndJobs ends the job behind every socket, and leaves the sockets open.
func (s *Server) EndJobs() {
	s.locked(func() {
		for session := range s.sessions {
			session.jobEnded = true
		}
	})
}

// Stall stops all replies, pongs too, until Resume.
func (s *Server) Stall() {
	s.Resume()
	s.locked(func() { s.awake = make(chan struct{}) })
}

// Resume ends a Stall.
func (s *Server) Resume() {
	s.locked(func() {
		select {
		case <-s.awake:
		default:
			close(s.awake)
		}
	})
}

func (s *Server) awaitResume() {
	var awake chan struct{}
	s.locked(func() { awake = s.awake })
	<-awake
}
