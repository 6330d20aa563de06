package logs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty"
	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

// lookBack is how much of the logs before a window is read to tell what is new in it.
const lookBack = 16 << 20

// Group is the entries that share a message ID and a root exception, or else a wording.
type Group struct {
	ID, Exception string
	// Problems lists the warning and error IDs in these entries, ID included if it is one.
	Problems []string
	// Count is exact. Copies in console.log, trace.log and the FFDC files are not counted again.
	Count int
	First Entry
	// Latest holds the last few, oldest first: up to 32 for a lifecycle message and 4 otherwise.
	Latest []Entry
	// FFDCFile is the latest incident file of the same exception, if there is one.
	FFDCFile string
}

// Digest is what a server's logs say about a window.
type Digest struct {
	// Groups holds the window's warnings, errors, exceptions and msgid.Events, in the order of their
	// first entries. Entries without a time count as inside the window unless messages.log says otherwise.
	Groups []Group
	// Before holds the same for the logs just before the window. It is a sample, not all of them.
	Before []Group
	// Remains holds the dumps of any age.
	Remains
	answer.Coverage
}

var censusKinds = []kind{messagesFile, consoleFile, traceFile, ffdcFile, summaryFile, applicationFile}

// Notable reads a window's notable entries, and some from before it.
func Notable(ctx context.Context, server *liberty.Server, window timearg.Window) (Digest, error) {
	s, err := visit(ctx, server, true)
	if err != nil {
		return Digest{}, err
	}
	files, _ := s.choose(nil, censusKinds...) // Only a name can be wrong.
	remains := s.readRemains(ctx, timearg.Window{})
	c := &census{window: window}
	c.run(ctx, s, files, lookBack)
	digest := Digest{Remains: remains(), Coverage: answer.Whole()}
	s.report(&digest.Coverage)
	digest.Groups, digest.Before = published(c.distinct(s, &digest.Coverage)), published(withoutCopies(&c.tallies[before], nil))
	return digest, nil
}

func published(groups []*group) []Group {
	all := make([]Group, len(groups))
	for i, g := range groups {
		all[i] = Group{ID: g.id, Exception: g.exception, Problems: strings.Fields(g.problems), Count: g.count, First: g.first.Entry, FFDCFile: g.incidentFile}
		for _, s := range g.latest {
			all[i].Latest = append(all[i].Latest, s.Entry)
		}
	}
	slices.SortStableFunc(all, func(a, b Group) int { return a.First.compare(b.First) })
	return all
}

// run counts the window, and about earlier bytes of the logs before it.
func (c *census) run(ctx context.Context, s *site, files []*File, earlier int64) {
	r := reading{site: s, filter: notableFilter}
	if c.patterns != nil {
		r.filter = filterFor(c.patterns)
	} else if c.withContext {
		r.filter.context = wideContext
	}
	r.open = func(p *part) sink { return &censusSink{census: c, part: p, neighbours: neighbours{window: c.window}} }
	parts := slices.DeleteFunc(s.partsOf(c.worthReading(files, earlier), r.filter.context), c.recall)
	planned := len(parts)
	parts = s.narrow(ctx, parts, c.window)
	c.skippedMessages = c.skippedMessages || len(parts) < planned
	for _, p := range parts {
		p.from = max(0, p.from-earlier/2)
		c.skippedMessages = c.skippedMessages || !p.isWhole() && p.file.kind == messagesFile
	}
	if len(parts) > 0 {
		r.run(ctx, parts)
	}
}

// worthReading leaves out the files from before the window, but for the newest. Those also show
// whether console.log's entries, which have no time, are old.
func (c *census) worthReading(files []*File, earlier int64) (kept []*File) {
	if slices.ContainsFunc(files, func(file *File) bool { return file.kind == consoleFile && !file.isBefore(c.window) }) {
		earlier = max(earlier, smallTotal)
	}
	for _, file := range files {
		cost := min(file.Size, largeFile) + 2*costOfOpening
		isLog := file.kind == messagesFile || file.kind == applicationFile && earlier > smallTotal
		switch {
		case !file.isBefore(c.window):
			kept = append(kept, file)
		case isLog && !file.Unreadable && cost <= earlier && (!file.compressed() || file.Size < smallTotal):
			kept, earlier = append(kept, file), earlier-cost
		case file.kind == messagesFile:
			c.skippedMessages = true
		}
	}
	return kept
}

