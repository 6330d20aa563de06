package liberty

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

const (
	connectTimeout   = 3 * time.Second
	handshakeTimeout = 2 * time.Second
	// maxProbeProcesses bounds the probes that one script starts at once.
	maxProbeProcesses = 64
)

// probe is one TCP connection to try. With a serverName, it also reads the TLS certificate.
type probe struct {
	address    netip.AddrPort
	serverName string
}

type outcome struct {
	err         error
	certificate *x509.Certificate
	tlsDetail   string
}

func (o outcome) noRoute() bool {
	return errors.Is(o.err, syscall.ENETUNREACH) || errors.Is(o.err, syscall.EAFNOSUPPORT) || errors.Is(o.err, syscall.EADDRNOTAVAIL)
}

func (o outcome) detail() string {
	_, notAsked := errors.AsType[notAskedError](o.err)
	switch {
	case o.err == nil:
		return Connected
	case notAsked:
		return NotProbed
	case errors.Is(o.err, syscall.ECONNREFUSED):
		return Refused
	case isTimeout(o.err):
		return TimedOut
	}
	return Unreachable
}

// probeAll has sshd make the connections, and the shell make those that sshd will not.
func (s *Server) probeAll(ctx context.Context, probes []probe, forwarded *futures[probe, outcome]) map[probe]outcome {
	for _, p := range probes {
		forwarded.start(p)
	}
	outcomes := map[probe]outcome{}
	var left []probe
	for _, p := range probes {
		if outcomes[p] = forwarded.start(p)(); errors.Is(outcomes[p].err, remote.ErrNoForwarding) {
			left = append(left, p)
		}
	}
	for batch := range slices.Chunk(left, maxProbeProcesses) {
		for i, o := range s.probeOnHost(ctx, batch) {
			outcomes[batch[i]] = o
		}
	}
	return outcomes
}

func (s *Server) forwardedProbe(ctx context.Context, p probe) (o outcome) {
	err := s.overSoundLink(ctx, func() (doubtful bool) {
		o = s.connect(ctx, p)
		_, fromHost := errors.AsType[syscall.Errno](o.err)
		return o.err != nil && !fromHost && !errors.Is(o.err, remote.ErrNoForwarding)
	})
	if err != nil {
		o.err = notAskedError{err}
	}
	return o
}

func (s *Server) connect(ctx context.Context, p probe) (o outcome) {
	connecting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := s.host.DialContext(connecting, "tcp", p.address.String())
	if err != nil {
		return outcome{err: err}
	}
	defer conn.Close()
	if p.serverName == "" {
		return o
	}
	shaking, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	// Only the JVM's trust store could judge the certificate. It is read, and nothing is sent.
	err = tls.Client(conn, &tls.Config{ServerName: p.serverName, InsecureSkipVerify: true, MinVersion: tls.VersionTLS10, VerifyConnection: func(state tls.ConnectionState) error {
		o.certificate = state.PeerCertificates[0]
		return nil
	}}).HandshakeContext(shaking)
	if o.certificate == nil {
		o.tlsDetail = "the TLS handshake failed: " + answer.Quote(err.Error(), 100)
	}
	return o
}

// probeScript takes an address, a port and a server name for each probe. It prints a
// line for each result: the probe's number, then ok, error, certificate or unable.
const probeScript = `
have() { command -v "$1" >/dev/null; }
connect() {
	case $tool in
	bash | ksh) $tool -c ': <>"/dev/tcp/$0/$1"' "$1" "$2" ;;
	python3) python3 -I -c 'import socket, sys; socket.create_connection(sys.argv[1:])' "$1" "$2" ;;
	nc) said=$(nc -v -z "$1" "$2" 2>&1) && return
		case $said in *[Uu]sage*) nc "$1" "$2" -e true ;; *) echo $said && false ;; esac ;;
	esac
}
probe() {
	said=$(connect "$2" "$3" 2>&1) || { echo $1 error $said; return; }
	echo $1 ok
	[ -n "$4" ] && have openssl || return
	case $2 in *:*) address="[$2]:$3" ;; *) address=$2:$3 ;; esac
	said=$(openssl s_client -connect "$address" -servername "$4")
	said=${said#*BEGIN CERTIFICATE-----}
	echo $1 certificate ${said%%-----END*}
}
set -f
section results
for tool in bash ksh nc python3 ''; do [ -z "$tool" ] || have $tool && break; done
n=0
while [ $# -gt 0 ]; do
	if [ -n "$tool" ]; then probe $n "$1" "$2" "$3" & else echo $n unable; fi
	shift 3; n=$((n + 1))
done
wait
`

