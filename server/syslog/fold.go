package syslog

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/triage-mcp/triage-mcp/server/logtemplate"
	"github.com/triage-mcp/triage-mcp/server/syslog/block"
)

const (
	sampleSize = 300
	// maxGroups bounds the memory of folding.
	maxGroups = 200_000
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

// folder is the sink of Patterns.
type folder struct {
	comparison
	sources []sourceGroups
	// keys has a buffer for each worker.
	keys          []batchKeys
	size, dropped atomic.Int64
	// merging stops the workers while shapes are merged to make room. Full says that it no longer does.
	merging sync.RWMutex
	full    bool
}

type sourceGroups struct {
	mu    sync.Mutex
	byKey map[string]*group
}

// batchKeys are the keys of some lines, end to end.
type batchKeys struct {
	text   []byte
	starts []int
}

func newFolder(w comparison, sources int) *folder {
	return &folder{comparison: w, sources: make([]sourceGroups, sources), keys: make([]batchKeys, maxWorkers())}
}

func (*folder) skim(*file, *block.Summary, *block.Span, int) bool { return false }

func (f *folder) take(worker int, from *file, lines []line) {
	keys := batchKeys{f.keys[worker].text[:0], append(f.keys[worker].starts[:0], 0)}
	for i := range lines {
		keys.text = logtemplate.AppendShape(append(keys.text, byte(lines[i].Severity)), lines[i].Message)
		keys.starts = append(keys.starts, len(keys.text))
	}
	f.keys[worker] = keys
	f.count(from, lines, keys)
	if f.size.Load() >= maxGroups {
		f.merging.Lock()
		defer f.merging.Unlock()
		if !f.full && f.size.Load() >= maxGroups {
			f.full = len(f.mergeShapes()) > maxGroups*3/4
		}
	}
}

func (f *folder) count(from *file, lines []line, keys batchKeys) {
	f.merging.RLock()
	defer f.merging.RUnlock()
	source := &f.sources[from.source.number]
	source.mu.Lock()
	defer source.mu.Unlock()
	for i := len(lines) - 1; i >= 0; i-- { // Last first, so that samples are seldom replaced.
		key := keys.text[keys.starts[i]:keys.starts[i+1]]
		g := source.byKey[string(key)]
		if g == nil && f.full && f.size.Load() >= maxGroups {
			f.dropped.Add(1)
			continue
		}
		if g == nil {
			g = &group{source: from.source.number, key: string(key), now: sightings{Times: block.Never}, before: sightings{Times: block.Never}}
			f.put(g)
		}
		g.add(from, &lines[i], lines[i].Time >= f.start)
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
func (f *folder) put(g *group) {
	source := &f.sources[g.source]
	if source.byKey == nil {
		source.byKey = map[string]*group{}
	}
	into := source.byKey[g.key]
	if into == nil {
		source.byKey[g.key] = g
		f.size.Add(1)
		return
	}
	into.now.add(g.now)
	into.before.add(g.before)
	if compareEntries(g.sample, into.sample) > 0 {
		into.sample = g.sample
	}
}

func (f *folder) groups() (all []*group) {
	for i := range f.sources {
		all = slices.AppendSeq(all, maps.Values(f.sources[i].byKey))
	}
	return all
}

// mergeShapes joins each source's groups by template, and returns them all.
func (f *folder) mergeShapes() []*group {
	groups := f.groups()
	shapes := make([]string, len(groups))
	for i, g := range groups {
		shapes[i] = g.shape()
	}
	for i, template := range logtemplate.Merge(shapes) {
		if g := groups[i]; template != g.shape() {
			delete(f.sources[g.source].byKey, g.key)
			f.size.Add(-1)
		}
		shapes[i] = template
	}
	for i, g := range groups {
		if shapes[i] != g.shape() {
			g.key = g.key[:1] + shapes[i]
			f.put(g)
		}
	}
	return f.groups()
}
