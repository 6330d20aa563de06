package logs

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty/javacore"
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

func dumpKind(file string) string {
	name := path.Base(file)
	switch extension := path.Ext(name); {
	case strings.HasPrefix(name, "javacore") && extension == ".txt":
		return "javacore"
	case extension == ".phd" || extension == ".hprof":
		return "heapdump"
	case strings.HasPrefix(name, "core.") && (extension == ".dmp" || strings.Trim(extension, ".0123456789") == "") || name == "core":
		return "core"
	case strings.HasPrefix(name, "Snap") && extension == ".trc":
		return "snap"
	case strings.HasPrefix(name, "hs_err_pid"):
		return "hs_err"
	}
	return ""
}

// readRemains starts to read the dumps beside the logs, and returns a function that waits for them.
func (s *site) readRemains(ctx context.Context, window timearg.Window) (wait func() Remains) {
	own := *s
	own.skipped = nil
	done := make(chan Remains, 1)
	go func() { done <- own.remains(ctx, window) }()
	return func() Remains {
		remains := <-done
		s.skipped = append(s.skipped, own.skipped...)
		return remains
	}
}

func (s *site) remains(ctx context.Context, window timearg.Window) Remains {
	result := Remains{Dumps: []Dump{}}
	seen := map[string]bool{}
	for _, file := range s.files {
		if result.LastWritten.IsZero() && (file.kind == messagesFile || file.kind == consoleFile) {
			result.LastWritten = file.Modified
		}
		kind := dumpKind(file.Path)
		if kind == "" || file.isBefore(window) {
			continue
		}
		result.Dumps = append(result.Dumps, Dump{Path: file.Path, Kind: kind, Size: file.Size, Modified: file.Modified})
		switch {
		case seen[kind] || file.kind != dumpFile:
		case kind == "javacore":
			s.readDump(ctx, file, javacore.Lines, func(lines io.Reader) { result.Javacore = javacore.Read(file.Path, lines, s.Secrets.Text) })
		case kind == "hs_err":
			s.readDump(ctx, file, javacore.FatalErrorLines, func(lines io.Reader) { result.FatalError = javacore.ReadFatalError(file.Path, lines, s.Secrets.Text) })
		}
		seen[kind] = true
	}
	if result.Javacore != nil && result.Javacore.Threads == 0 && len(result.Javacore.Deadlocks) == 0 {
		s.skip(result.Javacore.File, "it lists no threads, so it was cut short or is still being written")
	}
	return result
}

func (s *site) readDump(ctx context.Context, file *File, pattern string, read func(io.Reader)) {
	err := s.host.Run(ctx, func(out *remote.Output) error {
		if !out.Next() {
			return errors.Join(out.Err(), errors.New(deniedReason))
		}
		read(out)
		return nil
	}, remote.Script{Text: dumpScript, Args: []string{path.Dir(file.realPath), relativeName(file), pattern}, MaxOutput: 256 << 20})
	if err != nil {
		s.skip(file.Path, whyUnread(ctx, err))
	}
}
