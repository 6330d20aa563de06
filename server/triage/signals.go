package triage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/logtemplate"
)

const (
	// An error has stopped once it has been quiet this long, on a server that passes its
	// health check and on one whose health is unknown. On a failing server none has.
	quietWhenHealthy = 15 * time.Minute
	quietWhenUnknown = 30 * time.Minute
	// quietWhenReachable applies to failed calls to a dependency that now accepts connections.
	quietWhenReachable = 2 * time.Minute
	// habit is how long an error must have gone on to count as usual.
	habit = 20 * time.Minute
	// spike is how many times its earlier rate makes a usual error unusual.
	spike = 5
)

// signal is all the occurrences of one kind of message, in the server's log or in syslog.
type signal struct {
	// origin and program are empty for the server's log.
	origin
	program string
	// latest is the last occurrence.
	latest entry
	signs  []*signature
	// first is the first occurrence that was read, and onset the first that counts.
	first, onset time.Time
	// count is how many there were in the window since the last launch, stale how many
	// in the window before it, and earlier how many before the window.
	count, stale, earlier int
	// burst is how many of them came in the window's last quarter.
	burst    int
	standing standing
}

// standing tells what is wrong now from what was, and from what always is.
type standing int

const (
	current standing = iota
	// recovered has stopped or been put right, and restarted belongs to an earlier run.
	recovered
	restarted
	usual
	// past did not occur in the window.
	past
)

func (s signal) sign(cause Cause) *signature {
	if i := slices.IndexFunc(s.signs, func(sign *signature) bool { return sign.cause == cause }); i >= 0 {
		return s.signs[i]
	}
	return nil
}

func (s signal) lasting() bool { return len(s.signs) > 0 && s.signs[0].lasting }

// run is the server's latest life, as its log tells it. The log is used rather than
// the process's start time, since it is on the same clock as the errors.
type run struct {
	launch, ready, stop *entry
	// crashes are the launches in the window that followed no clean stop.
	crashes []entry
}

func (r run) began() time.Time {
	if r.launch == nil {
		return time.Time{}
	}
	return r.launch.last
}

// interpret works out the server's runs, and the standing of each kind of message.
func (f *facts) interpret() {
	f.run = latestRun(f.log, f.since)
	f.signals = f.group()
	for i := range f.signals {
		f.signals[i].standing = f.judge(&f.signals[i], f.log[0].first)
	}
}

func latestRun(log []entry, since time.Time) (r run) {
	for i := range log {
		switch e := &log[i]; e.id {
		case "CWWKE0001I", "WSVR0800I":
			if i > 0 && r.stop == nil && !e.last.Before(since) && e.last.Sub(log[0].first) > time.Minute {
				r.crashes = append(r.crashes, *e)
			}
			r.launch, r.ready, r.stop = e, nil, nil
		case "CWWKF0011I", "WSVR0001I":
			r.ready = e
		case "CWWKE0036I", "CWWKE0055I", "CWWKE0084I", "CWWKE0085I", "WSVR0024I":
			r.stop = e
		}
	}
	return r
}

// group folds the log's errors, and the other entries that mean something, into signals.
func (f *facts) group() []signal {
	type kind struct {
		id, exception, shape string
		sign                 *signature
	}
	var signals []signal
	index := map[kind]int{}
	for _, e := range f.log {
		signs := recognize(e)
		if len(signs) == 0 && !e.isError {
			continue
		}
		key := kind{id: e.id, exception: e.exception}
		if len(signs) > 0 {
			key.sign = signs[len(signs)-1]
		}
		if key.sign != nil && signs[0].lasting && signs[0].cause != HungThreads {
			key.shape = e.text // Each application or port is put right on its own.
		} else if e.id == "" && e.exception == "" {
			key.shape = logtemplate.Shape(e.text)
		}
		if _, seen := index[key]; !seen {
			index[key] = len(signals)
			signals = append(signals, signal{signs: signs, first: e.first})
		}
		f.add(&signals[index[key]], e)
	}
	return signals
}

func (f *facts) add(s *signal, e entry) {
	if !e.last.Before(s.latest.last) {
		s.latest = e
	}
	inRun, inWindow := !e.last.Before(f.run.began()), !e.last.Before(f.since)
	if inRun && (inWindow || s.lasting()) && s.onset.IsZero() {
		if s.onset = e.first; s.onset.Before(f.run.began()) {
			s.onset = f.run.began()
		}
	}
	switch {
	case !inWindow:
		s.earlier += e.count
	case !inRun:
		s.stale += e.count
	default:
		sinceLaunch := e.after(f.run.began())
		s.count, s.stale = s.count+sinceLaunch, s.stale+e.count-sinceLaunch
		s.burst += e.after(f.now.Add(-f.now.Sub(f.since) / 4))
	}
}

// after estimates how many of an entry's occurrences came from a moment on, taking them as evenly spread.
func (e entry) after(moment time.Time) int {
	switch {
	case !e.first.Before(moment):
		return e.count
	case e.last.Before(moment):
		return 0
	}
	return int(float64(e.count) * float64(e.last.Sub(moment)) / float64(e.last.Sub(e.first)))
}

// judge gives a signal's standing. Its log was read from a given moment on.
func (f *facts) judge(s *signal, readFrom time.Time) standing {
	quiet := f.now.Sub(s.latest.last)
	switch {
	case s.lasting() && !s.onset.IsZero():
		return f.judgeLasting(s)
	case s.count+s.stale == 0:
		return past
	case f.isUsual(s, readFrom):
		return usual
	case s.count == 0:
		return restarted
	case f.namesReachable(s):
		if quiet > quietWhenReachable {
			return recovered
		}
		s.signs = []*signature{&flapping}
		return current
	case f.ailing():
		return current
	case f.health.state == good && quiet > quietWhenHealthy, quiet > quietWhenUnknown:
		return recovered
	}
	return current
}

