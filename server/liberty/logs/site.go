// Package logs reads a Liberty or WebSphere server's logs over SSH.
//
// A call lists the log directories, leaves out what its window rules out, and has
// grep on the host pick out the lines that may matter. Those are joined into entries
// and redacted here, and only then matched and counted.
package logs

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty"
	"github.com/triage-mcp/triage-mcp/server/liberty/config"
	"github.com/triage-mcp/triage-mcp/server/liberty/survey"
	"github.com/triage-mcp/triage-mcp/server/remote"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

const (
	// smallFile is the size up to which a file may simply be sent whole, and smallTotal how much is sent so.
	smallFile  = 64 << 10
	smallTotal = 256 << 10
	// budget leaves room in an answer for what is added after fitting.
	budget = answer.MaxText - 1500

	privateReason = "keys, memory dumps and configuration are not read as logs; read_config gives the configuration"
)

// Skipped is a file or directory that went unread.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Origin opens every result.
type Origin struct {
	Server        string `json:"server"`
	LogsDirectory string `json:"logs_directory"`
}

// site is one call's view of a server's logs.
type site struct {
	*survey.State
	host    *remote.Host
	address string
	// files come newest first.
	files []*File
	// gaps are what could not be listed, and skipped what this call should have read and did not.
	gaps, skipped []Skipped
}

// visit lists a server's logs, and with dumps also what the JVM left in its working directory.
func visit(ctx context.Context, server *liberty.Server, dumps bool) (*site, error) {
	s := &site{host: server.Host(), address: server.Address()}
	var trees []*tree
	err := server.Run(ctx, func(state *survey.State) remote.Script {
		script := listing(logPlaces(state, server.ExtraDirectories()))
		if dumps {
			script.Args = append(script.Args, "1", state.Directories.Working)
		}
		return script
	}, func(state *survey.State, out *remote.Output) error {
		s.State, trees = state, readTrees(out)
		return nil
	})
	if err == nil {
		err = s.admit(ctx, trees)
	}
	return s, err
}

// logPlaces returns the directories and files to list, none of which lies inside another.
func logPlaces(state *survey.State, extra []string) (places []string) {
	d := state.Directories
	candidates := slices.Concat(d.Logs, extra, []string{d.Console, d.Messages})
	state.Config.Root.Walk(func(_ string, e *config.Element) {
		if file := e.Get("filepath").Value; file != "" && strings.HasSuffix(strings.ToLower(e.Name), "accesslogging") {
			candidates = append(candidates, config.Join(d.Working, state.Config.Resolve(file)))
		}
	})
	for _, place := range candidates {
		if place = path.Clean(place); path.IsAbs(place) && place != "/" && !slices.Contains(places, place) && !within(place, places) {
			places = append(places, place)
		}
	}
	return places
}

func (s *site) directory() string { return s.Directories.Logs[0] }
func (s *site) origin() Origin    { return Origin{Server: s.address, LogsDirectory: s.directory()} }

// name is what an answer calls a file: its path from the log directory or, outside that, its whole path.
func (o Origin) name(file string) string { return strings.TrimPrefix(file, o.LogsDirectory+"/") }

// allows judges the place alone. Keys are listed, and their kind keeps them from being read.
func (s *site) allows(realPath string) bool { return s.Owns(realPath) }

func (s *site) skip(path, reason string) {
	if skipped := (Skipped{path, reason}); len(s.skipped) == 0 || s.skipped[len(s.skipped)-1] != skipped {
		s.skipped = append(s.skipped, skipped)
	}
}

// choose returns the named files or, without names, all that are of the given kinds.
func (s *site) choose(names []string, kinds ...kind) ([]*File, error) {
	if len(names) > 0 {
		return s.named(names)
	}
	s.skipped = append(s.skipped, s.gaps...)
	files := slices.DeleteFunc(slices.Clone(s.files), func(file *File) bool { return !slices.Contains(kinds, file.kind) && file.kind != opaqueFile })
	if len(files) == 0 && len(s.gaps) == 0 {
		s.skip(s.directory(), "there is no log here; the server has never started, or logs only to its standard output")
	}
	return files, nil
}

// isBefore reports whether a file was last written before a window. File systems round times.
func (f *File) isBefore(window timearg.Window) bool {
	return f.Modified.Add(2 * time.Second).Before(window.From)
}

// partsOf plans to read, with the given context, those files that can be read.
func (s *site) partsOf(files []*File, context int) (parts []*part) {
	var small int64
	for _, file := range files {
		switch {
		case file.kind == privateFile:
			s.skip(file.Path, privateReason)
		case file.Unreadable:
			s.skip(file.Path, deniedReason)
		case file.kind == opaqueFile:
			s.skip(file.Path, "only text and gzip can be read; binary logs need Liberty's binaryLog tool")
		case file.Size > 0:
			parts = append(parts, &part{file: file, zone: s.Zone, secrets: s.Secrets, context: context})
			if file.Size <= smallFile {
				small += file.Size
			}
		}
	}
	for _, p := range parts {
		if p.file.compressed() || p.file.Size <= smallFile && small <= smallTotal {
			p.context = everyLine
		} else if p.file.kind == ffdcFile && context == wideContext { // It is all one entry, which would seldom fit.
			p.context = wider[context]
		}
	}
	return parts
}

// partsIn is partsOf for what can lie in a window.
func (s *site) partsIn(ctx context.Context, files []*File, window timearg.Window, context int) []*part {
	files = slices.DeleteFunc(slices.Clone(files), func(file *File) bool { return file.isBefore(window) })
	return s.narrow(ctx, s.partsOf(files, context), window)
}

// report says what went unread, and returns as much of the list as an answer has room for.
func (s *site) report(coverage *answer.Coverage) []Skipped {
	const mostListed, mostNamed = 15, 3
	slices.SortFunc(s.skipped, func(a, b Skipped) int { return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Path, b.Path)) })
	s.skipped = slices.Compact(s.skipped)
	listed := []Skipped{}
	var paths []string
	for i, skipped := range s.skipped {
		paths = append(paths, answer.Quote(s.Secrets.Text(skipped.Path), 150))
		if len(listed) < mostListed {
			listed = append(listed, Skipped{s.Secrets.Text(answer.Clip(s.origin().name(skipped.Path), 300)), answer.Quote(skipped.Reason, 200)})
		}
		if i+1 == len(s.skipped) || s.skipped[i+1].Reason != skipped.Reason {
			coverage.Missed("could not read %s: %s.", answer.Some(paths, mostNamed), skipped.Reason)
			paths = nil
		}
	}
	return listed
}

// noteRelativeLines explains the line numbers of a file whose start was not read.
func noteRelativeLines(coverage *answer.Coverage) {
	coverage.Note("Where from_byte is given, line numbers count from that byte: the start of a very large file was not read. read_log takes the same from_byte.")
}
