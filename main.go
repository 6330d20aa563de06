// Command triage-mcp is a Kubernetes operator and an MCP server that lets an
// on-call agent find out why something broke.
package main

import (
	"os"
	_ "time/tzdata" // Log stamps name zones that the host or image may not know.

	"github.com/triage-mcp/triage-mcp/cmd"
)

func main() {
	os.Exit(cmd.Execute(os.Args[1:]))
}
