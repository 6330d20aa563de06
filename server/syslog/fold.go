package syslog

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/triage-mcp/triage-mcp/server/logtemplate"
	"github.com/triage-mcp/triage-mcp/server/syslog/block"
	"github.com/triage-mcp/triage-mcp/server/syslog/logline"
)

const (
	sampleSize = 300
	// maxGroups bounds the memory of folding, over all workers.
	maxGroups = 100_000
)

// group is the lines of one source and severity that have one shape.
type group struct {
	source      int
	severity    logline.Severity
	shape       string
	now, before sightings
	// sample is the last line.
	sample Entry
}

type sightings struct {
	block.Times
	count int
}

func (s *sightings) add(other sightings) { s.Times, s.count = s.With(other.Times), s.count+other.count }

func (g *group) seen() sightings {
	if g.now.count > 0 {
		return g.now
	}
	return g.before
}

func appendGroupKey(key []byte, source int, severity logline.Severity) []byte {
	return append(binary.LittleEndian.AppendUint32(key, uint32(source)), byte(severity))
}

// table is one worker's groups.
type table struct {
	groups map[string]*group
	key    []byte
	// full says that merging shapes no longer makes room. Dropped counts the lines lost to that.
	full    bool
	dropped int
}

// folder is the sink of Patterns.
type folder struct {
	comparison
	tables []*table
}

func newFolder(w comparison) *folder {
	f := &folder{comparison: w}
	for range maxWorkers() {
		f.tables = append(f.tables, &table{groups: map[string]*group{}})
	}
	return f
}

func (*folder) skim(*file, *block.Summary, *block.Span, int) bool { return false }

func (f *folder) take(worker int, from *file, lines []line) {
	t, most := f.tables[worker], maxGroups/len(f.tables)
	for i := len(lines) - 1; i >= 0; i-- { // Last first, so that samples are seldom replaced.
		l := &lines[i]
		prefix := appendGroupKey(t.key[:0], from.source.number, l.Severity)
		t.key = logtemplate.AppendShape(prefix, l.Message)
		g := t.groups[string(t.key)]
		if g == nil {
			if len(t.groups) >= most {
				t.dropped++
				continue
			}
			key := string(t.key)
			g = &group{source: from.source.number, severity: l.Severity, shape: key[len(prefix):], now: sightings{Times: block.Never}, before: sightings{Times: block.Never}}
			t.groups[key] = g
		}
		if last := max(g.now.Last, g.before.Last); l.Time > last || l.Time == last && compareEntries(Entry{Time: g.sample.Time, rank: from.rank, offset: l.offset}, g.sample) > 0 {
			g.sample = newEntry(from, l, nil, sampleSize)
		}
		if one := (sightings{block.Times{First: l.Time, Last: l.Time}, 1}); l.Time >= f.start {
			g.now.add(one)
		} else {
			g.before.add(one)
		}
		if len(t.groups) >= most && !t.full {
			t.groups = mergeGroups(slices.Collect(maps.Values(t.groups)))
			t.full = len(t.groups) > most*3/4
		}
	}
}

// groups returns every worker's groups, joined by template.
func (f *folder) groups() (all []*group, dropped int) {
	for _, t := range f.tables {
		all, dropped = slices.AppendSeq(all, maps.Values(t.groups)), dropped+t.dropped
	}
	return slices.Collect(maps.Values(mergeGroups(all))), dropped
}

func mergeGroups(groups []*group) map[string]*group {
	shapes := make([]string, len(groups))
	for i, g := range groups {
		shapes[i] = g.shape
	}
	merged := map[string]*group{}
	for i, template := range logtemplate.Merge(shapes) {
		g := groups[i]
		key := string(appendGroupKey(nil, g.source, g.severity)) + template
		into := merged[key]
		if into == nil {
			g.shape, merged[key] = template, g
			continue
		}
		into.now.add(g.now)
		into.before.add(g.before)
		if compareEntries(g.sample, into.sample) > 0 {
			into.sample = g.sample
		}
	}
	return merged
}
