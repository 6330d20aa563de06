package syslog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/triage-mcp/triage-mcp/server/logtemplate"
	"github.com/triage-mcp/triage-mcp/server/syslog/block"
)

const (
	sampleSize = 300
	// maxGroups bounds the memory of folding, over all workers.
	maxGroups = 100_000
)

// group is the lines of one source and severity that have one shape.
type group struct {
	source int
	// key is the severity, as a byte, and then the shape.
	key         string
	now, before sightings
	// sample is the last line.
	sample Entry
}

type sightings struct {
	block.Times
	count int
}

func (s *sightings) add(other sightings) { s.Times, s.count = s.With(other.Times), s.count+other.count }

func (g *group) shape() string { return g.key[1:] }

func (g *group) seen() sightings {
	if g.now.count > 0 {
		return g.now
	}
	return g.before
}

// table is one worker's groups.
type table struct {
	// bySource keeps each source's groups apart, by severity and shape, so that the few
	// that a file's lines belong to stay in the processor's cache.
	bySource []map[string]*group
	size     int
	key      []byte
	// full says that merging shapes no longer makes room. Dropped counts the lines lost to that.
	full    bool
	dropped int
}

// folder is the sink of Patterns.
type folder struct {
	comparison
	tables []*table
}

func newFolder(w comparison, sources int) *folder {
	f := &folder{comparison: w}
	for range maxWorkers() {
		f.tables = append(f.tables, &table{bySource: make([]map[string]*group, sources)})
	}
	return f
}

func (*folder) skim(*file, *block.Summary, *block.Span, int) bool { return false }

func (f *folder) take(worker int, from *file, lines []line) {
	t, most := f.tables[worker], maxGroups/len(f.tables)
	for i := len(lines) - 1; i >= 0; i-- { // Last first, so that samples are seldom replaced.
		l := &lines[i]
		t.key = logtemplate.AppendShape(append(t.key[:0], byte(l.Severity)), l.Message)
		g := t.bySource[from.source.number][string(t.key)]
		if g == nil && t.size >= most {
			t.dropped++
			continue
		}
		if g == nil {
			g = &group{source: from.source.number, key: string(t.key), now: sightings{Times: block.Never}, before: sightings{Times: block.Never}}
			t.put(g)
		}
		g.add(from, l, l.Time >= f.start)
		if t.size >= most && !t.full {
			t.mergeShapes(t.groups())
			t.full = t.size > most*3/4
		}
	}
}

func (g *group) add(from *file, l *line, inWindow bool) {
	last := max(g.now.Last, g.before.Last)
	if l.Time > last || l.Time == last && cmp.Or(from.rank-g.sample.rank, cmp.Compare(l.offset, g.sample.offset)) > 0 {
		g.sample = newEntry(from, l, nil, sampleSize)
	}
	if one := (sightings{block.Times{First: l.Time, Last: l.Time}, 1}); inWindow {
		g.now.add(one)
	} else {
		g.before.add(one)
	}
}

// put adds a group, or its counts to the one that has its key.
func (t *table) put(g *group) {
	if t.bySource[g.source] == nil {
		t.bySource[g.source] = map[string]*group{}
	}
	into := t.bySource[g.source][g.key]
	if into == nil {
		t.bySource[g.source][g.key] = g
		t.size++
		return
	}
	into.now.add(g.now)
	into.before.add(g.before)
	if compareEntries(g.sample, into.sample) > 0 {
		into.sample = g.sample
	}
}

func (t *table) groups() (all []*group) {
	for _, groups := range t.bySource {
		all = slices.AppendSeq(all, maps.Values(groups))
	}
	return all
}

// mergeShapes replaces the table's groups with these, joined by template.
func (t *table) mergeShapes(groups []*group) {
	shapes := make([]string, len(groups))
	for i, g := range groups {
		shapes[i] = g.shape()
	}
	clear(t.bySource)
	t.size = 0
	for i, template := range logtemplate.Merge(shapes) {
		if g := groups[i]; template != g.shape() {
			g.key = g.key[:1] + template
		}
		t.put(groups[i])
	}
}

// groups returns every worker's groups, joined by template.
func (f *folder) groups() (all []*group, dropped int) {
	for _, t := range f.tables {
		all, dropped = append(all, t.groups()...), dropped+t.dropped
	}
	f.tables[0].mergeShapes(all)
	return f.tables[0].groups(), dropped
}
