package cmd

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/triage-mcp/triage-mcp/server/auth"
)

// connect opens an MCP session, to --url or to a server inside this process,
// so that a person gets exactly what an agent would.
func (f *callFlags) connect(ctx context.Context, flags *pflag.FlagSet, fail func(error)) (session *client.Client, disconnect func(), err error) {
	var link transport.Interface
	stopServer := func() {}
	if f.url != "" {
		link, err = f.remoteLink()
	} else {
		link, stopServer, err = f.localLink(ctx, flags, fail)
	}
	if err != nil {
		return nil, nil, err
	}
	session = client.NewClient(link)
	disconnect = func() {
		_ = session.Close() // The answer is already printed.
		stopServer()
	}
	hello := mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "triage-mcp call", Version: buildVersion()}}}
	if err = session.Start(ctx); err == nil {
		_, err = session.Initialize(ctx, hello)
	}
	if err != nil {
		disconnect()
		return nil, nil, fmt.Errorf("connecting to %s: %w", f.url, err)
	}
	return session, disconnect, nil
}

func (f *callFlags) remoteLink() (transport.Interface, error) {
	if len(f.inputs.manifests) > 0 || f.inputs.syslogRoot != "" || f.inputs.cluster {
		return nil, usagef("--url calls a running server; leave out -f, --syslog-root and --cluster")
	}
	token := os.Getenv("TRIAGE_MCP_TOKEN")
	if f.tokenFile != "" {
		tokens, err := auth.TokenFile(f.tokenFile).Tokens()
		if err != nil {
			return nil, usagef("--token-file: %w", err)
		}
		token = tokens[0]
	}
	headers := map[string]string{}
	if token != "" {
		headers["Authorization"] = "Bearer " + token
	}
	return transport.NewStreamableHTTP(f.url, transport.WithHTTPHeaders(headers))
}

func (f *callFlags) localLink(ctx context.Context, flags *pflag.FlagSet, fail func(error)) (link transport.Interface, stop func(), err error) {
	if err := f.inputs.resolve(flags); err != nil {
		return nil, nil, err
	}
	s, err := newService(&f.inputs, newLogger(zap.ErrorLevel), zap.NewNop())
	if err != nil {
		return nil, nil, err
	}
	s.backends.Syslog.RememberIn(f.inputs.stateDirectory())
	if err := s.feed(ctx, false, fail); err != nil {
		return nil, nil, err
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() { serverOut.CloseWithError(s.serveStdio(ctx, serverIn, serverOut)) }()
	return transport.NewIO(clientIn, clientOut, nil), s.close, s.awaitCatalog(ctx)
}
