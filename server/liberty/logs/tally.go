package logs

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
	"github.com/triage-mcp/triage-mcp/server/liberty/stamp"
	"github.com/triage-mcp/triage-mcp/server/logtemplate"
	"github.com/triage-mcp/triage-mcp/server/match"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

const (
	// mostGroups bounds the distinct kinds of entry that are counted.
	mostGroups = 5000
	// A group keeps this many of its latest entries. Each event concerns another application or port, so they keep more.
	keptProblems, keptEvents = 4, 32

	incidentNotice = "FFDC1015I"
)

// channel is one of the places where Liberty records the same occurrence, the most telling first.
type channel uint8

const (
	logChannel channel = iota
	traceChannel
	consoleChannel
	incidentChannel
	jsonIncidentChannel
	noticeChannel
	summaryChannel
)

// groupKey says which entries are counted together.
type groupKey struct {
	channel channel
	// problems is the entry's warning and error IDs, joined by blanks.
	id, problems, exception string
	// shape tells apart entries that have neither an ID nor an exception, and matches of a caller's pattern.
	shape string
}

// sample is an entry that stands for its group.
type sample struct {
	Entry
	// opening is its first line as written, and causeLine the one that names the root exception.
	opening, causeLine string
	context            *excerpt
	lastLine           int
}

// group is the entries of one key.
type group struct {
	groupKey
	count int
	// wrapper is the outermost exception of one of them, by which FFDC's notices know it.
	wrapper, incidentFile string
	first                 sample
	latest                []sample
	// files names a few of those that it was seen in.
	files []string
}

func (g *group) last() sample { return g.latest[len(g.latest)-1] }

func (g *group) kept() int {
	if msgid.IsEvent(g.id) && g.channel != noticeChannel {
		return keptEvents
	}
	return keptProblems
}

func (g *group) addFiles(files []string) {
	const mostFiles = 5
	for _, file := range files {
		if len(g.files) < mostFiles && !slices.Contains(g.files, file) {
			g.files = append(g.files, file)
		}
	}
}

// absorb adds another group's entries. The other is not changed, since it may be cached.
func (g *group) absorb(other *group) {
	if g.count += other.count; len(g.latest) == 0 || !other.first.Time.IsZero() && (g.first.Time.IsZero() || other.first.compare(g.first.Entry) < 0) {
		g.first = other.first
	}
	if len(g.latest) == 0 || other.last().compare(g.last().Entry) > 0 {
		g.incidentFile = cmp.Or(other.incidentFile, g.incidentFile)
	}
	g.wrapper = cmp.Or(g.wrapper, other.wrapper)
	if len(g.latest) < g.kept() || other.last().compare(g.latest[0].Entry) > 0 {
		g.latest = append(g.latest, other.latest...)
		slices.SortFunc(g.latest, func(a, b sample) int { return a.compare(b.Entry) })
		g.latest = slices.Delete(g.latest, 0, max(0, len(g.latest)-g.kept()))
	}
	g.addFiles(other.files)
}

// tally counts entries by their key.
type tally struct {
	groups map[groupKey]*group
	// overflow counts the entries for whose key there was no room.
	overflow int
}

func (t *tally) groupFor(key groupKey, count int) *group {
	g := t.groups[key]
	if g == nil && len(t.groups) >= mostGroups {
		t.overflow += count
	} else if g == nil {
		if t.groups == nil {
			t.groups = map[groupKey]*group{}
		}
		g = &group{groupKey: key}
		t.groups[key] = g
	}
	return g
}

func (t *tally) absorb(other *tally) {
	t.overflow += other.overflow
	for key, theirs := range other.groups {
		if g := t.groupFor(key, theirs.count); g != nil && key.channel == summaryChannel {
			count := max(g.count, theirs.count) // Each summary repeats the rows of the one before.
			g.absorb(theirs)
			g.count = count
		} else if g != nil {
			g.absorb(theirs)
		}
	}
}

// Entries are tallied by where they lie relative to the window.
const (
	before = iota
	inside
	after
	sides
)

func sideOf(window timearg.Window, at time.Time) int {
	switch {
	case at.IsZero() || window.Contains(at):
		return inside
	case at.Before(window.From):
		return before
	}
	return after
}

// census counts a server's notable entries or, if it has patterns, their matches.
type census struct {
	window      timearg.Window
	patterns    []*match.Pattern
	withContext bool
	tallies     [sides]tally
	// skippedMessages says that some of messages.log lay outside the window and was not read.
	skippedMessages bool
}

// isPlain reports whether a file's tally depends on nothing but the file.
func (c *census) isPlain() bool { return c.patterns == nil && !c.withContext }

// censusSink counts one part.
type censusSink struct {
	census *census
	part   *part
	neighbours
	tallies [sides]tally
	// earliest and latest span the timed entries that were counted.
	earliest, latest time.Time
	hasUntimed       bool
}

func (k *censusSink) take(r *record) verdict {
	if r.headless && r.isFirstOfRange {
		return more
	}
	if r.part.file.kind == summaryFile && k.census.patterns == nil {
		k.takeSummaryRow(r)
		return more
	}
	m := r.interpret()
	keys := k.keysOf(r, &m)
	if len(keys) == 0 {
		k.pass(r)
		return more
	}
	if r.part.context != everyLine && (r.headless || r.unfinished && r.part.context != leanContext) {
		return widen
	}
	opening, _, _ := strings.Cut(r.redacted(), "\n")
	s := sample{Entry: m.Entry, opening: strings.Clone(answer.Clip(opening, shownLine)), causeLine: strings.Clone(answer.Clip(m.causeLine, shownLine)), lastLine: r.lastLine}
	if k.census.withContext {
		lines, _ := linesOf(nil, r, k.census.patterns)
		lines[0].hit = lines[0].hit || k.census.patterns == nil
		s.context = k.excerpt(r, abridge(lines, sampleContext))
	}
	for _, key := range keys {
		if k.census.patterns != nil {
			s.causeLine = lineWith(r.redacted(), key.shape)
		}
		k.count(key, s, &m, 1)
	}
	return more
}

