package liberty

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

const (
	httpTimeout   = 5 * time.Second
	maxHealthBody = 256 << 10
	// maxRequests is how many threads of a struggling server our checks may hold.
	maxRequests = 4
)

// HTTPCheck is the health endpoint's answer. Nothing else of its body is kept.
type HTTPCheck struct {
	URL        string `json:"url,omitempty"`
	Reachable  *bool  `json:"reachable"`
	StatusCode *int   `json:"status_code"`
	Healthy    *bool  `json:"healthy"`
	Detail     string `json:"detail"`
	// Status is MicroProfile Health's: UP or DOWN.
	Status        string         `json:"status,omitempty"`
	FailingChecks []FailingCheck `json:"failing_checks,omitempty"`
	RedirectsTo   string         `json:"redirects_to,omitempty"`
	// Refused and TimedOut tell a closed port from a server that hangs.
	Refused  bool `json:"-"`
	TimedOut bool `json:"-"`
}

// FailingCheck is a MicroProfile Health check that is not UP.
type FailingCheck struct {
	Name string            `json:"name"`
	Data map[string]string `json:"data,omitempty"`
}

// requestPath checks that a URI is only a path and a query.
func requestPath(uri string) (string, error) {
	if !strings.HasPrefix(uri, "/") && !strings.ContainsAny(uri, ":@") {
		uri = "/" + uri
	}
	parsed, err := url.ParseRequestURI(uri)
	if err != nil || uri[0] != '/' || strings.HasPrefix(uri, "//") || strings.Contains(uri, " ") || len(uri) > 2048 {
		return "", errors.New("uri must be a path on the server, such as /health/ready, with no scheme, host, spaces or control characters")
	}
	return parsed.RequestURI(), nil
}

func newTransport(host *remote.Host) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, 2*httpTimeout) // The transport goes on dialling after a request has ended.
			defer cancel()
			return host.DialContext(ctx, network, address)
		},
		// The request stays on the host that SSH has identified, and carries nothing secret.
		TLSClientConfig:        &tls.Config{InsecureSkipVerify: true},
		TLSHandshakeTimeout:    2 * httpTimeout,
		IdleConnTimeout:        10 * time.Second,
		MaxIdleConnsPerHost:    maxRequests,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}
}

// get asks the endpoint. One whose protocol is not known is asked again with TLS if it makes no sense.
func (s *Server) get(ctx context.Context, e endpoint, uri string) HTTPCheck {
	check := s.getOnce(ctx, e, uri)
	garbled := check.Reachable != nil && !check.Refused && !check.TimedOut && (check.StatusCode == nil || *check.StatusCode == http.StatusBadRequest)
	if e.TLS = true; garbled && !e.configured {
		if secure := s.getOnce(ctx, e, uri); secure.StatusCode != nil {
			return secure
		}
	}
	return check
}

func (s *Server) getOnce(ctx context.Context, e endpoint, uri string) (check HTTPCheck) {
	address := "http://" + net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) + uri
	if e.TLS {
		address = "https" + strings.TrimPrefix(address, "http")
	}
	// The wait for a turn is not the endpoint's fault, so it comes before the time limit.
	if err := s.requests.Acquire(ctx, 1); err != nil {
		return HTTPCheck{URL: address, Detail: "earlier requests to it are still unanswered"}
	}
	defer s.requests.Release(1)
	var failure error
	err := s.overSoundLink(ctx, func() (doubtful bool) {
		if check, failure = s.forwardedGet(ctx, address); errors.Is(failure, remote.ErrNoForwarding) {
			check, failure = s.getOnHost(ctx, e, address, uri)
		}
		return failure != nil && !errors.Is(failure, syscall.ECONNREFUSED)
	})
	unknown, notAsked := errors.AsType[notAskedError](failure)
	switch check.URL = address; {
	case err != nil:
		check.Detail = err.Error()
	case notAsked:
		check.Detail = unknown.Error()
	case failure != nil:
		check.Reachable, check.Healthy = new(false), new(false)
		check.Refused, check.TimedOut = errors.Is(failure, syscall.ECONNREFUSED), isTimeout(failure)
		// The error itself may quote what the port sent.
		check.Detail = "no HTTP response: the port closed the connection, or speaks another protocol"
		if check.TimedOut {
			check.Detail = "timeout: no response within " + httpTimeout.String()
		} else if errno, ok := errors.AsType[syscall.Errno](failure); ok {
			check.Detail = errno.Error()
		}
	}
	return check
}

// notAskedError is a failure of ours or the host's, which says nothing of the endpoint.
type notAskedError struct{ error }

func isTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, syscall.ETIMEDOUT) || errors.Is(err, remote.ErrLimit)
}

// overSoundLink repeats a try whose failure may have been the SSH connection's.
// After an error, the try's result says nothing of what it tried to reach.
func (s *Server) overSoundLink(ctx context.Context, try func() (doubtful bool)) (err error) {
	for range 2 {
		began := time.Now()
		if !try() {
			return nil
		}
		if err = cmp.Or(ctx.Err(), s.host.SoundSince(ctx, began)); err == nil {
			return nil
		}
	}
	return err
}

