// Package mcp tests the protocol, the transports and the commands through the built binary.
package mcp

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

const patience = 30 * time.Second

func write(t *testing.T, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// logTree holds recent lines with characters that JSON must escape.
func logTree(t *testing.T, lines int) string {
	t.Helper()
	root, at := t.TempDir(), time.Now().UTC().Add(-time.Minute)
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "%s web1 web app INFO needle %d <\"é\"> & \\\n", at.Format(time.RFC3339), i)
	}
	write(t, filepath.Join(root, "web", at.Format(time.DateOnly)+".log"), text.String())
	return root
}

func manifest(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: triagemcp.dev/v1alpha1\nkind: %s\nmetadata: {name: %s, labels: {name: %[2]s}}\nspec: {%s}\n", kind, name, spec)
}

func rootManifest(name, path string) string { return manifest("SyslogRoot", name, "path: "+path) }

// silentSource declares a system that accepts connections and never answers. The channel tells of each.
func silentSource(t *testing.T) (yaml string, accepted <-chan net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	connections := make(chan net.Conn, 100)
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			connections <- connection
		}
	}()
	return manifest("IBMiSource", "silent", fmt.Sprintf("host: 127.0.0.1, port: %d, secretRef: {name: db}", listener.Addr().(*net.TCPAddr).Port)) +
		"---\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {username: app, password: canary-1}\n", connections
}

// modern builds a request of the stateless revision. Without an id it is a notification.
func modern(ctx context.Context, url, id, method, tool, params string) *http.Request {
	if id != "" {
		id = `"id":` + id + ","
	}
	body := fmt.Sprintf(`{"jsonrpc":"2.0",%s"method":%q,"params":{%s"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"test","version":"1"}}}}`, id, method, params)
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {method},
	}
	if tool != "" {
		request.Header.Set("Mcp-Name", tool)
	}
	return request
}

// exchange returns a reply's status and whole body.
func exchange(request *http.Request) (int, string) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	var body strings.Builder
	_, _ = bufio.NewReader(response.Body).WriteTo(&body)
	return response.StatusCode, body.String()
}

// listen opens a stream, and returns what waits for a line of it.
func listen(t *testing.T, request *http.Request) (await func(text string)) {
	t.Helper()
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { response.Body.Close() })
	require.Equal(t, http.StatusOK, response.StatusCode)
	lines := bufio.NewScanner(response.Body)
	return func(text string) {
		t.Helper()
		defer time.AfterFunc(patience, func() { response.Body.Close() }).Stop()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("the stream ended without %s", text)
	}
}

func awaitLog(t *testing.T, server *harness.Process, text string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Contains(t, server.Log(), text) }, patience, 5*time.Millisecond)
}
