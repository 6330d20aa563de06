package tools

import "github.com/triage-mcp/triage-mcp/server/catalog"

// FromSQL presents a ToolSet's tool. The caller's right to it is checked before Run.
func FromSQL(tool *catalog.SQLTool) *Tool {
	return &Tool{Name: tool.Name}
}
