package census

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/logfile"
	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

// identities are what an entry has in common with its copies in other channels.
func (g *Group) identities() []string {
	if g.channel == noticeChannel || g.channel == summaryChannel || g.ID == incidentNotice {
		return []string{cmp.Or(g.Exception, g.ID), g.Wrapper}
	}
	return []string{cmp.Or(g.ID, g.Exception, g.Problems, g.Shape)}
}

// answersTo lists the identities under which a group's copies may come.
func (g *Group) answersTo() []string {
	return slices.Compact([]string{g.ID, g.Exception, g.Wrapper, g.Problems, g.Shape})
}

func sorted(t *tally) []*Group {
	return slices.SortedFunc(maps.Values(t.groups), func(a, b *Group) int {
		return cmp.Or(cmp.Compare(a.channel, b.channel), cmp.Compare(b.ID, a.ID), a.First.Compare(b.First.Entry), cmp.Compare(a.Shape, b.Shape))
	})
}

// withoutCopies counts each occurrence once. A channel adds only what it has
// more of than the channels before it, and nothing that isStale rejects.
func withoutCopies(t *tally, isStale func(*Group) bool) (kept []*Group) {
	var earlier originals
	var current channel
	incidentFiles := map[string]string{}
	for _, g := range sorted(t) {
		if g.channel != current {
			current, earlier = g.channel, originalsOf(kept)
		}
		earlier.subtractFrom(g)
		incidentFiles[g.Exception] = cmp.Or(incidentFiles[g.Exception], g.IncidentFile)
		if g.Count > 0 && (isStale == nil || !isStale(g)) {
			kept = append(kept, g)
		}
	}
	for _, g := range kept {
		if g.Exception != "" {
			g.IncidentFile = cmp.Or(g.IncidentFile, incidentFiles[g.Exception])
		}
	}
	return kept
}

// originals holds, by identity, the groups of which one channel may have copies.
type originals map[string][]*original

type original struct {
	*Group
	// uncopied counts the entries for which the channel has shown no copy yet.
	uncopied int
}

func originalsOf(groups []*Group) originals {
	all := originals{}
	for _, g := range groups {
		o := &original{g, g.Count}
		for _, identity := range g.answersTo() {
			all[identity] = append(all[identity], o)
		}
	}
	delete(all, "")
	return all
}

// subtractFrom takes the copies out of a group's count, and tells their originals where they are.
func (all originals) subtractFrom(g *Group) {
	for _, identity := range g.identities() {
		for _, o := range all[identity] {
			copies := min(g.Count, o.uncopied)
			if copies == 0 {
				continue
			}
			g.Count, o.uncopied = g.Count-copies, o.uncopied-copies
			o.addFiles(g.Files)
			o.IncidentFile = cmp.Or(o.IncidentFile, g.IncidentFile)
			// Notices and summaries name only the outermost exception, and their original knows the root.
			if g.channel >= noticeChannel && o.Exception != "" {
				g.Exception = o.Exception
			}
		}
	}
}

// Before returns the groups of what was read before the window. Call it once at most.
func (c *Census) Before() []*Group { return withoutCopies(&c.tallies[before], nil) }

// UpToTheEnd returns the groups of the window and of all that was read before it. Call it before the others.
func (c *Census) UpToTheEnd() []*Group {
	var all tally
	all.absorb(&c.tallies[before])
	all.absorb(&c.tallies[inside])
	return withoutCopies(&all, nil)
}

// Inside returns the window's groups, each occurrence counted once. Call it once at most.
func (c *Census) Inside(coverage *answer.Coverage) []*Group {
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
	groups := withoutCopies(&c.tallies[inside], func(g *Group) bool {
		identity := g.identities()[0]
		if g.channel != consoleChannel || !g.Last().Time.IsZero() {
			return false
		}
		// Liberty writes each tagged line of console.log to messages.log too, so if the window lacks it, it lies outside.
		if !outside[identity] && c.skippedMessages && g.Last().Level != "" && messagesAreCurrent(c.listing.Files) {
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
	if c.Window != (timearg.Window{}) && slices.ContainsFunc(groups, func(g *Group) bool { return g.Last().Time.IsZero() && !msgid.IsEvent(g.ID) }) {
		coverage.Note("Entries without a time, as in console.log, are counted though they may lie outside the window.")
	}
	return groups
}

// messagesAreCurrent reports whether messages.log was being written when console.log last was. After a failed launch it is not.
func messagesAreCurrent(files []*logfile.File) bool {
	newest := func(kind logfile.Kind) (modified time.Time) {
		if i := slices.IndexFunc(files, func(file *logfile.File) bool { return file.Kind == kind }); i >= 0 && !files[i].Unreadable {
			modified = files[i].Modified
		}
		return modified
	}
	return !newest(logfile.Messages).Add(time.Minute).Before(newest(logfile.Console))
}
