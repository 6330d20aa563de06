package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty"
	"github.com/triage-mcp/triage-mcp/server/match"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

const (
	mostTerms   = 50
	mostResults = 200
	// abridgedEntry is about the size of each result when they do not all fit whole.
	abridgedEntry = 1500
	// mostTies bounds how far a cursor can go among entries of one time.
	mostTies = 2000
	// hugeFile is the size from which a file's end is tried first, since it may fill the answer.
	hugeFile = 48 << 20
	// waveFiles and waveBytes bound the newest files that are tried first, for the same reason.
	waveFiles, waveBytes = 48, 7 << 20
)

// SearchQuery asks for the entries that hold any of some terms, in any case.
type SearchQuery struct {
	Terms  []string
	Window timearg.Window
	// Files, unless empty, names the files to read.
	Files  []string
	Cursor string
}

// SearchResult is the answer of analyze_logs.
type SearchResult struct {
	Origin
	Search []string `json:"search"`
	// Results come newest first.
	Results []Block `json:"results"`
	// Total counts the matching entries in what was read, from the cursor on.
	Total        int       `json:"total"`
	SkippedFiles []Skipped `json:"skipped_files"`
	answer.Coverage
}

// Block is one entry, as numbered lines.
type Block struct {
	File string `json:"file,omitempty"`
	// Timestamp is null for an entry that has none.
	Timestamp *time.Time `json:"timestamp"`
	FromByte  int64      `json:"from_byte,omitempty"`
	Lines     []string   `json:"lines"`
}

func optional(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	return &at
}

// position is a search's cursor: it goes on with the entries not after Before, less the first Skip.
type position struct {
	Before int64  `json:"b"`
	Skip   uint16 `json:"s"`
}

// Search finds whole entries, newest first.
func Search(ctx context.Context, server *liberty.Server, query SearchQuery) (SearchResult, error) {
	patterns, err := literalPatterns(query.Terms)
	if err != nil {
		return SearchResult{}, err
	}
	from, err := answer.ParseCursor[position](query.Cursor)
	if err != nil || from.Skip > mostTies {
		return SearchResult{}, answer.ErrBadCursor
	}
	s, err := visit(ctx, server, false)
	if err != nil {
		return SearchResult{}, err
	}
	files, err := s.choose(query.Files, messagesFile, consoleFile, traceFile, accessFile, ffdcFile, summaryFile, applicationFile)
	if err != nil {
		return SearchResult{}, err
	}
	found := &search{patterns: patterns, window: query.Window, before: from.Before, skip: int(from.Skip), most: mostResults}
	found.run(ctx, s, files)
	result := SearchResult{Origin: s.origin(), Results: []Block{}, Total: max(0, found.total-int(from.Skip)), Coverage: answer.Whole()}
	for _, term := range query.Terms {
		// Not by the learnt secrets: a term that came back masked would confirm a guess.
		result.Search = append(result.Search, answer.Quote(term, 100))
	}
	result.SkippedFiles = s.report(&result.Coverage)
	if len(query.Files) == 0 {
		s.noteDumps(&result.Coverage, query.Window)
	}
	result.fill(found, int(from.Skip))
	return result, nil
}

// noteDumps names the dumps in text form, which a search leaves out unless it is told otherwise.
func (s *site) noteDumps(coverage *answer.Coverage, window timearg.Window) {
	var names []string
	for _, file := range s.files {
		if file.kind == dumpFile && !file.isBefore(window) {
			names = append(names, answer.Quote(path.Base(file.Path), 80))
		}
	}
	if names != nil {
		coverage.Note("Dumps and GC logs are searched only if log_files names them: %s.", answer.Some(names, 3))
	}
}

