package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/libertysim"
	"github.com/triage-mcp/triage-mcp/test/sshhost"
)

// reachServer takes the URL of a running server, or the shell command of one that speaks stdio.
func reachServer(b *testing.B, urlOrCommand string, env ...string) *harness.Client {
	if strings.HasPrefix(urlOrCommand, "http://") {
		return harness.HTTP(urlOrCommand, "")
	}
	command := exec.Command("sh", "-c", "exec "+urlOrCommand)
	command.Env = append(os.Environ(), env...)
	return harness.StdioCommand(b, command).Client
}

// BenchmarkPeer times one call on any two servers, OURS and PEER. TOOL is the
// tool that both have, and ARGUMENTS is a JSON object.
func BenchmarkPeer(b *testing.B) {
	if os.Getenv("PEER") == "" {
		b.Skip("set PEER, OURS, TOOL and ARGUMENTS to compare with another server")
	}
	var arguments harness.Args
	require.NoError(b, json.Unmarshal([]byte(os.Getenv("ARGUMENTS")), &arguments), "ARGUMENTS")
	tool, ours, peer := os.Getenv("TOOL"), reachServer(b, os.Getenv("OURS")), reachServer(b, os.Getenv("PEER"))
	compare(b, comparison{
		job: tool, referenceName: "peer", goal: 0.1, rounds: 9,
		ours:      func(int) { ours.Fetch(b, tool, arguments) },
		reference: func(int) { peer.Fetch(b, tool, arguments) },
	})
}

// BenchmarkLibertyPeer times the seven tools of the replaced Liberty server. LIBERTY_PEER
// is its command, which must connect to the port in SSH_PORT.
func BenchmarkLibertyPeer(b *testing.B) {
	if os.Getenv("LIBERTY_PEER") == "" {
		b.Skip("set LIBERTY_PEER to the command of a Liberty MCP server")
	}
	host := sshhost.Start(b, sshhost.Options{Config: []string{"Subsystem sftp /usr/lib/openssh/sftp-server"}})
	server := host.Liberty(libertysim.Options{})
	for day := range 10 {
		end := time.Now().AddDate(0, 0, -day)
		writeLibertyLog(b, server.Path(fmt.Sprintf("logs/messages_%d.log", day)), 2<<20, end.AddDate(0, 0, -1), end)
	}
	calls := []struct {
		tool string
		args harness.Args
		// want is in both answers, so that neither side is timed failing.
		want string
	}{
		{"read_config", harness.Args{}, "httpEndpoint"},
		{"health_check", harness.Args{"port": server.Port, "uri": "/health"}, "200"},
		{"check_resources", harness.Args{}, "disk"},
		{"check_connectivity", harness.Args{"targets": []string{fmt.Sprint("127.0.0.1:", server.Port)}}, "true"},
		{"list_logs", harness.Args{}, "messages_9.log"},
		{"analyze_logs", harness.Args{"search": []string{"SRVE0777E"}}, "Cart.save"},
		{"scan_errors", harness.Args{}, "SocketTimeoutException"},
	}
	for _, roundTrip := range []time.Duration{0, 40 * time.Millisecond} {
		port, where := host.Port, ""
		if roundTrip > 0 {
			port, where = host.Relay(roundTrip).Port, fmt.Sprint(", at ", roundTrip)
		}
		ours := harness.Stdio(b, "-f", host.ManifestFile(sshhost.Target{Server: server, Spec: map[string]any{"port": port}}))
		peer := reachServer(b, os.Getenv("LIBERTY_PEER"), fmt.Sprint("SSH_PORT=", port))
		for _, call := range calls {
			addressed := harness.Args{
				"server_ip": host.Address, "os_user": host.User, "ssh_key": host.KeyFile,
				"deployment_directory": server.DeploymentDirectory, "application": server.Name,
			}
			maps.Copy(addressed, call.args)
			require.Contains(b, ours.Call(b, call.tool, call.args).Text, call.want)
			require.Contains(b, peer.Call(b, call.tool, addressed).Text, call.want)
			compare(b, comparison{
				job: call.tool + ", a server with 20 MB of logs" + where, referenceName: "peer", goal: 0.1, rounds: 5,
				ours:      func(int) { ours.Fetch(b, call.tool, call.args) },
				reference: func(int) { peer.Fetch(b, call.tool, addressed) },
			})
		}
	}
}
