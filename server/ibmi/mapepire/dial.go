// Package mapepire speaks the WebSocket protocol of Mapepire, the daemon that
// serves Db2 for i. One connection is one job, and runs one statement at a time.
package mapepire

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/triage-mcp/triage-mcp/server/redact"
)

// Login is what a sign-on needs.
type Login struct {
	User, Password string
	// Properties are the JDBC options, as key=value pairs joined by semicolons.
	Properties string
	// KeepAlive is the time between pings. A peer that misses three is taken for dead.
	KeepAlive time.Duration
}

// Rejection is a sign-on that may have counted against the user's profile.
type Rejection struct{ Message string }

func (r *Rejection) Error() string { return r.Message }

// Dial opens the socket. It sends no credential, so it costs no sign-on.
func Dial(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
}

// SignOn starts a job on a socket from Dial, and closes the socket if it cannot.
func SignOn(ctx context.Context, socket net.Conn, address string, login Login) (*Conn, error) {
	dialer := websocket.Dialer{
		NetDialTLSContext: func(context.Context, string, string) (net.Conn, error) { return socket, nil },
		ReadBufferSize:    32 << 10,
	}
	basic := base64.StdEncoding.EncodeToString([]byte(login.User + ":" + login.Password))
	ws, response, err := dialer.DialContext(ctx, "wss://"+address+"/db/", http.Header{"Authorization": {"Basic " + basic}}) //nolint:bodyclose // gorilla's response holds no connection.
	if err != nil {
		_ = socket.Close()
		return nil, upgradeError(response, err)
	}
	conn := newConn(ws, login.KeepAlive)
	// "tcp" picks the JTOpen driver; the native one ignores the access property.
	_, err = conn.exchange(ctx, request{ID: conn.nextID(), Type: "connect", Technique: "tcp", Application: "triage-mcp", Properties: login.Properties})
	if err != nil {
		conn.Close()
		return nil, connectError(err, login.Password)
	}
	return conn, nil
}

func upgradeError(response *http.Response, err error) error {
	switch {
	case response == nil:
		return err
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		return &Rejection{Message: "HTTP " + response.Status}
	}
	return fmt.Errorf("the server answered HTTP %s, not as Mapepire does; check the port", response.Status)
}

// beforePassword are the failures that come before the password is looked at.
var beforePassword = []string{
	"cannot establish the connection", "communication link failure", "connection refused", "connection reset",
	"connection was dropped", "timed out", "java.net.", "outofmemoryerror",
}

// connectError takes any other failure for a rejection. Only the text tells the
// cause and it may be translated, so guessing the other way could disable the profile.
func connectError(err error, password string) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	text := strings.ToLower(failure.Message)
	// The daemon puts the password in a JDBC URL, which the driver's errors can repeat.
	message := redact.Text(strings.ReplaceAll(failure.Message, "="+password, "="+redact.Mask))
	if !strings.Contains(text, "rejected the connection") && slices.ContainsFunc(beforePassword, func(sign string) bool { return strings.Contains(text, sign) }) {
		return fmt.Errorf("the daemon could not open a database connection: %s", message)
	}
	return &Rejection{Message: message}
}
