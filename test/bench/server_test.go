package bench

import (
	"os"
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

	var starts []time.Duration
	for range 15 {
		var server *harness.Process
		starts = append(starts, timed(func() {
			server = harness.Stdio(b, "-f", path)
			require.Contains(b, server.ToolNames(b), "today")
		}))
		server.Stop()
	}
	recordFigure("start to first tools/list, stdio, one of each kind", median(starts).Seconds()*1000, 100, "ms")

	server := harness.Serve(b, "-f", path)
	server.ToolNames(b)
	time.Sleep(2 * time.Second)
	idle, _ := server.MemoryMiB(b)
	recordFigure("idle memory", idle, 50, "MiB")
}
