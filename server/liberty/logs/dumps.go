package logs

import (
	"context"
	"errors"
	"io"
	"path"

	"github.com/triage-mcp/triage-mcp/server/liberty/javacore"
	"github.com/triage-mcp/triage-mcp/server/remote"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

// dumpScript sends a dump's lines that match a pattern. Those with its arguments and environment stay on the host.
const dumpScript = `cd -P "$1" && [ "$PWD" = "$1" ] && [ -f "$2" ] && [ ! -h "$2" ] && [ -r "$2" ] || return 0
section dump
grep -a -E -e "$3" "$2" || grep -E -e "$3" "$2"; :`

// readDumps lists the dumps, and reads the newest javacore and the newest fatal error report.
func (result *JVM) readDumps(ctx context.Context, s *site, window timearg.Window) {
	seen := map[string]bool{}
	total := 0
	for _, file := range s.files {
		kind := dumpKind(file.Path)
		if kind == "" || file.isBefore(window) {
			continue
		}
		if total++; total <= mostDumps {
			result.Dumps = append(result.Dumps, Dump{Path: file.Path, Kind: kind, Size: file.Size, Modified: file.Modified})
		}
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
	if total > mostDumps {
		result.Cut("Only the newest %d of %d dumps are listed.", mostDumps, total)
	}
}

func (s *site) readDump(ctx context.Context, file *File, pattern string, read func(io.Reader)) {
	err := s.host.Run(ctx, func(out *remote.Output) error {
		if !out.Next() {
			return errors.Join(out.Err(), errors.New(deniedReason))
		}
		read(out)
		return nil
	}, remote.Script{Text: dumpScript, Args: []string{path.Dir(file.real), relativeName(file), pattern}, MaxOutput: 256 << 20})
	if err != nil {
		s.skip(file.Path, whyUnread(ctx, err))
	}
}
