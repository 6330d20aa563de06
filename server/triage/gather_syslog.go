package triage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/syslog"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

const (
	// syslogHistory is how far before the window syslog is read, for its usual patterns and for kills.
	syslogHistory = 6 * time.Hour
	// killLines are read one by one, since patterns would fold the kills of different programs into one.
	killLines = `killed process \d+|kill process \d+|oom-kill:`
	// maxPatternPages bounds the work on a source whose lines are all different.
	maxPatternPages = 10
)

// feedFacts are what one syslog source says.
type feedFacts struct {
	patterns []signal
	kills    []kill
}

func readFeed(ctx context.Context, from feed, since, now time.Time) (read feedFacts, coverage answer.Coverage, err error) {
	roots, filter := syslog.Roots{from.tree}, from.filter()
	filter.Window = timearg.Window{From: since}
	patterns, err := readPatterns(ctx, roots, syslog.PatternsQuery{Filter: filter, Baseline: syslogHistory})
	if err != nil {
		return read, coverage, err
	}
	read.patterns, coverage = signalsOf(from.origin, patterns, now), patterns.Coverage
	if patterns.Truncated {
		coverage.Missed("only %d of its %d kinds of line were looked at; use a shorter since", len(patterns.Patterns), patterns.PatternCount)
	}

	filter.Window.From, filter.Pattern = since.Add(-syslogHistory), killLines
	lines, err := roots.Search(ctx, filter, syslog.Page{})
	if err != nil {
		return read, coverage, err
	}
	coverage.Merge(lines.Coverage)
	read.kills = killsOf(from.origin, lines.Entries)
	return read, coverage, nil
}

// readPatterns pages through the patterns that are new or spiking. The most frequent come first,
// and the line that matters is often a single one. The result is truncated if some remain.
func readPatterns(ctx context.Context, roots syslog.Roots, query syslog.PatternsQuery) (*syslog.Patterns, error) {
	var patterns []syslog.Pattern
	for pages := 1; ; pages++ {
		page, err := roots.Patterns(ctx, query)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, page.Patterns...)
		if last := len(patterns) - 1; last >= 0 && !changed(patterns[last]) {
			page.Truncated = false
		}
		if !page.Truncated || !page.Complete || pages == maxPatternPages {
			page.Patterns = patterns
			return page, nil
		}
		query.Cursor = page.NextCursor
	}
}

func changed(p syslog.Pattern) bool {
	return p.Status == syslog.StatusNew || p.Status == syslog.StatusSpiking
}

var (
	victimName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:kill(?:ed)? process \d+[^(]{0,12}\(|oom-kill:.*\btask=)([\w.:/@+ -]{1,32})`)
	})
	errorWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(error|fatal|panic|failed|failure|segfault)\b`)
	})
	libertyID = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(CW[A-Z]{3}|SRVE|J2CA|DSRA|TRAS|WSVR|WTRN|FFDC)\d{4}[A-Z]\b`)
	})
)

// killsOf believes only the kernel. It reports a kill in several lines, of which the last is kept.
func killsOf(from origin, lines []syslog.Entry) (kills []kill) {
	for _, line := range lines {
		name := victimName().FindStringSubmatch(line.Message)
		if name == nil || !slices.Contains([]string{"kernel", "vmunix", "-", ""}, strings.ToLower(line.Program)) {
			continue
		}
		k := kill{origin: from, at: line.Time, victim: name[1], text: line.Message}
		if last := len(kills) - 1; last >= 0 && kills[last].victim == k.victim && k.at.Sub(kills[last].at) < time.Second {
			kills = kills[:last]
		}
		kills = append(kills, k)
	}
	return kills
}

// signalsOf keeps the warnings and errors, and gives each its standing.
func signalsOf(from origin, result *syslog.Patterns, now time.Time) (signals []signal) {
	logBegan := now
	for _, p := range result.Patterns {
		if p.First.Before(logBegan) {
			logBegan = p.First
		}
	}
	for _, p := range result.Patterns {
		line := p.Sample
		isError := line.IsError() || line.Severity == "" && errorWords().MatchString(line.Message)
		if p.Count == 0 || !isError && line.Severity != "WARNING" && !containsAny(line.Message, exhaustionMarks()) {
			continue
		}
		// Kills have a rule of their own, and the server's forwarded messages have been read at their source.
		if victimName().MatchString(line.Message) || libertyID().MatchString(line.Message) {
			continue
		}
		s := signal{origin: from, program: line.Program, first: p.First, onset: p.First, count: p.Count, earlier: p.BaselineCount}
		s.latest = entry{last: p.Last, file: "syslog " + from.source, text: cmp.Or(line.Program, "-") + ": " + line.Message, fullText: line.Message, isError: true}
		s.signs = slices.DeleteFunc(recognize(s.latest), func(sign *signature) bool { return sign.cause != DiskFull && sign.cause != FDExhausted })
		s.latest.isError = isError
		switch age := now.Sub(p.First); {
		case !changed(p):
			s.standing = usual
		case result.BaselineTotal == 0 && age >= habit && p.First.Sub(logBegan) <= age/4 && p.Last.Sub(p.First) >= age/2:
			s.standing = usual // It is as old as the log.
		case now.Sub(p.Last) > quietWhenHealthy:
			s.standing = recovered
		}
		signals = append(signals, s)
	}
	return signals
}

// exhaustionMarks matter at any severity, since many programs log all at one.
var exhaustionMarks = sync.OnceValue(func() (marks []string) {
	for _, sign := range signatures {
		if sign.cause == DiskFull || sign.cause == FDExhausted {
			marks = append(marks, sign.marks...)
		}
	}
	return marks
})
