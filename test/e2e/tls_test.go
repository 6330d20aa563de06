//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (e *estate) testTLS(t *testing.T) {
	certificate, key := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	issue := func() {
		_, err := run("", "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", "/CN=triage-mcp",
			"-addext", "subjectAltName=IP:"+e.node, "-out", certificate, "-keyout", key)
		require.NoError(t, err)
		apply(t, kubectl(t, "create", "secret", "tls", "serving", "--cert", certificate, "--key", key, "--dry-run=client", "-o", "yaml"))
	}
	apiToken := token(t, home, "agent")
	awaitAnswer := func() {
		eventually(t, func(c *assert.CollectT) {
			answer, err := run("", "curl", "--silent", "--show-error", "--noproxy", "*", "--cacert", certificate, "--oauth2-bearer", apiToken,
				"--header", "Mcp-Protocol-Version: 2026-07-28", "--header", "Mcp-Method: tools/list",
				"--json", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": {
					"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}}}`,
				strings.Replace(e.url, "http:", "https:", 1))
			require.NoError(c, err)
			assert.Contains(c, answer, queryOrder.tool)
		})
	}
	issue()
	helmUpgrade(t, "server.tlsSecretName=serving", "server.acceptAPIAudience=true", "watchNamespaces={"+home+"}")
	awaitPods(t, "secretName: serving")
	awaitAnswer()
	eventually(t, func(c *assert.CollectT) {
		assert.Empty(c, kubectl(c, "get", "deployments,roles", "-n", shop), "a namespace that is no longer watched is no longer served")
	})

	before := podLives(t)
	issue()
	// Any change to a pod makes the kubelet refresh its Secrets now, rather than within a minute.
	kubectl(t, "annotate", "pods", "-l", servingPods, "refresh=now")
	awaitAnswer()
	assert.Equal(t, before, podLives(t))
}
