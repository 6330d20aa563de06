package logs

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/redact"
)

// kind is a file's role, as its name gives it.
type kind uint8

const (
	applicationFile kind = iota
	messagesFile
	consoleFile
	traceFile
	accessFile
	ffdcFile
	summaryFile
	// dumpFile is a javacore or the like, which is read only when named.
	dumpFile
	// privateFile is a key, a memory dump or configuration, which is never read here.
	privateFile
	// opaqueFile may hold entries, in a form that we cannot read.
	opaqueFile
)

// File is a file in one of a server's log directories.
type File struct {
	Path     string    `json:"path"`
	Size     int64     `json:"size_bytes"`
	Modified time.Time `json:"modified"`
	Category string    `json:"category"`
	// Unreadable says that the login may not open it.
	Unreadable bool `json:"unreadable,omitempty"`

	// realPath is the path after symlinks, and version changes whenever the content may have.
	realPath, version string
	kind              kind
}

func (f *File) compressed() bool { return strings.HasSuffix(f.realPath, ".gz") }

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func (s *site) kindOf(file *File) kind {
	name := strings.ToLower(path.Base(file.Path))
	extension := path.Ext(strings.ToLower(file.realPath))
	switch {
	case strings.HasPrefix(name, "ffdc_") && extension == ".log" && !strings.Contains(file.realPath, "/variables/"): // First, as there may be thousands.
		return ffdcFile
	case redact.KeyFile(file.Path, nil) || redact.KeyFile(strings.TrimSuffix(file.realPath, ".gz"), nil) || isConfiguration(file.realPath):
		return privateFile
	case hasAnyPrefix(name, "javacore.", "hs_err_pid", "verbosegc", "snap.", "jitdump."):
		return dumpFile
	case slices.Contains([]string{".wbl", ".zip", ".bz2", ".xz", ".zst", ".z", ".tgz", ".tar", ".7z"}, extension):
		return opaqueFile
	case strings.HasPrefix(name, "exception_summary") || strings.HasSuffix(name, "_exception.log"):
		return summaryFile
	case strings.HasPrefix(name, "ffdc_") || path.Base(path.Dir(file.Path)) == "ffdc":
		return ffdcFile
	case hasAnyPrefix(name, "messages.", "messages_", "systemout", "systemerr") || file.Path == s.Directories.Messages:
		return messagesFile
	case hasAnyPrefix(name, "console.", "console_", "native_std") || file.Path == s.Directories.Console:
		return consoleFile
	case hasAnyPrefix(name, "trace.", "trace_"):
		return traceFile
	case isAccessLog(name):
		return accessFile
	}
	return applicationFile
}

// isAccessLog knows only the usual names, since data-access.log may hold an application's errors.
func isAccessLog(name string) bool {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(name, "http_"), "access")
	return ok && hasAnyPrefix(strings.TrimLeft(rest, "0123456789._-"), "log")
}

// whyNotALog says why a file that starts so cannot be read as a log, or returns "".
func whyNotALog(head []byte) string {
	const ebcdicBlank = 0x40
	switch text := stringOf(head); {
	case redact.KeyFile("", head):
		return privateReason
	case hasAnyPrefix(text, "\xff\xfe", "\xfe\xff"):
		return "it is in UTF-16; have it written in UTF-8"
	case hasAnyPrefix(text, "\x1f\x8b", "PK\x03\x04", "\xfd7zXZ", "\x28\xb5\x2f\xfd"):
		return "it is compressed; only gzip files that end in .gz can be read"
	case !strings.Contains(text, " ") && bytes.Count(head, []byte{ebcdicBlank}) > 2 && !utf8.Valid(head):
		return "it seems to be in EBCDIC; have it written in UTF-8"
	}
	return ""
}

// isConfiguration also knows copies, such as server.env.bak. They need read_config's redaction.
func isConfiguration(realPath string) bool {
	name := strings.ToLower(path.Base(realPath)) + "."
	return strings.Contains(realPath, "/variables/") || !strings.Contains(name, ".log.") &&
		slices.ContainsFunc([]string{".xml.", ".env.", ".properties.", ".options."}, func(extension string) bool { return strings.Contains(name, extension) })
}

// looksLikeLog decides for files outside the log directories, where anything may lie.
func looksLikeLog(realPath string) bool {
	name := strings.ToLower(path.Base(realPath)) + "."
	return slices.ContainsFunc([]string{".log", "_log.", "-log.", ".out.", ".err."}, func(mark string) bool { return strings.Contains(name, mark) }) ||
		strings.Contains(realPath, "/log/") || strings.Contains(realPath, "/logs/")
}

func (k kind) category() string {
	switch k {
	case messagesFile, consoleFile, traceFile:
		return "liberty_core"
	case ffdcFile, summaryFile:
		return "ffdc"
	}
	return "app_or_other"
}

// named returns the files that a caller's names stand for. A name is a path, its end, or a glob for either.
func (s *site) named(names []string) (files []*File, err error) {
	chosen := map[*File]bool{}
	for _, name := range names {
		clean := path.Clean(strings.TrimSpace(name))
		matches := s.matching(path.Join(s.directory(), clean))
		if len(matches) == 0 || strings.ContainsAny(clean, "*?") {
			matches = s.matching(clean)
		}
		if len(matches) == 0 {
			return nil, s.noSuchFile(clean)
		}
		for _, file := range matches {
			chosen[file] = true
		}
		for _, gap := range s.gaps { // A glob or a directory also stands for what could not be listed.
			if strings.ContainsAny(clean, "*?") || within(gap.Path, []string{clean, path.Join(s.directory(), clean)}) {
				s.skipped = append(s.skipped, gap)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s.files), func(file *File) bool { return !chosen[file] }), nil
}

func (s *site) matching(name string) (files []*File) {
	for _, file := range s.files {
		end := file.Path
		if !path.IsAbs(name) {
			start := len(end)
			for range strings.Count(name, "/") + 1 {
				start = max(0, strings.LastIndexByte(end[:start], '/'))
			}
			end = end[start+1:]
		}
		if matched, _ := path.Match(name, end); matched || end == name || file.realPath == name || strings.HasPrefix(file.Path, name+"/") {
			files = append(files, file)
		}
	}
	return files
}

func (s *site) noSuchFile(name string) error {
	full := name
	if !path.IsAbs(name) {
		full = path.Join(s.directory(), name)
	}
	for _, gap := range s.gaps {
		if strings.HasPrefix(full+"/", gap.Path+"/") {
			return fmt.Errorf("%s could not be read: %s", answer.Quote(gap.Path, 300), gap.Reason)
		}
	}
	names := make([]string, len(s.files))
	for i, file := range s.files {
		names[i] = s.origin().name(file.Path)
	}
	return fmt.Errorf("%w; only the files that list_logs shows can be read", answer.NotFound("log file", name, names))
}
