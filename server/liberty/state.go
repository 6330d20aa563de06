package liberty

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty/config"
	"github.com/triage-mcp/triage-mcp/server/redact"
)

// State is what is known of a server at one moment. It must not be changed.
type State struct {
	Name        string
	Directories Directories
	// Readable holds the real paths of the directories whose files may be returned.
	Readable []string
	// Zone settles log stamps that name none, or an ambiguous one.
	Zone *time.Location
	// Now is the host's clock.
	Now time.Time
	// Process is nil if none was found.
	Process *Process
	// ProcessDoubt, unless empty, says why Process may be wrong, found or not.
	ProcessDoubt string
	// Traditional is set for WebSphere traditional, whose configuration is not read.
	Traditional bool
	// Config is not redacted.
	Config *config.Config
	// Secrets redacts text, and knows the configuration's secret values.
	Secrets *redact.Secrets

	directory config.Kind
	// existingLogs is the first of the log directories that exists.
	existingLogs string
	// precision is that of Process.Started.
	precision time.Duration
	// skew is how far the host's clock is ahead of ours.
	skew time.Duration
	// These are worked out once for each survey, when first needed.
	shownFiles   func() []ConfigFile
	effective    func() []Setting
	dependencies func() DependencyList
}

// Directories says where a server's files are. Install is empty if it is not known.
type Directories struct {
	Install, User, Config, Output string
	// Working is where the JVM writes its dumps. It need not be Readable.
	Working string
	// Logs holds the real path of the log directory in use, whether or not it exists,
	// and then of any other that exists: early lines and console.log can land there.
	Logs []string
	// Messages and Console are the paths of messages.log and console.log, under any name.
	Messages, Console string
}

// MayRead reports whether the file at a real path may be returned.
func (s *State) MayRead(realPath string) bool {
	return !redact.KeyFile(realPath, nil) && slices.ContainsFunc(s.Readable, func(directory string) bool {
		return strings.HasPrefix(path.Clean(realPath)+"/", strings.TrimSuffix(directory, "/")+"/")
	})
}
