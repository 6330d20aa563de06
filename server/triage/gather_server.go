package triage

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs"
	"github.com/triage-mcp/triage-mcp/server/liberty/probe"
	"github.com/triage-mcp/triage-mcp/server/liberty/resources"
)

func stateOf(test *bool) state {
	switch {
	case test == nil:
		return unknown
	case *test:
		return good
	}
	return bad
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}

func wantsLogin(check probe.HTTPCheck) bool {
	status := valueOf(check.StatusCode)
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

func (f *facts) readHealth(result liberty.Health) {
	check := result.HTTP
	f.skew = time.Duration(result.ClockSkewSeconds) * time.Second
	f.process = stateOf(result.Process.Running)
	f.health = health{state: stateOf(check.Healthy), answered: check.StatusCode != nil, url: check.URL, detail: check.Detail, applications: result.Applications}
	switch {
	case wantsLogin(check):
		f.health.state = unknown
	case check.Refused || check.TimedOut:
		f.health.state = bad
	}
	var failing []string
	for _, failed := range check.FailingChecks {
		failing = append(failing, failed.Name)
	}
	if failing != nil {
		f.health.detail += "; failing checks: " + strings.Join(failing, ", ")
	}
	if result.Process.Suspended {
		f.health.state, f.health.detail = bad, "the JVM is suspended by a signal or a debugger; "+f.health.detail
	}
}

func (f *facts) readResources(result resources.Report) {
	for i, d := range []resources.Disk{result.Disk.Deployment, result.Disk.Logs, result.Disk.Tmp, result.Disk.Root} {
		if d.DiskUsage != nil {
			f.disks = append(f.disks, disk{mount: d.MountedOn, own: i < 2, usedPercent: d.UsedPct, inodePercent: valueOf(d.InodeUsedPct), availableMB: float64(d.AvailableMB)})
		}
	}
	p := result.Process
	f.descriptors = usage{int(valueOf(p.OpenFileDescriptors)), int(valueOf(p.FDSoftLimit))}
	f.threads = usage{int(valueOf(p.Threads)), int(valueOf(p.ThreadLimit))}
}

func (f *facts) readConfig(result liberty.ConfigStatus) {
	for _, problem := range result.Problems {
		f.configFaults = append(f.configFaults, f.measured(problem.Path, "%s: %s", problem.Kind, problem.Detail))
	}
	for _, file := range slices.Backward(result.Files) {
		if !file.Modified.Before(f.since) && !file.RestartNeeded {
			f.configEdits = append(f.configEdits, evidence(file.Modified, shortPath(file.Path), "the file was changed"))
		}
	}
}

// shortPath keeps a file's name and directory, since the rest is the same for all of a server's files.
func shortPath(file string) string { return path.Join(path.Base(path.Dir(file)), path.Base(file)) }

func (f *facts) readProbes(results []liberty.Reachability) {
	for _, r := range results {
		d := dependency{host: r.Host, port: strconv.Itoa(r.Port), origin: cmp.Or(r.Origin, r.Kind), detail: r.Detail, outcome: outcomeOf(r)}
		// One broker of a list, say, is not the whole service.
		hasSibling := r.Kind != "declared" && slices.ContainsFunc(results, func(other liberty.Reachability) bool {
			return valueOf(other.Reachable) && (other.Origin == r.Origin || other.Alternate && other.Kind == r.Kind)
		})
		if down := d.outcome == unreachable || d.outcome == unresolved; down && r.Alternate && slices.ContainsFunc(results, func(other liberty.Reachability) bool {
			return valueOf(other.Reachable) && other.Kind == r.Kind && !other.Alternate
		}) {
			d.outcome = standbyDown
		} else if down && hasSibling {
			d.outcome = partlyReachable
		}
		for _, address := range r.Addresses {
			if address.Certificate != nil {
				d.certificateExpires = address.Certificate.NotAfter
			}
		}
		f.dependencies = append(f.dependencies, d)
	}
}

func outcomeOf(r liberty.Reachability) outcome {
	switch {
	case r.Detail == liberty.DNSFailed:
		return unresolved
	case r.Reachable == nil:
		return notProbed
	case !*r.Reachable:
		return unreachable
	}
	// A service often listens on one family of addresses only, as on 127.0.0.1 and not ::1.
	up, down := map[bool]bool{}, map[bool]bool{}
	for _, address := range r.Addresses {
		if isIPv6 := strings.Contains(address.IP, ":"); stateOf(address.Reachable) == good {
			up[isIPv6] = true
		} else if stateOf(address.Reachable) == bad {
			down[isIPv6] = true
		}
	}
	if up[true] && down[true] || up[false] && down[false] {
		return partlyReachable
	}
	return reachable
}

// readLog lays a digest's groups out as one sequence. Console.log's entries have no
// time, so they are put at the moment when the logs were last written.
func (f *facts) readLog(digest logs.Digest) {
	groups := slices.Concat(digest.Before, digest.Groups)
	hasTimes := slices.ContainsFunc(groups, func(g logs.Group) bool { return !g.First.Time.IsZero() })
	for _, g := range groups {
		add := func(logged logs.Entry, first time.Time, count int) {
			e := newEntry(logged, g.Count)
			if e.first, e.count = first, count; e.last.IsZero() {
				if hasTimes && len(recognize(e)) == 0 {
					return // Its place among the timed entries is unknown, and it names no cause.
				}
				e.last = digest.LastWritten.Add(time.Duration(logged.Line))
			}
			if e.first.IsZero() {
				e.first = e.last
			}
			f.log = append(f.log, e)
		}
		if unlisted := g.Count - len(g.Latest); unlisted > 0 {
			add(g.First, g.First.Time, 1)
			if unlisted > 1 {
				add(g.Latest[0], g.First.Time, unlisted-1)
			}
		}
		for _, logged := range g.Latest[max(0, len(g.Latest)-g.Count):] {
			add(logged, logged.Time, 1)
		}
	}
	slices.SortStableFunc(f.log, func(a, b entry) int { return cmp.Or(a.last.Compare(b.last), a.line-b.line) })
}

// newEntry believes an ID or an exception only where the server, and not text that it passes on, is the speaker.
func newEntry(logged logs.Entry, alike int) entry {
	lines := strings.Split(logged.Text, "\n")
	e := entry{last: logged.Time, file: shortPath(logged.File), line: logged.Line, text: lines[0], fullText: logged.Text, id: logged.ID, exception: logged.Exception}
	isOutput := logged.Level == "O" || logged.Level == "R"
	if isOutput && !strings.HasPrefix(e.id, "JVM") || (logged.Level == "I" || logged.Level == "A") && !strings.HasSuffix(e.id, "I") && !strings.HasPrefix(e.text, e.id) {
		e.id = ""
	}
	for _, line := range lines {
		if line = strings.TrimSpace(line); e.exception != "" && strings.Contains(line, e.exception) {
			e.rootCause = strings.TrimPrefix(line, "Caused by: ")
		}
	}
	if thrown := strings.HasPrefix(e.rootCause, e.exception); logged.Level == "O" && !thrown && alike < 3 {
		e.exception = ""
	}
	e.isError = logged.Level == "E" || logged.Level == "F" || e.exception != ""
	return e
}

func (f *facts) readDumps(jvm logs.Remains) {
	written := func(file string) time.Time {
		i := slices.IndexFunc(jvm.Dumps, func(dump logs.Dump) bool { return dump.Path == file })
		if i < 0 {
			return time.Time{}
		}
		return jvm.Dumps[i].Modified
	}
	if report := jvm.FatalError; report != nil {
		f.crashes = append(f.crashes, evidence(written(report.File), path.Base(report.File), strings.Join(report.Lines[:min(len(report.Lines), 3)], " ")))
	}
	core := jvm.Javacore
	if core == nil {
		return
	}
	dumped := func(text string) Evidence { return evidence(written(core.File), path.Base(core.File), text) }
	if containsAny(core.Cause, []string{"gpf", "abort"}) {
		f.crashes = append(f.crashes, dumped(core.Cause))
	}
	if strings.Contains(core.Cause, "OutOfMemoryError") {
		f.memoryDumps = append(f.memoryDumps, dumped(core.Cause))
	}
	for _, cycle := range core.Deadlocks {
		var waits []string
		for _, thread := range cycle {
			waits = append(waits, fmt.Sprintf("%s waits for %s", thread.Name, cmp.Or(thread.WaitsFor, "a lock")))
		}
		f.deadlocks = append(f.deadlocks, dumped(strings.Join(waits, "; ")))
	}
}
