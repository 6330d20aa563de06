package ibmi

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/mapepire"
)

// smallPack has two sources with one login, as IBM's packs have.
func smallPack(sim *mapepire.Server) string {
	return fmt.Sprintf(`sources:
  first: &login {host: 127.0.0.1, port: %d, user: %s, password: ${PACK_PASSWORD}, fingerprint: %s}
  second: *login
tools:
  one: {source: first, description: One, statement: VALUES 1}
  two: {source: second, description: Two, statement: VALUES 1}
`, sim.Port, mapepire.User, sim.Fingerprint)
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 30*time.Second, 10*time.Millisecond)
}

func succeeds(client *harness.Client, tool string) func() bool {
	return func() bool {
		answer, err := client.Try(tool, nil)
		return err == nil && !answer.IsError
	}
}

func TestAWrongPasswordCostsOneSignOnAcrossSourcesAndProcesses(t *testing.T) {
	sim := simulator(t)
	pack, env := write(t, "pack.yaml", smallPack(sim)), write(t, ".env", "PACK_PASSWORD=wrong\n")
	flags := []string{"--tools", pack, "--env-file", env, "--state-dir", t.TempDir()}
	var group sync.WaitGroup
	replicas := []*harness.Process{harness.Serve(t, flags...), harness.Serve(t, flags...)}
	for i := range 16 {
		group.Go(func() {
			answer, err := replicas[i%2].Try([]string{"one", "two"}[i/2%2], nil)
			assert.NoError(t, err)
			assert.Contains(t, answer.Text, "rejected the sign-on")
		})
	}
	group.Wait()
	for _, replica := range replicas {
		replica.Stop()
	}
	restarted := harness.Serve(t, flags...)
	assert.Contains(t, restarted.Fail(t, "ibmi_health", nil), "rejected the sign-on")
	require.Len(t, sim.SignOns(), 1)

	// The administrator sets the profile's password to ours, and asks for another try.
	sim.SetPassword("wrong")
	require.NoError(t, os.WriteFile(pack, []byte(strings.Replace(smallPack(sim), "{host", "{retry: 1, host", 1)), 0o600))
	eventually(t, succeeds(restarted.Client, "two"))
}

func TestPacksReload(t *testing.T) {
	sim, moved := simulator(t), simulator(t)
	moved.SetPassword("pä$s #word")
	pack, env := write(t, "pack.yaml", smallPack(sim)), write(t, ".env", "PACK_PASSWORD="+mapepire.Password)
	server := harness.Serve(t, "--tools", pack, "--env-file", env)
	server.Call(t, "one", nil)

	require.NoError(t, os.WriteFile(pack, []byte(smallPack(sim)+"  three: {source: first, description: Three, statement: VALUES 1}\n"), 0o600))
	eventually(t, succeeds(server.Client, "three"))
	assert.Len(t, sim.SignOns(), 1, "an unchanged source keeps its connection")

	require.NoError(t, os.WriteFile(pack, []byte(smallPack(sim)+"  bad: {source: first, description: Bad, statement: DROP TABLE T}\n"), 0o600))
	eventually(t, func() bool { return strings.Contains(server.Log(), "pack.yaml:7") })
	server.Call(t, "three", nil)

	require.NoError(t, os.WriteFile(env, []byte("\uFEFF# moved\r\nPACK_PASSWORD=\"pä$s #word\"\r\n"), 0o600))
	require.NoError(t, os.WriteFile(pack, []byte(smallPack(moved)), 0o600))
	eventually(t, func() bool { return succeeds(server.Client, "one")() && len(moved.Statements()) > 0 })
	eventually(t, func() bool { return sim.Connections() == 0 })
}

func TestLitesSwitches(t *testing.T) {
	sim := simulator(t)
	sim.On("DELETE", mapepire.Result{})
	pack := write(t, "pack.yaml", smallPack(sim))
	start := func(flags string, variables ...string) *harness.Process {
		command := harness.Command(t, strings.Fields("serve "+flags)...)
		command.Env = slices.Concat(command.Env, variables, []string{"TOOLS_YAML_PATH=" + pack, "PACK_PASSWORD=" + mapepire.Password})
		return harness.StdioCommand(t, command)
	}
	plain := start("").ToolNames(t)
	assert.Contains(t, plain, "describe_sql_object")
	assert.NotContains(t, plain, "list_schemas")
	assert.NotContains(t, plain, "execute_sql")

	typo := start("--execute-sql", "IBMI_ENABLE_DEFAULT_TOOLS=1", "IBMI_EXECUTE_SQL_READONLY=ture")
	assert.Contains(t, typo.ToolNames(t), "list_schemas")
	assert.Equal(t, "first", try(t, typo.Client, "execute_sql", args{"sql": "VALUES 1"}).Metadata.Source)
	typo.Fail(t, "execute_sql", args{"sql": "DELETE FROM T"})
	start("", "IBMI_ENABLE_EXECUTE_SQL=true", "IBMI_EXECUTE_SQL_READONLY=false").Call(t, "execute_sql", args{"sql": "DELETE FROM T"})

	output, err := harness.Command(t, "serve", "-t", write(t, "bad.yaml", "tools:\n  a: {source: s}\n")).CombinedOutput()
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	assert.Equal(t, 2, exit.ExitCode())
	assert.Contains(t, string(output), "bad.yaml:2")
}