func (s *Server) forwardedGet(ctx context.Context, address string) (HTTPCheck, error) {
	ctx, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return HTTPCheck{}, notAskedError{errors.New("the endpoint's host in the configuration is not valid")}
	}
	request.Header.Set("User-Agent", "triage-mcp")
	response, err := s.web.RoundTrip(request) // Unlike a client, this follows no redirect.
	if err != nil {
		return HTTPCheck{}, err
	}
	defer response.Body.Close()
	return readResponse(response), nil
}

// getScript prints a raw HTTP response, or a section that says why there is none.
// BusyBox's wget is not used, because it cannot be kept from following redirects.
const getScript = `
url=$1 host=$2 port=$3 request="GET $4 HTTP/1.0"
have() { command -v "$1" >/dev/null; }
ask() { printf '%s\r\n' "$request" "Host: localhost:$port" "User-Agent: triage-mcp" ""; }
section response
{
	complaint=$({
		if have curl; then
			curl -q -s -S -v -i -k -g --http1.1 --raw --noproxy '*' -A triage-mcp "$url"
		elif [ "${url%%:*}" = https ]; then
			if have openssl; then ask | openssl s_client -quiet -connect "$5"
			else echo no-client >&2; fi
		elif have bash; then
			ask | bash -c 'exec 4<>"/dev/tcp/$0/$1" && cat >&4 && cat <&4' "$host" "$port"
		elif have ksh; then
			ask | ksh -c 'exec 4<>"/dev/tcp/$0/$1" && cat >&4 && cat <&4' "$host" "$port"
		elif have nc; then
			ask | nc "$host" "$port"
		else
			echo no-client >&2
		fi >&3
	} 2>&1)
} 3>&1
section complaint; printf %s "$complaint"
`

// getOnHost asks with whatever client the host has, for an sshd that forwards nothing.
func (s *Server) getOnHost(ctx context.Context, e endpoint, address, uri string) (check HTTPCheck, failure error) {
	port := strconv.Itoa(e.Port)
	script := remote.Script{Text: getScript, Args: []string{address, e.Host, port, uri, net.JoinHostPort(e.Host, port)}, MaxOutput: 2 * maxHealthBody}
	err := s.host.Run(ctx, func(out *remote.Output) error {
		out.Limit(httpTimeout)
		out.Next()
		if response, err := http.ReadResponse(bufio.NewReader(out), nil); err == nil {
			check = readResponse(response)
			return response.Body.Close()
		}
		out.Next()
		switch complaint := out.Text(); {
		case out.Err() != nil:
			failure = out.Err()
		case complaint == "no-client":
			failure = notAskedError{fmt.Errorf("%w, and the host has no curl, nor openssl for HTTPS or bash, ksh or nc for HTTP", remote.ErrNoForwarding)}
		default:
			failure = remote.SocketError(complaint)
		}
		return nil
	}, script)
	if err != nil && check.StatusCode == nil && !errors.Is(err, remote.ErrLimit) {
		return check, notAskedError{err}
	}
	return check, failure
}

func readResponse(response *http.Response) HTTPCheck {
	code := response.StatusCode
	check := HTTPCheck{Reachable: new(true), StatusCode: &code, Detail: strings.TrimSpace(fmt.Sprintf("HTTP %d %s", code, http.StatusText(code)))}
	if code/100 == 3 {
		check.RedirectsTo = response.Header.Get("Location")
	}
	// MicroProfile Health 1.0 says outcome and state where later versions say status.
	var body struct {
		Status, Outcome string
		Checks          []struct {
			Name, Status, State string
			Data                map[string]json.RawMessage
		}
	}
	content, _ := io.ReadAll(io.LimitReader(response.Body, maxHealthBody)) // The status stands without a body.
	_ = json.Unmarshal(content, &body)                                     // Any other body is ignored.
	if status := cmp.Or(body.Status, body.Outcome); status == "UP" || status == "DOWN" {
		check.Status = status
		for _, c := range body.Checks {
			if cmp.Or(c.Status, c.State) != "UP" {
				check.FailingChecks = append(check.FailingChecks, FailingCheck{c.Name, checkData(c.Data)})
			}
		}
	}
	check.Healthy = new(code >= 200 && code < 400 && check.Status != "DOWN")
	return check
}

func checkData(raw map[string]json.RawMessage) map[string]string {
	data := map[string]string{}
	for name, value := range raw {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		data[name] = text
	}
	return data
}

func (c *HTTPCheck) redact(state *State) {
	show := func(text string) string { return answer.Clip(state.Secrets.Text(text), 200) }
	c.URL, c.RedirectsTo = show(c.URL), show(c.RedirectsTo)
	for i, check := range c.FailingChecks {
		shown, room := FailingCheck{Name: show(check.Name), Data: map[string]string{}}, 600
		for _, name := range slices.Sorted(maps.Keys(check.Data)) {
			value := answer.Clip(state.Secrets.Value(name, check.Data[name]), 300)
			if room -= answer.Size(show(name) + value); room < 0 {
				shown.Data["…"] = "more was left out"
				break
			}
			shown.Data[show(name)] = value
		}
		c.FailingChecks[i] = shown
	}
}
