package tools

import (
	"context"
	"encoding/json"
	"time"

	"github.com/triage-mcp/triage-mcp/server/catalog"
	"github.com/triage-mcp/triage-mcp/server/ibmi/sqltool"
)

// The source's query timeout bounds a statement, so the server's deadline must not come first.
const (
	timeoutSlack = 5 * time.Second
	noTimeout    = 24 * time.Hour
)

// FromSQL presents a ToolSet's tool. The caller's right to it is checked before Run.
func FromSQL(declared *catalog.SQLTool) *Tool {
	tool := present(declared.Tool)
	if timeout := declared.Source.QueryTimeout(); timeout > 0 {
		tool.Timeout = timeout + timeoutSlack
	}
	tool.Run = func(ctx context.Context, call *Call, arguments json.RawMessage) (Output, error) {
		if err := call.use(declared.Source); err != nil {
			return Output(sqltool.Failure(tool.Name, err)), nil
		}
		return Output(declared.Run(ctx, sqlSource(declared.Source), arguments)), nil
	}
	return tool
}

func present(tool *sqltool.Tool) *Tool {
	return &Tool{
		Name: tool.Name, Title: tool.Title(), Description: tool.Definition.Description,
		Hints: Hints(tool.Hints()), InputSchema: tool.InputSchema, Timeout: noTimeout,
	}
}

func sqlSource(source *catalog.Source) sqltool.Source {
	return sqltool.Source{Name: source.Name, System: source.System, AllowedRoutines: source.Spec.AllowedRoutines}
}
