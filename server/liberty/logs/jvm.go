package logs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/census"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/fetch"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/logfile"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

// The states of a JVM, and the ways in which a run can have ended.
const (
	Running = "running"
	Stopped = "stopped_cleanly"
	// Crashed also stands for a kill, which leaves the same traces.
	Crashed = "crashed"
	Unknown = "unknown"
)

const (
	// historyBytes of the logs, newest first, are read for the JVM's history.
	historyBytes = 128 << 20
	mostDumps    = 20
	mostLaunches = 15
)

// JVM is the answer of check_jvm.
type JVM struct {
	Origin
	State   string    `json:"state"`
	Summary string    `json:"summary"`
	PID     int       `json:"pid,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Restarts counts the launches that follow another run. Launches holds the latest, oldest first.
	Restarts int      `json:"restarts"`
	Launches []Launch `json:"launches"`
	// Stop holds the entries about the end of the last run, if it has ended.
	Stop             []Entry `json:"stop,omitempty"`
	OutOfMemoryCount int     `json:"out_of_memory_count"`
	// OutOfMemory holds the latest notices.
	OutOfMemory []Entry `json:"out_of_memory"`
	Remains
	SkippedFiles []logfile.Skipped `json:"skipped_files"`
	answer.Coverage
}

// Launch is one start of the server.
type Launch struct {
	Time time.Time `json:"time,omitzero"`
	File string    `json:"file"`
	Line int       `json:"line"`
	// Ready is zero if the run never said that it was.
	Ready time.Time `json:"ready,omitzero"`
	// PreviousRun is Stopped, Crashed or Unknown.
	PreviousRun string `json:"previous_run"`
}

// CheckJVM reads what the JVM has left. Since, unless zero, leaves out older launches, notices and dumps.
func CheckJVM(ctx context.Context, server *liberty.Server, since time.Time) (JVM, error) {
	window := timearg.Window{From: since}
	history := &census.Census{Window: window}
	reader := &fetch.Reader{Server: server, Filter: history.Filter()}
	reader.ReadAhead(ctx, history.IsLikely)
	s, err := visit(ctx, reader, true)
	if err != nil {
		return JVM{}, err
	}
	result := JVM{Origin: s.origin, Launches: []Launch{}, OutOfMemory: []Entry{}, Coverage: answer.Whole()}
	remains := s.readRemains(ctx, window)
	files := s.ofKinds(logfile.Messages, logfile.Console)
	isWhole := history.CountNewest(ctx, reader, s.Listing, files, historyBytes)
	result.Remains = remains()
	if total := len(result.Dumps); total > mostDumps {
		result.Dumps = result.Dumps[:mostDumps]
		result.Cut("Only the newest %d of %d dumps are listed.", mostDumps, total)
	}
	result.SkippedFiles = s.report(&result.Coverage)
	if !isWhole {
		result.Missed("only the newest %d MiB of the logs were read for launches and notices; scan_errors reads all.", historyBytes>>20)
	}
	ending := result.readLaunches(history.UpToTheEnd(), files, window)
	result.readMemoryNotices(history.Inside(&result.Coverage))
	result.conclude(s, ending)
	for answer.Size(result) > budget && result.Javacore.Shorten() {
		result.Cut("Some of the javacore's threads are left out; read_log shows the file.")
	}
	return result, nil
}

func clipped(s *census.Sample) Entry {
	e := s.Entry
	e.Text = answer.Clip(e.Text, sampleLine)
	return e
}

func (result *JVM) readMemoryNotices(groups []*census.Group) {
	const mostNotices = 6
	for _, g := range groups {
		if !strings.HasSuffix(g.Exception, "OutOfMemoryError") && !strings.HasSuffix(g.Wrapper, "OutOfMemoryError") {
			continue
		}
		result.OutOfMemoryCount += g.Count
		for _, s := range g.Latest {
			result.OutOfMemory = append(result.OutOfMemory, clipped(s))
		}
	}
	slices.SortFunc(result.OutOfMemory, Entry.Compare)
	result.OutOfMemory = result.OutOfMemory[max(0, len(result.OutOfMemory)-mostNotices):]
}

var lifecycleIDs = []string{"CWWKE0001I", "CWWKF0011I", "CWWKE0055I", "CWWKE0084I", "CWWKE0085I", "CWWKE0036I", "CWWKE1102W", "CWWKE0005E", "CWWKE0018E", "WSVR0001I", "WSVR0024I"}

// lifecycle returns the launches and stops in order. Console.log's have no time, and are
// used only if there are no others, or if they tell of a launch that failed.
func lifecycle(groups []*census.Group) []Entry {
	var timed, untimed []Entry
	for _, g := range groups {
		if !slices.Contains(lifecycleIDs, g.ID) {
			continue
		}
		for _, s := range g.Latest {
			if s.Time.IsZero() {
				untimed = append(untimed, clipped(s))
			} else {
				timed = append(timed, clipped(s))
			}
		}
	}
	slices.SortFunc(timed, Entry.Compare)
	slices.SortFunc(untimed, Entry.Compare)
	if len(timed) > 0 {
		untimed = slices.DeleteFunc(untimed, func(e Entry) bool { return !isFailedLaunch(e) })
	}
	return append(timed, untimed...)
}

func isFailedLaunch(e Entry) bool { return e.ID == "CWWKE0005E" || e.ID == "CWWKE0018E" }

// followsEarlierRun relies on Liberty rolling messages.log at each start: an older file is an earlier run's.
func followsEarlierRun(launch Entry, files []*logfile.File) bool {
	return launch.ID == "CWWKE0001I" && slices.ContainsFunc(files, func(f *logfile.File) bool {
		return f.Kind == logfile.Messages && f.Path != launch.File && f.Size > 0 && f.Modified.Before(launch.Time)
	})
}

// readLaunches follows the runs, and returns how the last ended if it is over.
func (result *JVM) readLaunches(groups []*census.Group, files []*logfile.File, window timearg.Window) (ending string) {
	ending = Unknown
	var launches []Launch
	for _, e := range lifecycle(groups) {
		switch e.ID {
		case "CWWKE0001I", "WSVR0001I":
			if ending == Unknown && result.Complete && followsEarlierRun(e, files) {
				ending = Crashed // That run's file holds no stop.
			}
			launch := Launch{Time: e.Time, File: e.File, Line: e.Line, PreviousRun: ending}
			if e.ID == "WSVR0001I" { // Traditional WebSphere says only that it is ready.
				launch.Ready = e.Time
			}
			launches, ending, result.Stop = append(launches, launch), Crashed, nil
		case "CWWKF0011I":
			ending = Crashed
			if len(launches) > 0 {
				launches[len(launches)-1].Ready = e.Time
			}
		case "CWWKE0036I", "WSVR0024I":
			ending, result.Stop = Stopped, append(result.Stop, e)
		default:
			result.Stop = append(result.Stop, e)
		}
	}
	result.Stop = result.Stop[max(0, len(result.Stop)-4):]
	launches = slices.DeleteFunc(launches, func(l Launch) bool { return !l.Time.IsZero() && !window.Contains(l.Time) })
	for _, launch := range launches {
		if launch.PreviousRun != Unknown {
			result.Restarts++
		}
	}
	if len(launches) > mostLaunches {
		result.Cut("Only the latest %d launches are listed, and restarts is a lower bound.", mostLaunches)
	}
	result.Launches = append(result.Launches, launches[max(0, len(launches)-mostLaunches):]...)
	return ending
}

// conclude puts the process and the logs together.
func (result *JVM) conclude(s *site, ending string) {
	var said []string
	say := func(format string, args ...any) { said = append(said, fmt.Sprintf(format, args...)) }
	switch {
	case s.Process != nil:
		result.State, result.PID, result.Started = Running, s.Process.PID, s.Process.Started.UTC()
		say("The JVM is running, as pid %d.", result.PID)
	case slices.ContainsFunc(result.Stop, isFailedLaunch):
		result.State = Crashed
		say("The server is not running: its last launch failed.")
	case ending == Stopped:
		result.State = Stopped
		say("The server is not running: it was stopped cleanly.")
	case s.ProcessDoubt != "":
		result.State = Unknown
		say("No process was found, but it may be running unseen.")
	case ending == Crashed || len(s.reader.Skipped) == 0 && slices.ContainsFunc(s.Files, func(f *logfile.File) bool { return f.Kind == logfile.Messages && f.Size > 0 }):
		result.State = Crashed
		say("The server is not running and logged no stop, so it crashed or was killed, at or after %s.", timearg.Format(result.LastWritten.Truncate(time.Second)))
	default:
		result.State = Unknown
		say("The server is not running, and its logs do not show why.")
	}
	if s.ProcessDoubt != "" {
		result.Missed("%s", s.ProcessDoubt)
	}
	if crashes := len(slices.DeleteFunc(slices.Clone(result.Launches), func(l Launch) bool { return l.PreviousRun != Crashed })); crashes > 0 {
		say("Restarts: %d, of which %d came with no stop before them, as after a crash or kill.", result.Restarts, crashes)
	} else if result.Restarts > 0 {
		say("Restarts: %d, each after a clean stop.", result.Restarts)
	}
	if result.OutOfMemoryCount > 0 {
		say("OutOfMemoryError notices: %d.", result.OutOfMemoryCount)
	}
	if result.FatalError != nil {
		say("The JVM wrote a fatal error report.")
	}
	if core := result.Javacore; core != nil && len(core.Deadlocks) > 0 {
		say("The newest javacore shows a deadlock.")
	}
	if core := result.Javacore; core != nil && core.BlockedCount > 0 {
		say("Blocked threads in the newest javacore: %d.", core.BlockedCount)
	}
	result.Summary = strings.Join(said, " ")
}
