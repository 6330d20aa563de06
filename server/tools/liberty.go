package tools

import (
	"context"

	"github.com/triage-mcp/triage-mcp/server/liberty"
)

func libertyTools() []*Tool {
	return nil
}

// targetArgs address a server. Every Liberty tool's arguments embed them.
type targetArgs struct {
	Target string `json:"target,omitempty" jsonschema:"Name from list_targets"`
}

func (a targetArgs) server(ctx context.Context, call *Call) (*liberty.Server, error) {
	target, err := call.Target(ctx, a.Target)
	if err != nil {
		return nil, err
	}
	return target.Server, nil
}
