package ibmi

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

// statements reads one statement a line, with Go's escapes. They are model-labelled.
func statements(t *testing.T, path string) (all []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(content)) {
		sql, err := strconv.Unquote(`"` + strings.ReplaceAll(strings.TrimSpace(line), `"`, `\"`) + `"`)
		require.NoError(t, err, line)
		all = append(all, sql)
	}
	return all
}

func TestAdHocSQLReachesTheSystemOnlyIfItReads(t *testing.T) {
	sim := simulator(t)
	sim.On("", numbered(1))
	server := harness.Serve(t, "-f", write(t, "prod.yaml", sim.Manifest("prod", "adHocSQL: true")))
	for _, sql := range statements(t, "testdata/refused.txt") {
		if try(t, server.Client, "execute_sql", args{"sql": sql}).Success {
			t.Errorf("allowed: %q", sql)
		}
	}
	assert.Zero(t, len(sim.Statements()))
	for _, sql := range statements(t, "testdata/allowed.txt") {
		if got := try(t, server.Client, "execute_sql", args{"sql": sql}); !got.Success {
			t.Errorf("refused: %q: %s", sql, got.Error)
		}
	}
}