// flapping is what failed connections mean when the probe gets through.
var flapping = signature{cause: DependencyDegraded, least: 3}

func (f *facts) ailing() bool { return f.health.state == bad || f.process == bad }

// isUsual reports whether a message has long come at about this rate.
func (f *facts) isUsual(s *signal, readFrom time.Time) bool {
	if len(s.signs) > 0 && s.signs[0].least == 0 && (f.ailing() || s.signs[0].cause != TLSError && f.now.Sub(s.first) < 6*time.Hour) {
		return false // An outage does not become noise by outlasting the window.
	}
	window, inWindow := f.now.Sub(f.since), float64(s.count+s.stale)
	if before := f.since.Sub(s.first); before >= habit {
		return inWindow <= spike*max(1, float64(s.earlier)*float64(window)/float64(before))
	}
	// With nothing to compare with, it is usual if it is as old as the log and has not piled up lately.
	age := f.now.Sub(s.first)
	return age >= habit && s.first.Sub(readFrom) <= age/4 && float64(s.burst) <= 0.8*inWindow
}

// judgeLasting decides on a state that was entered in this run, however long ago.
func (f *facts) judgeLasting(s *signal) standing {
	inWindow, cause := s.count > 0, s.signs[0].cause
	switch cleared := f.cleared(s); {
	case cleared && inWindow:
		return recovered
	case cleared:
		return past
	case inWindow, cause == AppStartFailed, cause == PortInUse, cause == LaunchFailed, f.ailing():
		return current
	}
	return usual
}

var portNumber = regexp.MustCompile(`\b\d{2,5}\b`)

// cleared reports whether the server has since said that a lasting state is over.
func (f *facts) cleared(s *signal) bool {
	after := func(from time.Time, ids ...string) []entry {
		return slices.DeleteFunc(slices.Clone(f.log), func(e entry) bool { return e.last.Before(from) || !slices.Contains(ids, e.id) })
	}
	failure := s.latest
	switch s.signs[0].cause {
	case LaunchFailed:
		return f.process == good && (f.health.answered || len(after(failure.last, "CWWKF0011I", "WSVR0001I")) > 0)
	case AppStartFailed:
		return slices.ContainsFunc(after(failure.last, "CWWKZ0001I", "CWWKZ0003I", "WSVR0221I"), func(started entry) bool { return f.sameApplication(failure, started) })
	case PortInUse:
		return slices.ContainsFunc(after(failure.last, "CWWKO0219I"), func(bound entry) bool { return lastNumber(bound.text) == lastNumber(failure.text) })
	case ConfigError:
		// The update that raises such an error is itself reported as applied, a moment later.
		return len(f.configFaults) == 0 && len(after(failure.last.Add(10*time.Second), "CWWKG0017I", "CWWKG0018I")) > 0
	case HungThreads:
		return total(after(s.onset, "TRAS0115W", "WSVR0606W")) >= total(after(s.onset, failure.id))
	default:
		return false
	}
}

// sameApplication compares two messages by the applications' names, as their wording may be in any language.
func (f *facts) sameApplication(failure, started entry) bool {
	failedWords, startedWords := words(failure.text), words(started.text)
	isNamed := false
	for _, application := range f.health.applications {
		if slices.Contains(failedWords, application.Name) {
			if isNamed = true; slices.Contains(startedWords, application.Name) {
				return true
			}
		}
	}
	// Where no name is known, a start that came well after the others is taken for a second try.
	return !isNamed && started.last.Sub(failure.last) > time.Minute
}

func words(text string) []string {
	found := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t,:;'\"()[]", r) })
	for i, word := range found {
		found[i] = strings.TrimRight(word, ".")
	}
	return found
}

func lastNumber(text string) string {
	numbers := portNumber.FindAllString(text, -1)
	if len(numbers) == 0 {
		return ""
	}
	return numbers[len(numbers)-1]
}

func total(entries []entry) (count int) {
	for _, e := range entries {
		count += e.count
	}
	return count
}

// namesReachable reports whether a failed connection was to a dependency that the probe reached.
func (f *facts) namesReachable(s *signal) bool {
	named := words(strings.ReplaceAll(s.latest.fullText, "/", " "))
	return slices.ContainsFunc(f.dependencies, func(d dependency) bool {
		return d.outcome == reachable && slices.Contains(named, d.host) &&
			(s.sign(DNSFailure) != nil || s.sign(DependencyDown) != nil && slices.Contains(named, d.port))
	})
}

// logged returns the current signals of a cause, earliest first, if there are enough of them to mean it.
func (f *facts) logged(cause Cause) []signal {
	found := f.mentions(cause)
	weight := 0.0
	for _, s := range found {
		if weight += float64(s.count) / float64(max(s.sign(cause).least, 1)); s.lasting() {
			weight++
		}
	}
	if weight < 1 {
		return nil
	}
	return found
}

// mentions returns the current signals of some causes, earliest first, however few.
func (f *facts) mentions(causes ...Cause) []signal {
	return currentOf(f.signals, func(s signal) bool {
		return slices.ContainsFunc(causes, func(cause Cause) bool { return s.sign(cause) != nil })
	})
}

func currentOf(signals []signal, wanted func(signal) bool) []signal {
	found := slices.DeleteFunc(slices.Clone(signals), func(s signal) bool { return s.standing != current || !wanted(s) })
	slices.SortStableFunc(found, func(a, b signal) int { return cmp.Or(a.onset.Compare(b.onset), b.count-a.count) })
	return found
}
