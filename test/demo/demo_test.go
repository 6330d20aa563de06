package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

func TestDemoDiagnosesItsIncidentAndCleansUp(t *testing.T) {
	binary, temporary := harness.Binary(t), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, binary, false))
	t.Log(out.String())
	assert.Regexp(t, `(?s)\. oom_killed .*killed postgres, 4s before.*\. dependency_down .*\. pool_exhausted .*CPF9898.*mcpServers`, out.String())
	assert.NotContains(t, out.String(), "[!]")
	assert.NotContains(t, out.String(), "never-shown")
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
