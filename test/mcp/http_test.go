package mcp

import (
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

func TestEveryRequestNeedsATokenAndAKnownOrigin(t *testing.T) {
	tokens := write(t, filepath.Join(t.TempDir(), "tokens"), "\ufefffirst-token\r\n\r\n")
	server := harness.Serve(t, "--syslog-root", logTree(t, 1), "--token-file", tokens, "--allowed-origins", "https://console.example")
	status := func(token, origin string) int {
		request := modern(t.Context(), server.URL, "1", "tools/list", "", "")
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Origin", origin)
		code, _ := exchange(request)
		return code
	}
	require.Equal(t, http.StatusOK, status("first-token", ""))
	require.Equal(t, http.StatusOK, status("first-token", "https://console.example"))
	require.Equal(t, http.StatusForbidden, status("first-token", "https://other.example"))
	require.Equal(t, http.StatusUnauthorized, status("", ""))
	require.Equal(t, http.StatusUnauthorized, status("wrong-token", ""))
	awaitLog(t, server, `"outcome":"unauthenticated"`)
	require.NotContains(t, server.Log(), "wrong-token")

	inSession := harness.HTTP(server.URL, "first-token")
	inSession.Call(t, "list_targets", nil)
	write(t, tokens, "second-token\n")
	_, err := inSession.Try("list_targets", nil)
	require.ErrorContains(t, err, "HTTP 401", "a session must not outlive its token")
}

func TestOversizedInputIsRefused(t *testing.T) {
	server := harness.Serve(t, "--syslog-root", logTree(t, 1))
	require.Contains(t, server.Fail(t, "list_targets", harness.Args{"selector": strings.Repeat("a", 300<<10)}), "the limit is 262144")
	_, err := server.Try("list_targets", harness.Args{"selector": strings.Repeat("a", 1<<20)})
	require.ErrorContains(t, err, "HTTP 413")
}

func TestEveryListenerHearsOfAChange(t *testing.T) {
	root := logTree(t, 1)
	path := write(t, filepath.Join(t.TempDir(), "estate.yaml"), rootManifest("one", root))
	server := harness.Serve(t, "-f", path)

	var streams []func(string)
	for range 2 {
		await := listen(t, modern(t.Context(), server.URL, "1", "subscriptions/listen", "", `"notifications":{"toolsListChanged":true},`))
		await("acknowledged")
		streams = append(streams, await, listen(t, legacyStream(t, server.URL)))
	}
	// Another client's cancel, for the same id, must end none of them.
	code, _ := exchange(modern(t.Context(), server.URL, "", "notifications/cancelled", "", `"requestId":1,`))
	require.Equal(t, http.StatusAccepted, code)

	write(t, path, rootManifest("one", root)+rootManifest("two", root))
	for _, await := range streams {
		await("notifications/tools/list_changed")
	}
	require.Contains(t, server.Call(t, "list_targets", nil).Text, "SyslogRoot two")

	server.Stop()
	require.True(t, server.Cmd.ProcessState.Success(), "open streams must not hold up a shutdown")
}

func legacyStream(t *testing.T, url string) *http.Request {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`))
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.ReadAll(response.Body)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Header = http.Header{"Accept": {"text/event-stream"}, "Mcp-Session-Id": response.Header["Mcp-Session-Id"]}
	return request
}

func TestACallInFlightOutlivesItsResourceAndASignal(t *testing.T) {
	source, accepted := silentSource(t)
	root := rootManifest("logs", logTree(t, 1))
	path := write(t, filepath.Join(t.TempDir(), "estate.yaml"), root+source)
	server := harness.Serve(t, "-f", path)
	reply := make(chan string)
	go func() {
		_, body := exchange(modern(t.Context(), server.URL, "1", "tools/call", "list_schemas", `"name":"list_schemas",`))
		reply <- body
	}()
	connection := <-accepted

	await := listen(t, modern(t.Context(), server.URL, "2", "subscriptions/listen", "", `"notifications":{"toolsListChanged":true},`))
	await("acknowledged")
	write(t, path, root)
	await("list_changed")
	require.NotContains(t, server.ToolNames(t), "list_schemas")

	go server.Stop()
	require.Eventually(t, func() bool {
		code, _ := exchange(modern(t.Context(), server.URL, "3", "tools/list", "", ""))
		return code == 0
	}, patience, 5*time.Millisecond)
	connection.Close()
	body := <-reply
	require.Contains(t, body, `"isError":true`)
	require.NotContains(t, body, "cancel")
}

func TestMetricsCountCallsAndNameNothing(t *testing.T) {
	source, _ := silentSource(t)
	server := harness.Serve(t, "-f", write(t, filepath.Join(t.TempDir(), "estate.yaml"), source), "--metrics-address", "127.0.0.1:0",
		"--token-file", write(t, filepath.Join(t.TempDir(), "tokens"), "secret-token"))
	client := harness.HTTP(server.URL, "secret-token")
	client.Call(t, "list_targets", nil)
	_, err := client.Try("made_up", nil)
	require.Error(t, err)
	get := func(url, token string) string {
		request, err := http.NewRequest(http.MethodGet, url, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		code, body := exchange(request)
		require.Equal(t, http.StatusOK, code)
		return body
	}

	metrics := get("http://"+regexp.MustCompile(`"address":"(.*?)"`).FindStringSubmatch(server.Log())[1]+"/metrics", "")
	require.Contains(t, metrics, `triage_mcp_calls_total{outcome="ok",tool="list_targets"} 1`)
	require.Contains(t, metrics, `triage_mcp_calls_total{outcome="unknown_tool",tool="other"} 1`)
	require.NotContains(t, metrics, "silent")

	health := strings.TrimSuffix(server.URL, "mcp") + "healthz"
	require.NotContains(t, get(health, ""), "silent")
	require.Contains(t, get(health, "secret-token"), `"silent":{"initialized":false`)
}

func TestAnotherNameForLoopbackNeedsAToken(t *testing.T) {
	source, _ := silentSource(t)
	estate := write(t, filepath.Join(t.TempDir(), "estate.yaml"), source)
	tokens := write(t, filepath.Join(t.TempDir(), "tokens"), "secret-token\n")
	ask := func(server *harness.Process, method, path string) (int, string) {
		request, err := http.NewRequest(method, strings.TrimSuffix(server.URL, "mcp")+path,
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`))
		require.NoError(t, err)
		request.Host, request.Header = "other.example", http.Header{"Authorization": {"Bearer secret-token"}, "Content-Type": {"application/json"}}
		return exchange(request)
	}

	open := harness.Serve(t, "-f", estate)
	code, body := ask(open, http.MethodPost, "mcp")
	require.Equal(t, http.StatusForbidden, code, body)
	_, body = ask(open, http.MethodGet, "healthz")
	require.Contains(t, body, `"pools":{}`)

	behindSidecar := harness.Serve(t, "-f", estate, "--token-file", tokens)
	code, body = ask(behindSidecar, http.MethodPost, "mcp")
	require.Equal(t, http.StatusOK, code, body)
}
