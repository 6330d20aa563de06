package triage

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// An error has stopped once it has been quiet this long, on a server that passes its
	// health check and on one whose health is unknown. On a failing server none has.
	quietWhenHealthy = 15 * time.Minute
	quietWhenUnknown = 30 * time.Minute
	// quietWhenRepaired is enough where there is a sign of repair: the dependency accepts
	// connections again, or an application or the configuration was replaced afterwards.
	quietWhenRepaired = 2 * time.Minute
)

// judge gives a signal's standing.
func (f *facts) judge(s *signal) standing {
	quiet := f.now.Sub(s.latest.last)
	switch {
	case s.lasting() && !s.onset.IsZero():
		return f.judgeLasting(s)
	case s.inWindow() == 0:
		return past
	case f.isUsual(*s):
		return usual
	case s.count == 0:
		return restarted
	case f.namesReachable(s):
		if quiet > quietWhenRepaired {
			return recovered
		}
		s.signs = []*signature{&flapping}
		return current
	case f.ailing():
		return current
	case f.health.state == good && quiet > quietWhenHealthy, quiet > quietWhenUnknown:
		return recovered
	case quiet > quietWhenRepaired && len(f.loggedAfter(s.latest.last, "CWWKZ0001I", "CWWKZ0003I", "CWWKG0017I")) > 0:
		return recovered
	}
	return current
}

// flapping is what failed connections mean when the probe gets through.
var flapping = signature{cause: DependencyDegraded, least: 3}

func (f *facts) ailing() bool { return f.health.state == bad || f.process == bad }

// judgeLasting decides on a state that was entered in this run, however long ago.
func (f *facts) judgeLasting(s *signal) standing {
	inWindow, cause := s.count > 0, s.signs[0].cause
	switch cleared := f.cleared(s); {
	case cleared && inWindow:
		return recovered
	case cleared:
		return past
	case inWindow, cause == AppStartFailed, cause == PortInUse, cause == LaunchFailed:
		return current
	case cause == ConfigError: // One that the server has run with for long explains only a failure to start.
		if f.run.ready == nil && f.ailing() || slices.ContainsFunc(f.signals, func(other signal) bool {
			return other.sign(AppStartFailed) != nil && !other.onset.IsZero() && !f.cleared(&other)
		}) {
			return current
		}
	case f.ailing():
		return current
	}
	return usual
}

func (f *facts) loggedAfter(from time.Time, ids ...string) (found []entry) {
	for _, e := range f.log {
		if !e.last.Before(from) && slices.Contains(ids, e.id) {
			found = append(found, e)
		}
	}
	return found
}

// cleared reports whether the server has since said that a lasting state is over.
func (f *facts) cleared(s *signal) bool {
	after, failure := f.loggedAfter, s.latest
	switch s.signs[0].cause {
	case LaunchFailed:
		return f.process == good && (f.health.answered || len(after(failure.last, "CWWKF0011I", "WSVR0001I")) > 0)
	case AppStartFailed:
		return slices.ContainsFunc(after(failure.last, "CWWKZ0001I", "CWWKZ0003I", "WSVR0221I"), func(started entry) bool { return f.sameApplication(failure, started) })
	case PortInUse:
		return slices.ContainsFunc(after(failure.last, "CWWKO0219I"), func(bound entry) bool { return slices.Contains(words(failure.text), lastNumber(bound.text)) })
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
	for _, word := range slices.Backward(words(text)) {
		if _, err := strconv.Atoi(word); err == nil {
			return word
		}
	}
	return ""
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
