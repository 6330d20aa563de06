package syslog

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/syslog/block"
	"github.com/triage-mcp/triage-mcp/server/syslog/logline"
	"github.com/triage-mcp/triage-mcp/server/syslog/tree"
)

const (
	// blocksPerTask lets the workers share one large plain file.
	blocksPerTask = 32
	// summariseFor is how long a query makes summaries as it reads. Otherwise steady
	// queries, which hold the background back, would keep the cache cold.
	summariseFor = 3 * time.Second
	// textsPerScan is how many blocks of compressed files one scan may add to the cache.
	textsPerScan = 48
	// comparedPerScan is how much of the files that have grown a query compares with their
	// summaries in full. The background, which may compare more, catches up on the rest.
	comparedPerScan, comparedPerWarming = 32 << 20, 1 << 30
)

// line is a line that matched.
type line struct {
	logline.Record
	offset int64
	// redacted says that Message needs no more redaction.
	redacted bool
}

// A sink receives what a scan finds. Several workers call it at once.
type sink interface {
	// skim is offered a span in which every line of an accepted severity matches. It
	// returns true if it has taken what it needs from the counts.
	skim(f *file, summary *block.Summary, span *block.Span, matches int) bool
	// take is given matches in file order. They are valid only during the call.
	take(worker int, f *file, lines []line)
}

// scan is one pass over some files.
type scan struct {
	*scope
	criteria
	sink sink
	// needsText asks for every message redacted. Otherwise that is left to the sink.
	needsText bool
	// enough, if set, is asked between the blocks of a plain file, which go last to first.
	enough     func(*file) bool
	background bool
	workers    int

	summariseUntil time.Time
	textsKept      atomic.Int32
	compared       atomic.Int64
}

// reading is the state of one file in one scan.
type reading struct {
	*file
	origin logline.Origin
	// recent says that the file was written in or after the window. What cannot be
	// dated in an older one is taken to be outside it.
	recent bool
	// history, if set, is to learn the range of the file's times.
	history *history

	prepare sync.Once
	index   *block.Index
	// fresh is index.Blocks with this scan's summaries added.
	fresh     []*block.Summary
	tasksLeft atomic.Int32
	changed   atomic.Bool

	mu sync.Mutex
	findings
}

// findings are what the answer must say about a file.
type findings struct {
	err              error
	damaged, clipped bool
	unfinished       bool
	times            block.Times
	// unparsed counts the lines without a stamp: with a pattern, those that match it.
	unparsed     int
	sample       string
	sampleOffset int64
}

// task is some blocks of a plain file, or all of a compressed one.
type task struct {
	*reading
	first, end int
}

func (s *scan) run(ctx context.Context, files []file) {
	// The first query of a process may be its only one.
	if s.cache().finished.Load() > 0 {
		s.summariseUntil = time.Now().Add(summariseFor)
	}
	readings, tasks := s.plan(files)
	var next atomic.Int64
	var workers sync.WaitGroup
	for number := range min(cmp.Or(s.workers, maxWorkers()), len(tasks)) {
		workers.Go(func() {
			w := newWorker(s, number)
			defer w.release()
			for i := next.Add(1) - 1; i < int64(len(tasks)); i = next.Add(1) - 1 {
				w.do(ctx, tasks[i])
			}
		})
	}
	workers.Wait()
	for _, root := range s.roots {
		root.history().save()
	}
	s.report(readings)
}

// maxWorkers is bounded because each has buffers, and a sink may keep a table for each.
var maxWorkers = sync.OnceValue(func() int { return min(runtime.GOMAXPROCS(0), 16) })

func (s *scope) cache() *Cache { return s.roots[0].cache }

func (f *file) key() block.Key { return block.Key{Root: f.source.root.id, Path: f.Path} }

// plan puts the newest files first, so that a deadline costs the oldest. Every file
// is looked at whatever its date, since a sender's clock may say anything.
func (s *scan) plan(files []file) (readings []*reading, tasks []task) {
	for i := range files {
		f := &files[i]
		index, recent := s.cache().blocks.Index(f.key()), f.Modified >= s.times.First && !s.background
		if index != nil && (index.Version != f.Version || s.background && index.Sampled && !index.IsOutline()) {
			index = nil
		}
		if f.Size == 0 || index != nil && index.Whole && index.Damage == nil && !index.Overlaps(s.times) && (!recent || !index.Unparsed && !index.Clipped) {
			continue
		}
		r := &reading{file: f, recent: recent, index: index}
		if !recent && !s.background && s.enough == nil {
			r.history, r.times = f.source.root.history(), block.Never
		}
		if r.history == nil || !r.history.rulesOut(f.File, s.times) {
			r.origin, readings = f.Origin(f.source.root.zone), append(readings, r)
		}
	}
	slices.SortFunc(readings, func(a, b *reading) int { return cmp.Or(cmp.Compare(b.Modified, a.Modified), b.rank-a.rank) })
	for _, r := range readings {
		end := block.Count(r.Size)
		for ; end > blocksPerTask && s.enough == nil; end -= blocksPerTask {
			tasks = append(tasks, task{r, end - blocksPerTask, end})
			r.tasksLeft.Add(1)
		}
		tasks = append(tasks, task{r, 0, end})
		r.tasksLeft.Add(1)
	}
	return readings, tasks
}

func (s *scan) summarises() bool { return s.background || time.Now().Before(s.summariseUntil) }

// mayCompare takes the size of a file from what the scan may compare in full, if that much is left.
func (s *scan) mayCompare(size int64) bool {
	most := int64(comparedPerScan)
	if s.background {
		most = comparedPerWarming
	}
	return size <= most && s.compared.Add(size) <= most
}

func (r *reading) note(change func(*findings)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.findings)
}

// report turns what went wrong into notices.
func (s *scan) report(readings []*reading) {
	var unfinished, withUnparsed []string
	var unparsed int
	var sample string
	for _, r := range readings {
		name := qualified(r.source.rootName, r.Path)
		switch {
		case errors.Is(r.err, tree.ErrChanged):
			s.rotated = true
			s.Missed("%s was rotated while being read; ask again.", name)
		case r.err != nil && !r.recent:
			s.Note("%s could not be read in full, but was last written before the window: %s.", name, tree.Explain(r.err))
		case r.damaged:
			s.Missed("%s is damaged (%v); only its lines before the damage were searched.", name, r.err)
		case r.err != nil:
			s.Missed("%s could not be read: %s.", name, tree.Explain(r.err))
		}
		if r.unfinished {
			unfinished = append(unfinished, name)
		}
		if r.clipped && r.recent {
			s.Missed("%s has a line that was not searched whole: it has more than %d MiB, or is in pieces that lie far apart.", name, block.MaxLine>>20)
		}
		if r.unparsed > 0 {
			unparsed, sample, withUnparsed = unparsed+r.unparsed, cmp.Or(sample, r.sample), append(withUnparsed, name)
		}
	}
	if unfinished != nil {
		s.Missed("time ran out with %d of the oldest files not fully read (%s). Ask again, which is faster, or name fewer sources.", len(unfinished), answer.Some(unfinished, 3))
	}
	switch {
	case unparsed > 0 && s.pattern != nil:
		s.Missed("%d unparsed lines match but have no time that can be read, so they are not shown; they are in %s. One is: %s", unparsed, answer.Some(withUnparsed, 3), sample)
	case unparsed > 0:
		s.Note("%d unparsed lines, with no time that can be read, were left out; they are in %s. A search by pattern covers them.", unparsed, answer.Some(withUnparsed, 3))
	}
}
