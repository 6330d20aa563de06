package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
)

// The right to a ToolSet runs its tools, and tells nothing of their source.
func testToolSetHidesItsSource(t *testing.T, n *Namespace) {
	system := startSystem(t, "right")
	set := func(name, source string) string {
		return Manifest(v1alpha1.KindToolSet, name, "source: "+source+", tools: {"+name+`: {description: Rows, statement: "SELECT * FROM ORDERS"}}`)
	}
	// The wrong password has a system of its own, so that its rejection holds up no other source.
	other := startSystem(t, "right")
	n.Apply(
		login("hidden-login", "right", system), source("hidden-well", "hidden-login", system), set("well", "hidden-well"),
		login("hidden-wrong", "wrong", other), source("hidden-rejected", "hidden-wrong", other), set("rejected", "hidden-rejected"),
		source("hidden-broken", "hidden-absent", system), set("broken", "hidden-broken"),
		set("orphan", "hidden-missing"),
	)
	server := n.Serve()
	narrow := n.Caller(server, "narrow", Use("toolsets"))
	Await(t, narrow, "well", nil, "first-order")
	for tool, told := range map[string]string{"well": "first-order", "rejected": system.Host, "broken": "hidden-absent", "orphan": "hidden-missing", "list_targets": "hidden-absent"} {
		full, err := server.Try(tool, nil)
		require.NoError(t, err)
		assert.Contains(t, full.Text+string(full.Structured), told, "the privileged caller is told")

		reply, err := narrow.Try(tool, nil)
		require.NoError(t, err)
		assert.Equal(t, full.IsError, reply.IsError, tool)
		assert.NotRegexp(t, `hidden|127\.0\.0\.1|Secret|password`, reply.Text+string(reply.Structured), tool)
	}
}