func literalPatterns(terms []string) (patterns []*match.Pattern, err error) {
	if len(terms) == 0 || len(terms) > mostTerms {
		return nil, fmt.Errorf("search needs 1 to %d terms; read_log shows a log without searching", mostTerms)
	}
	for _, term := range terms {
		if strings.TrimSpace(term) == "" || strings.ContainsAny(term, "\n\r\x00") {
			return nil, errors.New("each search term must be some text on one line")
		}
		pattern, err := match.Compile("a search term", regexp.QuoteMeta(term))
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// fill adds as many hits as fit: whole if all do, and otherwise all but the first abridged.
func (result *SearchResult) fill(found *search, skip int) {
	hits := found.hits[min(skip, len(found.hits)):]
	var abridged, relative, untimed bool
	for _, each := range []int{keptExcerpt, abridgedEntry} {
		result.Results, abridged = result.Results[:0], false
		room := budget - answer.Size(result)
		for i, h := range hits[:min(len(hits), mostResults)] {
			block, cut := h.block(each)
			if i == 0 {
				block, cut = h.block(keptExcerpt)
			}
			if answer.Size(block) > budget/2 { // Escapes can make a text six times as long.
				block, cut = h.bare(), true
			}
			block.File = result.name(block.File)
			if room -= answer.Size(block) + 1; room < 0 {
				break
			}
			result.Results, abridged = append(result.Results, block), abridged || cut
			relative, untimed = relative || block.FromByte > 0, untimed || block.Timestamp == nil
		}
		if len(result.Results) == len(hits) {
			break
		}
	}
	if abridged {
		result.Cut("Long entries are abridged; read_log with start_line gives the lines left out.")
	}
	if relative {
		noteRelativeLines(&result.Coverage)
	}
	if untimed && found.window != (timearg.Window{}) {
		result.Note("Entries with a null timestamp have no time of their own, and may lie outside the window.")
	}
	if found.stoppedEarly {
		result.Missed("older entries were not searched, since newer ones fill the answer; total is a lower bound.")
	}
	shown := skip + len(result.Results)
	if shown >= len(found.hits) && !found.isFull || len(result.Results) == 0 {
		return
	}
	next := position{Before: found.hits[shown-1].order}
	for i := shown - 1; i >= 0 && found.hits[i].order == next.Before; i-- {
		next.Skip++
	}
	if next.Skip > mostTies {
		result.Cut("More entries match, with no time to page by; use a narrower search, or read_log.")
		return
	}
	result.Cut("The newest %d matching entries are shown; pass next_cursor for older ones, or narrow the search.", len(result.Results))
	result.NextCursor = answer.Cursor(next)
}

// hit is a matching entry.
type hit struct {
	Entry
	*excerpt
	lastLine int
	// order is its time in nanoseconds, or its file's if that is earlier or it has none.
	order int64
}

func (h *hit) block(room int) (Block, bool) {
	lines, abridged := h.render(room, h.lastLine)
	return Block{File: h.File, Timestamp: optional(h.Time), FromByte: h.FromByte, Lines: lines}, abridged
}

func (h *hit) bare() Block {
	block, _ := h.block(0)
	for i, text := range block.Lines {
		block.Lines[i] = answer.Clip(text, 200)
	}
	return block
}

// search collects the newest entries that match. Without patterns, all do.
type search struct {
	patterns []*match.Pattern
	window   timearg.Window
	// before, unless 0, is the latest order to keep.
	before int64
	// skip hits were on earlier pages, and most fit on this one.
	skip, most int

	hits         []*hit
	isFull       bool
	total        int
	stoppedEarly bool
}

// lateStamp is how far a stamp may lie after its file's modification time.
const lateStamp = 2 * time.Second

func (f *search) run(ctx context.Context, s *site, files []*File) {
	window := f.window
	if before := time.Unix(0, f.before); f.before != 0 && (window.To.IsZero() || before.Before(window.To)) {
		window.To = before
	}
	r := reading{site: s, filter: filterFor(f.patterns), needless: f.needless}
	r.open = func(p *part) sink { return &searchSink{search: f, part: p, neighbours: neighbours{window: f.window}} }
	parts := s.partsIn(ctx, files, window, r.filter.context)
	for _, p := range parts {
		if p.size() > hugeFile && !p.file.compressed() {
			p.floor, p.from = p.from, (p.from+p.size()-largeFile)/block*block
			p.isTrial = true
		}
	}
	newest := firstWave(parts)
	r.run(ctx, parts[:newest])
	older := slices.DeleteFunc(parts[newest:], func(p *part) bool { return f.needless(p.file) })
	r.run(ctx, older)
	f.stoppedEarly = f.stoppedEarly || r.stoppedEarly || newest+len(older) < len(parts)
}

// firstWave returns how many of the newest parts to read before the others. Among many files, a
// common term fills the answer from the first few, and to stop the rest would cost their shells.
func firstWave(parts []*part) int {
	var total int64
	count := 0
	for _, p := range parts {
		if total += p.size() + costOfOpening; total <= waveBytes && count < waveFiles {
			count++
		}
	}
	if total < 8*waveBytes || count < 4 {
		return len(parts)
	}
	return count
}

func (f *search) needless(file *File) bool {
	return f.isFull && file.Modified.Add(lateStamp).UnixNano() < f.hits[len(f.hits)-1].order
}

// newest keeps the hits that a page can show and one more, and reports whether there is one more.
func (f *search) newest(hits []*hit) (kept []*hit, isFull bool) {
	slices.SortFunc(hits, func(a, b *hit) int {
		return cmp.Or(cmp.Compare(b.order, a.order), cmp.Compare(b.File, a.File), cmp.Compare(b.Line, a.Line))
	})
	room := budget
	for i := f.skip; i < len(hits); i++ {
		if i == f.skip+f.most || room < 0 {
			clear(hits[i+1:])
			return hits[:i+1], true
		}
		if e := hits[i].excerpt; e != nil {
			room -= sizeOf(e.before) + min(sizeOf(e.own), abridgedEntry) + sizeOf(e.after)
		}
	}
	return hits, false
}

// searchSink searches one part.
type searchSink struct {
	search *search
	part   *part
	neighbours
	hits    []*hit
	total   int
	scratch []line
}

func (k *searchSink) take(r *record) verdict {
	f := k.search
	order := r.part.file.Modified.Add(lateStamp).UnixNano()
	if !r.time.IsZero() {
		order = min(order, r.time.UnixNano())
	}
	// A range starts in the middle of an entry that lies before what is asked for.
	if !k.isInside(r) || r.headless && r.isFirstOfRange || f.patterns == nil && (r.time.IsZero() || r.isRequest()) {
		return more
	}
	var hits int
	if k.scratch, hits = linesOf(k.scratch[:0], r, f.patterns); hits == 0 && f.patterns != nil {
		k.pass(r)
		return more
	}
	if (r.headless || r.unfinished) && r.part.context != everyLine {
		return widen
	}
	if f.before != 0 && order > f.before {
		r.shown, k.waiting = true, nil
		return more
	}
	h := &hit{Entry: Entry{Time: r.time, File: r.part.file.Path, Line: r.line, FromByte: r.part.origin()}, lastLine: r.lastLine, order: order}
	if f.patterns == nil {
		h.Entry = r.interpret().Entry
	} else {
		h.excerpt = k.excerpt(r, k.scratch)
	}
	if k.hits, k.total = append(k.hits, h), k.total+1; len(k.hits) > 2*(f.skip+f.most) {
		k.hits, _ = f.newest(k.hits)
	}
	return more
}

func (k *searchSink) commit(whole bool) *part {
	f, p := k.search, k.part
	if _, fills := f.newest(slices.Clone(k.hits)); p.isTrial && whole && !fills {
		next := *p
		next.from, next.isTrial = p.floor, false
		if from := (p.from - 15*p.size()) / block * block; k.total > 0 && from > p.floor+hugeFile {
			next.from, next.isTrial = from, true
		}
		return &next
	}
	f.stoppedEarly = f.stoppedEarly || p.isTrial
	if f.total += k.total; k.total > 0 {
		f.hits, f.isFull = f.newest(append(f.hits, k.hits...))
	}
	return nil
}

// Timeline is every entry of a window.
type Timeline struct {
	// Entries come oldest first. If there are more than the limit, they are the latest.
	Entries []Entry
	answer.Coverage
}

// Entries returns the timed entries of the server's and the applications' logs in a short window.
func Entries(ctx context.Context, server *liberty.Server, window timearg.Window, limit int) (Timeline, error) {
	s, err := visit(ctx, server, false)
	if err != nil {
		return Timeline{}, err
	}
	files, _ := s.choose(nil, messagesFile, applicationFile, ffdcFile) // Only a name can be wrong.
	found := &search{window: window, most: limit}
	found.run(ctx, s, files)
	result := Timeline{Coverage: answer.Whole()}
	s.report(&result.Coverage)
	if len(found.hits) > limit {
		result.Cut("%s has more than %d log entries in the window, and only the latest are given; narrow the window.", s.Name, limit)
	}
	for _, h := range slices.Backward(found.hits[:min(limit, len(found.hits))]) {
		result.Entries = append(result.Entries, h.Entry)
	}
	return result, nil
}