// identities are what an entry has in common with its copies in other channels.
func (g *group) identities() []string {
	if g.channel == noticeChannel || g.channel == summaryChannel || g.id == incidentNotice {
		return []string{cmp.Or(g.exception, g.id), g.wrapper}
	}
	return []string{cmp.Or(g.id, g.exception, g.problems, g.shape)}
}

// answersTo lists the identities under which a group's copies may come.
func (g *group) answersTo() []string {
	return slices.Compact([]string{g.id, g.exception, g.wrapper, g.problems, g.shape})
}

func sorted(t *tally) []*group {
	return slices.SortedFunc(maps.Values(t.groups), func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.channel, b.channel), cmp.Compare(b.id, a.id), a.first.compare(b.first.Entry), cmp.Compare(a.shape, b.shape))
	})
}

// withoutCopies counts each occurrence once. A channel adds only what it has
// more of than the channels before it, and nothing that isStale rejects.
func withoutCopies(t *tally, isStale func(*group) bool) (kept []*group) {
	originals, incidents := map[string][]*group{}, map[string]string{}
	var unmatched map[*group]int
	var current channel
	var indexed int
	for _, g := range sorted(t) {
		if g.channel != current {
			for _, original := range kept[indexed:] {
				for _, identity := range original.answersTo() {
					originals[identity] = append(originals[identity], original)
				}
			}
			delete(originals, "")
			current, indexed, unmatched = g.channel, len(kept), map[*group]int{}
			for _, original := range kept {
				unmatched[original] = original.count
			}
		}
		for _, identity := range g.identities() {
			for _, original := range originals[identity] {
				copies := min(g.count, unmatched[original])
				if g.count, unmatched[original] = g.count-copies, unmatched[original]-copies; copies > 0 {
					original.addFiles(g.files)
					// Notices and summaries name only the outermost exception, and their original knows the root.
					if g.channel >= noticeChannel && original.exception != "" {
						g.exception = original.exception
					}
					original.incidentFile = cmp.Or(original.incidentFile, g.incidentFile)
				}
			}
		}
		incidents[g.exception] = cmp.Or(incidents[g.exception], g.incidentFile)
		if g.count > 0 && (isStale == nil || !isStale(g)) {
			kept = append(kept, g)
		}
	}
	for _, g := range kept {
		if g.exception != "" {
			g.incidentFile = cmp.Or(g.incidentFile, incidents[g.exception])
		}
	}
	return kept
}

// distinct returns the window's groups, each occurrence counted once.
func (c *census) distinct(s *site, coverage *answer.Coverage) []*group {
	if overflow := c.tallies[inside].overflow; overflow > 0 {
		coverage.Missed("%d entries were not counted, as there are over %d kinds; narrow the window or the patterns.", overflow, mostGroups)
	}
	outside := map[string]bool{}
	for _, side := range [...]int{before, after} {
		for _, g := range c.tallies[side].groups {
			for _, identity := range g.answersTo() {
				outside[identity] = true
			}
		}
	}
	var assumed []string
	groups := withoutCopies(&c.tallies[inside], func(g *group) bool {
		identity := g.identities()[0]
		if g.channel != consoleChannel || !g.last().Time.IsZero() {
			return false
		}
		// Liberty writes each tagged line of console.log to messages.log too, so if the window lacks it, it lies outside.
		if !outside[identity] && c.skippedMessages && g.last().Level != "" && s.messagesAreCurrent() {
			if !msgid.IsEvent(identity) && !slices.Contains(assumed, identity) {
				assumed = append(assumed, identity)
			}
			return true
		}
		return outside[identity]
	})
	if len(assumed) > 0 {
		coverage.Note("console.log, which has no times, has more of %s than messages.log has in the window. They are taken to lie outside it; log_files=[\"console.log\"] counts them.", answer.Some(assumed, 8))
	}
	if c.window != (timearg.Window{}) && slices.ContainsFunc(groups, func(g *group) bool { return g.last().Time.IsZero() && !msgid.IsEvent(g.id) }) {
		coverage.Note("Entries without a time, as in console.log, are counted though they may lie outside the window.")
	}
	return groups
}

// messagesAreCurrent reports whether messages.log was being written when console.log last was. After a failed launch it is not.
func (s *site) messagesAreCurrent() bool {
	newest := func(k kind) (modified time.Time) {
		if i := slices.IndexFunc(s.files, func(file *File) bool { return file.kind == k }); i >= 0 && !s.files[i].Unreadable {
			modified = s.files[i].Modified
		}
		return modified
	}
	return !newest(messagesFile).Add(time.Minute).Before(newest(consoleFile))
}