func lineWith(text, part string) string {
	at := max(0, strings.Index(text, part))
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:at], '\n')+1:], "\n")
	return strings.Clone(answer.Clip(line, shownLine))
}

func (k *censusSink) count(key groupKey, s sample, m *message, count int) {
	if s.Time.IsZero() {
		k.hasUntimed = true
	} else {
		if k.earliest.IsZero() || s.Time.Before(k.earliest) {
			k.earliest = s.Time
		}
		if s.Time.After(k.latest) {
			k.latest = s.Time
		}
	}
	g := k.tallies[sideOf(k.census.window, s.Time)].groupFor(key, count)
	if g == nil {
		return
	}
	if g.count += count; len(g.latest) == 0 {
		g.first, g.wrapper, g.files = s, m.wrapper, []string{s.File}
	} else if len(g.latest) == g.kept() {
		g.latest = slices.Delete(g.latest, 0, 1)
	}
	if g.latest = append(g.latest, s); !s.Time.IsZero() && s.Time.Before(g.first.Time) {
		g.first = s
	}
	if key.channel == incidentChannel {
		g.incidentFile = s.File
	} else if at := strings.LastIndex(m.Text, "ffdc_"); at >= 0 && key.channel == noticeChannel {
		g.incidentFile = path.Join(path.Dir(s.File), "ffdc", strings.TrimRight(strings.Fields(m.Text[at:])[0], `."`))
	}
}

// keysOf returns the keys under which an entry counts: none unless it is notable, and several only for patterns.
func (k *censusSink) keysOf(r *record, m *message) (keys []groupKey) {
	key := groupKey{channel: channelOf(r, m)}
	if k.census.patterns != nil {
		text := r.redacted()
		if r.json != nil && matchEnd(k.census.patterns, text) < 0 {
			text = r.part.secrets.Text(r.json.message)
		}
		for line := range strings.SplitSeq(text, "\n") {
			if i := slices.IndexFunc(k.census.patterns, func(p *match.Pattern) bool { return p.MatchString(line) }); i >= 0 {
				key.shape = strings.Clone(answer.Clip(cmp.Or(k.census.patterns[i].Find(line), k.census.patterns[i].String()), 200))
				keys = append(keys, key)
			}
		}
		return keys
	}
	key.id, key.problems, key.exception = m.ID, strings.Join(m.problems, " "), m.Exception
	switch {
	case strings.IndexByte("123<>D", r.level) >= 0: // Trace shows exceptions that were handled.
		return nil
	case r.isRequest() && r.part.file.kind != accessFile:
		return nil
	case key.problems != "" || key.exception != "" || msgid.IsEvent(key.id):
	case r.level == 'E' || r.level == 'F':
		key.shape = answer.Clip(logtemplate.Shape(m.Text), 200)
	default:
		return nil
	}
	return []groupKey{key}
}

func channelOf(r *record, m *message) channel {
	switch kind := r.part.file.kind; {
	case m.ID == incidentNotice && kind != consoleFile && kind != traceFile:
		return noticeChannel
	case kind == traceFile:
		return traceChannel
	case kind == consoleFile:
		return consoleChannel
	case kind == ffdcFile:
		return incidentChannel
	case kind == summaryFile:
		return summaryChannel
	case r.json != nil && bytes.Contains(r.text, []byte(`"liberty_ffdc"`)):
		return jsonIncidentChannel
	}
	return logChannel
}

// takeSummaryRow reads "index count first last exception source probe". A repeated incident
// gets no file of its own, so only this table has its count.
func (k *censusSink) takeSummaryRow(r *record) {
	text := r.redacted()
	fields := strings.Fields(strings.Replace(text, "*", " ", 1))
	exception := msgid.Exception(text)
	if len(fields) < 5 || exception == "" {
		return
	}
	count, err := strconv.Atoi(fields[1])
	if err != nil || count <= 0 {
		return
	}
	var stamps []stamp.Stamp
	for at := 1; at < len(text) && len(stamps) < 2; at++ {
		if text[at-1] != ' ' || text[at] == ' ' {
			continue
		}
		if s, ok := stamp.At(bytesOf(text), at); ok {
			stamps, at = append(stamps, s), s.End
		}
	}
	if len(stamps) < 2 {
		return
	}
	row := strings.Join(fields, " ")
	m := message{Entry: Entry{Time: r.clock.Time(stamps[1]), File: r.part.file.Path, Line: r.line, Exception: strings.Clone(exception), Text: row}}
	first := r.clock.Time(stamps[0])
	key := groupKey{channel: summaryChannel, exception: m.Exception, shape: first.String() + text[stamps[1].End:]}
	// Of a row that the window cuts through, only one occurrence is known to be on each side.
	s := sample{Entry: m.Entry, opening: row}
	if count > 1 {
		s.Time = first
		k.count(key, s, &m, 1)
		count--
	}
	if sideOf(k.census.window, first) != sideOf(k.census.window, m.Time) {
		count = 1
	}
	s.Time = m.Time
	k.count(key, s, &m, count)
}

func (k *censusSink) commit(whole bool) *part {
	for side := range k.tallies {
		k.census.tallies[side].absorb(&k.tallies[side])
	}
	if whole && k.part.isWhole() && !k.part.hasCutLine && k.census.isPlain() {
		remember(k)
	}
	return nil
}
