package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

// bareReplyVariable turns this test binary into the bare server.
const bareReplyVariable = "BENCH_BARE_REPLY"

// startBareServer starts the floor for any mcp-go server: a process of its own
// whose one tool, "echo", returns reply as text, and as structured content if it is JSON.
func startBareServer(b *testing.B, reply string) *harness.Client {
	b.Helper()
	path := filepath.Join(b.TempDir(), "reply")
	require.NoError(b, os.WriteFile(path, []byte(reply), 0o600))
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), bareReplyVariable+"="+path)
	return harness.ServeCommand(b, command).Client
}

func serveBare(replyPath string) error {
	reply, err := os.ReadFile(replyPath)
	if err != nil {
		return err
	}
	text := string(reply)
	if !json.Valid(reply) {
		reply = nil
	}
	bare := server.NewMCPServer("bare", "1")
	bare.AddTool(mcp.NewTool("echo"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(text)}, RawStructuredContent: reply}, nil
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "http://%s/mcp\n", listener.Addr())
	return http.Serve(listener, server.NewStreamableHTTPServer(bare))
}
