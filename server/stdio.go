package server

import (
	"context"
	"errors"
	"io"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"
	"go.uber.org/zap"
)

// stdioWorkers is the most that mcp-go allows. A call that waits its turn holds one.
const stdioWorkers = 100

// ServeStdio serves whoever started the process, until its input ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	owner := ownerPeer()
	stdio := mcpserver.NewStdioServer(s.mcp)
	mcpserver.WithErrorLogger(zap.NewStdLog(s.options.Log))(stdio)
	mcpserver.WithWorkerPoolSize(stdioWorkers)(stdio)
	mcpserver.WithQueueSize(waitingPerLane)(stdio)
	err := stdio.Listen(withPeer(ctx, owner), drainingReader{in, &s.gate}, unpackingWriter{out, owner.parcels})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// drainingReader holds back the end of the input until no call is running, because
// mcp-go cancels them at that point, and requests piped in would get cut-off answers.
type drainingReader struct {
	in   io.Reader
	gate *gate
}

func (r drainingReader) Read(buffer []byte) (int, error) {
	n, err := r.in.Read(buffer)
	for draining := errors.Is(err, io.EOF); draining; draining = r.gate.busy() {
		time.Sleep(20 * time.Millisecond) // Also lets a call that was just read reach the gate.
	}
	return n, err
}

// unpackingWriter is given one whole message at a time, under mcp-go's lock.
type unpackingWriter struct {
	out     io.Writer
	parcels *parcels
}

func (w unpackingWriter) Write(message []byte) (int, error) {
	return len(message), writeAll(w.out, w.parcels.unpack(message))
}

func writeAll(out io.Writer, pieces [][]byte) error {
	for _, piece := range pieces {
		if _, err := out.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
