package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

// oneOfEach is listed and never called, so nothing is dialled.
const oneOfEach = `
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {username: app, password: unused}
---
apiVersion: triagemcp.dev/v1alpha1
kind: TriageTarget
metadata: {name: orders}
spec: {host: 127.0.0.1, user: ops, secretRef: {name: login}, deploymentDirectory: /opt/wlp/usr/servers, application: orders}
---
apiVersion: triagemcp.dev/v1alpha1
kind: SyslogRoot
metadata: {name: fleet}
spec: {path: .}
---
apiVersion: triagemcp.dev/v1alpha1
kind: IBMiSource
metadata: {name: prod}
spec: {host: 127.0.0.1, secretRef: {name: login}}
---
apiVersion: triagemcp.dev/v1alpha1
kind: ToolSet
metadata: {name: dates}
spec:
  source: prod
  tools: {today: {description: The date, statement: VALUES CURRENT DATE}}
`

func BenchmarkStart(b *testing.B) {
	path := filepath.Join(b.TempDir(), "estate.yaml")
	require.NoError(b, os.WriteFile(path, []byte(oneOfEach), 0o600))
	harness.Binary(b)

	var starts, calls []time.Duration
	for range 15 {
		var server *harness.Process
		starts = append(starts, timed(func() {
			server = harness.Stdio(b, "-f", path)
			require.Contains(b, server.ToolNames(b), "today")
		}))
		server.Stop()
		calls = append(calls, timed(func() { require.NoError(b, harness.Command(b, "call", "list_targets", "-f", path).Run()) }))
	}
	recordFigure("start to first tools/list, stdio, one of each kind", median(starts).Seconds()*1000, 100, "ms")
	recordFigure("list_targets, whole `triage-mcp call` process", median(calls).Seconds()*1000, 0, "ms")

	server := harness.Serve(b, "-f", path)
	server.ToolNames(b)
	time.Sleep(2 * time.Second)
	idle, _ := server.MemoryMiB(b)
	recordFigure("idle memory", idle, 50, "MiB")
}

// BenchmarkPeer times one call on any two stdio servers. PEER and OURS are shell
// commands, TOOL is the tool that both have, and ARGUMENTS is a JSON object.
func BenchmarkPeer(b *testing.B) {
	if os.Getenv("PEER") == "" {
		b.Skip("set PEER, OURS, TOOL and ARGUMENTS to compare with another server")
	}
	var arguments harness.Args
	require.NoError(b, json.Unmarshal([]byte(os.Getenv("ARGUMENTS")), &arguments), "ARGUMENTS")
	tool := os.Getenv("TOOL")
	ours := harness.StdioCommand(b, exec.Command("sh", "-c", "exec "+os.Getenv("OURS")))
	peer := harness.StdioCommand(b, exec.Command("sh", "-c", "exec "+os.Getenv("PEER")))
	compare(b, comparison{
		job: tool, referenceName: "peer", goal: 0.1, rounds: 9,
		ours:      func(int) { ours.Fetch(b, tool, arguments) },
		reference: func(int) { peer.Fetch(b, tool, arguments) },
	})
}
