package liberty_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/libertysim"
	"github.com/triage-mcp/triage-mcp/test/sshhost"
)

func TestNamingALogDirectoryOpensOnlyWhatIsTheServers(t *testing.T) {
	t.Parallel()
	h := sshhost.Start(t, sshhost.Options{})
	sim := h.Liberty(libertysim.Options{})
	p := serveServers(t, h, sim)
	for _, c := range []struct {
		name, directory, other string
		hasMessages            bool
		isOwn                  bool
	}{
		{"one of its own", "moved", "other.log", true, true},
		{"one that it never wrote to", "private", "other.log", false, false},
		{"another server's", "wlp/usr/servers/billing/logs", "other.log", true, false},
		{"one above all the servers", "wlp/usr", "other.log", true, false},
		{"one whose other file is not named as a log", "output", "orders.json", false, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			hostFile(t, h, c.directory+"/"+c.other, "needle-of-another\n")
			hostFile(t, h, c.directory+"/trace_26.03.04_10.15.02.0.log", "needle-of-liberty\n")
			if c.hasMessages {
				hostFile(t, h, c.directory+"/messages.log", "")
			}
			directory := filepath.Join(h.Directory, c.directory)
			require.NoError(t, sim.Write("configDropins/overrides/log.xml", `<server><logging logDirectory="`+directory+`"/></server>`))

			found := p.Call(t, "analyze_logs", harness.Args{"search": []string{"needle"}}).Text
			named := harness.Args{"log_file": filepath.Join(directory, c.other)}
			assert.Contains(t, found, "needle-of-liberty")
			if c.isOwn {
				assert.Contains(t, found, "needle-of-another")
				assert.Contains(t, p.Call(t, "read_log", named).Text, "needle-of-another")
			} else {
				assert.NotContains(t, found+p.Fail(t, "read_log", named), "needle-of-another")
				assert.Contains(t, found, "extraDirectories")
			}
		})
	}
}

func TestMisplacedDeploymentDirectoryIsExplained(t *testing.T) {
	t.Parallel()
	h := sshhost.Start(t, sshhost.Options{})
	sim := h.Liberty(libertysim.Options{})
	for _, slip := range []string{sim.Directory, sim.UserDirectory, sim.Install} {
		p := harness.Stdio(t, "-f", h.ManifestFile(sshhost.Target{Server: sim, Spec: map[string]any{"deploymentDirectory": slip}}))
		assert.Contains(t, p.Fail(t, "read_config", nil), "it should be "+sim.DeploymentDirectory)
	}
}

func TestMatchFindsASettingInAFileWithCarriageReturns(t *testing.T) {
	t.Parallel()
	h := sshhost.Start(t, sshhost.Options{})
	sim := h.Liberty(libertysim.Options{})
	require.NoError(t, os.WriteFile(sim.Path("bootstrap.properties"), []byte("# ports\rhttp.port=9999\r"), 0o644))
	p := serveServers(t, h, sim)
	assert.Contains(t, p.Call(t, "read_config", harness.Args{"match": "httpPort"}).Text, `"value":"9999"`)
	assert.Contains(t, p.Fail(t, "read_config", harness.Args{"match": "pool"}), "the elements are: featureManager, httpEndpoint")
}
