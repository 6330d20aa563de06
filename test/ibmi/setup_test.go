// Package ibmi tests the Db2 for i tools through the built binary, against the simulator.
package ibmi

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/mapepire"
)

type args = harness.Args

// result is the standard shape of a SQL tool's answer.
type result struct {
	Success  bool
	Data     []map[string]json.RawMessage
	Error    string
	SQLState string
	SQLCode  int
	Metadata struct {
		ToolName, Source, ParameterMode, SQLStatement string
		RowCount, ParameterCount                      int
		AffectedRows                                  *int
		Columns                                       []struct{ Name, Type, Label string }
		Complete, Truncated                           bool
		Notices                                       []string
	}
}

func simulator(t *testing.T) *mapepire.Server {
	t.Helper()
	sim, err := mapepire.Start(mapepire.Options{})
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func toolSet(name, spec string) string {
	return "---\napiVersion: triagemcp.dev/v1alpha1\nkind: ToolSet\nmetadata: {name: " + name + "}\nspec:\n" + spec + "\n"
}

// try calls a tool, whether or not it is expected to succeed.
func try(t *testing.T, client *harness.Client, tool string, arguments args) (r result) {
	t.Helper()
	answer, err := client.Try(tool, arguments)
	require.NoError(t, err)
	answer.Decode(t, &r)
	require.Equal(t, answer.IsError, !r.Success, answer.Text)
	return r
}

func last(t *testing.T, sim *mapepire.Server) mapepire.Statement {
	t.Helper()
	all := sim.Statements()
	require.NotEmpty(t, all)
	return all[len(all)-1]
}

func numbered(count int) mapepire.Result {
	table := mapepire.Table("N INTEGER")
	for n := range count {
		table.Rows = append(table.Rows, []any{n})
	}
	return table
}
