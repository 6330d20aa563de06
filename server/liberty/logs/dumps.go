package logs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty/javacore"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/fetch"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/logfile"
	"github.com/triage-mcp/triage-mcp/server/remote"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

// dumpScript sends a dump's lines that match a pattern. Those with its arguments and environment stay on the host.
const dumpScript = `cd -P "$1" && [ "$PWD" = "$1" ] && [ -f "$2" ] && [ ! -h "$2" ] && [ -r "$2" ] || return 0
section dump
grep -a -E -e "$3" "$2" || grep -E -e "$3" "$2"; :`

// Remains is what a JVM has left on the disk.
type Remains struct {
	// LastWritten is when its logs last changed: after a crash, about the time of that.
	LastWritten time.Time `json:"last_log_write,omitzero"`
	// Dumps come newest first. Javacore and FatalError are read from the newest of their kinds.
	Dumps      []Dump               `json:"dumps"`
	Javacore   *javacore.Report     `json:"javacore,omitempty"`
	FatalError *javacore.FatalError `json:"fatal_error,omitempty"`
}

// Dump is a file that the JVM wrote about itself.
type Dump struct {
	Path string `json:"path"`
	// Kind is javacore, heapdump, core, snap or hs_err.
	Kind     string    `json:"kind"`
	Size     int64     `json:"size_bytes"`
	Modified time.Time `json:"modified"`
}

// dumps returns the JVM's dumps that are not older than a window.
func (s *site) dumps(window timearg.Window) []Dump {
	dumps := []Dump{}
	for _, file := range s.Files {
		if kind := file.DumpKind(); kind != "" && !file.IsBefore(window) {
			dumps = append(dumps, Dump{Path: file.Path, Kind: kind, Size: file.Size, Modified: file.Modified})
		}
	}
	return dumps
}

// newest returns the latest file for which a condition holds, or nil.
func (s *site) newest(holds func(*logfile.File) bool) *logfile.File {
	if i := slices.IndexFunc(s.Files, holds); i >= 0 {
		return s.Files[i]
	}
	return nil
}

// readRemains starts to read the dumps beside the logs, and returns a function that waits for them.
func (s *site) readRemains(ctx context.Context, window timearg.Window) (wait func() Remains) {
	result := Remains{Dumps: s.dumps(window)}
	if log := s.newest(func(f *logfile.File) bool { return f.Kind == logfile.Messages || f.Kind == logfile.Console }); log != nil {
		result.LastWritten = log.Modified
	}
	var skipped []logfile.Skipped
	readNewest := func(kind, pattern string, read func(file string, lines io.Reader) error) {
		file := s.newest(func(f *logfile.File) bool { return f.DumpKind() == kind })
		if file == nil || file.Kind != logfile.Dump || file.IsBefore(window) {
			return
		}
		if err := s.readDump(ctx, file, pattern, read); err != nil {
			skipped = append(skipped, logfile.Skipped{Path: file.Path, Reason: fetch.WhyUnread(ctx, err)})
		}
	}
	var reading sync.WaitGroup
	reading.Go(func() {
		readNewest("javacore", javacore.Lines, func(file string, lines io.Reader) error {
			result.Javacore = javacore.Read(file, lines, s.Secrets.Text)
			if result.Javacore.Threads == 0 && len(result.Javacore.Deadlocks) == 0 {
				return errors.New("it lists no threads, so it was cut short or is still being written")
			}
			return nil
		})
		readNewest("hs_err", javacore.FatalErrorLines, func(file string, lines io.Reader) error {
			result.FatalError = javacore.ReadFatalError(file, lines, s.Secrets.Text)
			if len(result.FatalError.Lines) == 0 {
				return errors.New("it has no heading, so it was cut short or is not in UTF-8")
			}
			return nil
		})
	})
	return func() Remains {
		reading.Wait()
		s.skip(skipped...)
		return result
	}
}

func (s *site) readDump(ctx context.Context, file *logfile.File, pattern string, read func(file string, lines io.Reader) error) error {
	return s.reader.Server.Host().Run(ctx, func(out *remote.Output) error {
		if !out.Next() {
			return cmp.Or(out.Err(), errors.New(logfile.DeniedReason))
		}
		return read(file.Path, out)
	}, remote.Script{Text: dumpScript, Args: []string{path.Dir(file.RealPath), "./" + path.Base(file.RealPath), pattern}, MaxOutput: 256 << 20})
}