func (s *Server) probeOnHost(ctx context.Context, probes []probe) []outcome {
	script := remote.Script{Text: probeScript, Heavy: true}
	for _, p := range probes {
		script.Args = append(script.Args, p.address.Addr().String(), strconv.Itoa(int(p.address.Port())), p.serverName)
	}
	var results string
	err := s.host.Run(ctx, func(out *remote.Output) error {
		out.Limit(connectTimeout + time.Second) // With time to start the processes.
		sections, err := out.Sections()
		results = sections["results"]
		return err
	}, script)

	silent := outcome{err: syscall.ETIMEDOUT}
	if !errors.Is(err, remote.ErrLimit) {
		silent.err = notAskedError{cmp.Or(err, errors.New("the host could not start the probe"))}
	}
	outcomes := slices.Repeat([]outcome{silent}, len(probes))
	for line := range strings.Lines(results) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		if i, err := strconv.Atoi(words[0]); err == nil && i >= 0 && i < len(probes) {
			outcomes[i].take(probes[i], words[1], words[2:])
		}
	}
	return outcomes
}

func (o *outcome) take(p probe, result string, words []string) {
	switch result {
	case "ok":
		if o.err = nil; p.serverName != "" {
			o.tlsDetail = "sshd forwards nothing, and openssl is absent or got no answer"
		}
	case "error":
		o.err = remote.SocketError(strings.Join(words, " "))
		if _, known := errors.AsType[syscall.Errno](o.err); !known {
			o.err = notAskedError{o.err}
		}
	case "unable":
		o.err = notAskedError{fmt.Errorf("%w, and the host has none of bash, ksh, nc and python3", remote.ErrNoForwarding)}
	case "certificate":
		der, _ := base64.StdEncoding.DecodeString(strings.Join(words, ""))
		o.tlsDetail = "the TLS handshake failed"
		if certificate, err := x509.ParseCertificate(der); err == nil {
			o.certificate, o.tlsDetail = certificate, ""
		}
	}
}

// Certificate is what a TLS endpoint presents. Whether the JVM trusts it is not known.
type Certificate struct {
	Subject     string    `json:"subject"`
	Issuer      string    `json:"issuer"`
	Names       []string  `json:"names"`
	NotBefore   time.Time `json:"not_before"`
	NotAfter    time.Time `json:"not_after"`
	DaysLeft    int       `json:"days_left"`
	Expired     bool      `json:"expired"`
	MatchesHost bool      `json:"matches_host"`
}

// describeCertificate goes by the host's clock, as the JVM does.
func describeCertificate(c *x509.Certificate, host string, state *State) *Certificate {
	if c == nil {
		return nil
	}
	names := slices.Clone(c.DNSNames)
	for _, address := range c.IPAddresses {
		names = append(names, address.String())
	}
	described := &Certificate{
		Subject: answer.Quote(c.Subject.String(), 200), Issuer: answer.Quote(c.Issuer.String(), 200), Names: []string{},
		NotBefore: c.NotBefore.UTC(), NotAfter: c.NotAfter.UTC(), DaysLeft: int(math.Floor(c.NotAfter.Sub(state.Now).Hours() / 24)), Expired: state.Now.After(c.NotAfter),
		// Java still accepts the common name of a certificate that lists no other.
		MatchesHost: c.VerifyHostname(host) == nil || len(names) == 0 && strings.EqualFold(c.Subject.CommonName, host),
	}
	for _, name := range names[:min(len(names), 10)] {
		described.Names = append(described.Names, answer.Quote(name, 100))
	}
	if more := len(names) - len(described.Names); more > 0 {
		described.Names = append(described.Names, fmt.Sprintf("and %d more", more))
	}
	return described
}
