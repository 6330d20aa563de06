package census

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/entry"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/excerpt"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/fetch"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/logfile"
	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
	"github.com/triage-mcp/triage-mcp/server/logtemplate"
	"github.com/triage-mcp/triage-mcp/server/match"
)

// sink counts one part.
type sink struct {
	census     *Census
	part       *fetch.Part
	neighbours excerpt.Neighbours
	tallies    [sides]tally
	span
}

// span is when the entries that were counted lie.
type span struct {
	entry.Span
	hasUntimed bool
}

func (s *span) include(at time.Time) {
	if at.IsZero() {
		s.hasUntimed = true
		return
	}
	s.Include(at)
}

func (k *sink) Take(r *entry.Record) fetch.Verdict {
	patterns := k.census.Patterns
	if r.File.Kind == logfile.Summary && patterns == nil {
		k.takeSummaryRow(r)
		return fetch.More
	}
	m := r.Message()
	var keys []Key
	if patterns == nil {
		keys = notableKeys(r, &m)
	} else {
		keys = matchKeys(r, &m, patterns)
	}
	if len(keys) == 0 {
		k.neighbours.Pass(r)
		return fetch.More
	}
	opening, _, _ := strings.Cut(r.Redacted(), "\n")
	sample := Sample{Entry: m.Entry, Opening: keptLine(opening), CauseLine: keptLine(m.CauseLine)}
	if k.census.WithContext {
		lines, _ := excerpt.AppendLines(nil, r, patterns)
		lines[0].IsMatch = lines[0].IsMatch || patterns == nil
		sample.Context = k.neighbours.Keep(r, lines, ContextBytes)
	}
	for _, key := range keys {
		if patterns != nil {
			sample.CauseLine = LineWith(r.Redacted(), key.Shape)
		}
		k.count(key, sample, m.Wrapper, 1)
	}
	return fetch.Wanted
}

func keptLine(line string) string { return strings.Clone(answer.Clip(line, excerpt.LongestLine)) }

// LineWith returns the line of a text that holds some part, or else its first.
func LineWith(text, part string) string {
	at := max(0, strings.Index(text, part))
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:at], '\n')+1:], "\n")
	return keptLine(line)
}

func (k *sink) count(key Key, sample Sample, wrapper string, count int) {
	k.include(sample.Time)
	g := k.tallies[sideOf(k.census.Window, sample.Time)].groupFor(key, count)
	if g == nil {
		return
	}
	s := g.nextSample()
	*s = sample
	g.Count += count
	if g.First == nil {
		g.First, g.Wrapper, g.Files = s, wrapper, []string{s.File}
	}
	if !s.Time.IsZero() && s.Time.Before(g.First.Time) {
		g.First = s
	}
	if key.channel == incidentChannel {
		g.IncidentFile = s.File
	} else if at := strings.LastIndex(s.Text, "ffdc_"); key.channel == noticeChannel && at >= 0 {
		g.IncidentFile = path.Join(path.Dir(s.File), "ffdc", strings.TrimRight(strings.Fields(s.Text[at:])[0], `."`))
	}
}

// nextSample adds a place to the latest samples. In a flood, that of the oldest is used again.
func (g *Group) nextSample() *Sample {
	var s *Sample
	if len(g.Latest) == g.kept() {
		s = g.Latest[0]
		g.Latest = slices.Delete(g.Latest, 0, 1)
	}
	if s == nil || s == g.First {
		s = &Sample{}
	}
	g.Latest = append(g.Latest, s)
	return s
}

// notableKeys returns the one key under which an entry counts, or none if it is not notable.
func notableKeys(r *entry.Record, m *entry.Message) []Key {
	key := Key{channel: channelOf(r, m), ID: m.ID, Problems: strings.Join(m.Problems, " "), Exception: m.Exception}
	switch {
	case r.IsTrace(): // It shows exceptions that were handled.
		return nil
	case r.IsRequest() && r.File.Kind != logfile.Access:
		return nil
	case key.Problems != "" || key.Exception != "" || msgid.IsEvent(key.ID):
	case m.Level == "E" || m.Level == "F":
		key.Shape = answer.Clip(logtemplate.Shape(m.Text), 200)
	default:
		return nil
	}
	return []Key{key}
}

// matchKeys returns a key for each line of an entry that matches one of the patterns.
func matchKeys(r *entry.Record, m *entry.Message, patterns []*match.Pattern) (keys []Key) {
	firstMatching := func(text string) int {
		return slices.IndexFunc(patterns, func(p *match.Pattern) bool { return p.MatchString(text) })
	}
	text := r.Redacted()
	if r.IsJSON() && firstMatching(text) < 0 {
		text = r.JSONMessage()
	}
	for line := range strings.SplitSeq(text, "\n") {
		if i := firstMatching(line); i >= 0 {
			matched := cmp.Or(patterns[i].Find(line), patterns[i].String())
			keys = append(keys, Key{channel: channelOf(r, m), Shape: strings.Clone(answer.Clip(matched, 200))})
		}
	}
	return keys
}

func channelOf(r *entry.Record, m *entry.Message) channel {
	switch kind := r.File.Kind; {
	case m.ID == incidentNotice && kind != logfile.Console && kind != logfile.Trace:
		return noticeChannel
	case kind == logfile.Trace:
		return traceChannel
	case kind == logfile.Console:
		return consoleChannel
	case kind == logfile.Incident:
		return incidentChannel
	case kind == logfile.Summary:
		return summaryChannel
	case r.IsJSONIncident():
		return jsonIncidentChannel
	}
	return logChannel
}

func (k *sink) Commit(bool) *fetch.Part {
	for side := range k.tallies {
		k.census.tallies[side].absorb(&k.tallies[side])
	}
	k.remember()
	return nil
}
