package logs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/match"
	"github.com/triage-mcp/triage-mcp/server/timearg"
)

const (
	// contextLines of other entries are shown on either side of a match.
	contextLines = 2
	// shownLine bounds one line of an answer, and keptExcerpt one entry's lines.
	shownLine   = 2000
	keptExcerpt = 12 << 10
)

// line is a line of a log, redacted and ready to show.
type line struct {
	number int
	hit    bool
	text   string
}

// excerpt is an entry's lines, with some of its neighbours'.
type excerpt struct {
	before, own, after []line
}

// matchEnd returns where the first of the patterns that matches a line ends, or -1.
func matchEnd(patterns []*match.Pattern, text string) int {
	for _, pattern := range patterns {
		if !pattern.MatchString(text) {
			continue
		}
		if len(text) <= shownLine {
			return 0 // The place matters only in a line that will be cut.
		}
		return pattern.Matcher().End(bytesOf(text))
	}
	return -1
}

// linesOf appends an entry's lines, whose text is valid only until the next entry is read.
func linesOf(lines []line, r *record, patterns []*match.Pattern) (all []line, hits int) {
	number := r.line
	for text := range strings.SplitSeq(r.redacted(), "\n") {
		end := matchEnd(patterns, text)
		if end < 0 && r.json != nil && slices.ContainsFunc(patterns, func(p *match.Pattern) bool { return p.MatchString(r.part.secrets.Text(r.json.message)) }) {
			end = 0
		}
		if end >= 0 {
			hits++
		}
		if end > shownLine { // Keep the opening, and the match.
			text = answer.Clip(text, 200) + strings.ToValidUTF8(text[end-shownLine/2:], "")
		}
		lines = append(lines, line{number, end >= 0, answer.Clip(text, shownLine)})
		number++
	}
	return lines, hits
}

func keep(lines []line) []line {
	kept := slices.Clone(lines)
	for i := range kept {
		kept[i].text = strings.Clone(kept[i].text)
	}
	return kept
}

// neighbours gives each excerpt of one file its context. That never repeats an entry
// which is shown itself, and never comes from outside the window.
type neighbours struct {
	window timearg.Window
	// waiting is the excerpt that still lacks lines after it, from the line numbered next.
	waiting *excerpt
	next    int
}

func (n *neighbours) isInside(r *record) bool { return r.time.IsZero() || n.window.Contains(r.time) }

// excerpt keeps the lines of a matching entry.
func (n *neighbours) excerpt(r *record, lines []line) *excerpt {
	e := &excerpt{own: keep(abridge(lines, keptExcerpt))}
	for p := r.previous; p != nil && !p.shown && !p.headless && n.isInside(p) && len(e.before) < contextLines; p = p.previous {
		above, _ := linesOf(nil, p, nil)
		e.before = append(keep(above[max(0, len(above)+len(e.before)-contextLines):]), e.before...)
	}
	r.shown, n.waiting, n.next = true, e, r.lastLine+1
	return e
}

// pass offers an entry that does not match as context for the one above.
func (n *neighbours) pass(r *record) {
	if n.waiting == nil || r.line != n.next || !n.isInside(r) || len(n.waiting.after) == contextLines {
		n.waiting = nil
		return
	}
	below, _ := linesOf(nil, r, nil)
	n.waiting.after = append(n.waiting.after, keep(below[:min(len(below), contextLines-len(n.waiting.after))])...)
	n.next = r.lastLine + 1
}

func sizeOf(lines []line) (size int) {
	for _, l := range lines {
		size += len(l.text) + len(`"1234-",`)
	}
	return size
}

// abridge fits an entry's lines into about room bytes. It keeps the opening, the first match
// and the last cause, then the other causes and matches, then the lines that follow those.
func abridge(lines []line, room int) []line {
	if sizeOf(lines) <= room {
		return lines
	}
	isCause := func(l line) bool { return strings.Contains(l.text[:min(len(l.text), 160)], causedBy) }
	anchors := []int{0, max(0, slices.IndexFunc(lines, func(l line) bool { return l.hit }))}
	for i, l := range slices.Backward(lines) {
		if isCause(l) {
			anchors = append(anchors, i)
		}
	}
	essential := min(3, len(anchors))
	for i, l := range lines {
		if l.hit && len(anchors) < 64 {
			anchors = append(anchors, i)
		}
	}
	chosen := make([]bool, len(lines))
	for distance := 0; room > 0 && distance < len(lines); distance++ {
		for rank, anchor := range anchors {
			if i := anchor + distance; i < len(lines) && !chosen[i] && (room > 0 || distance == 0 && rank < essential) {
				chosen[i], room = true, room-sizeOf(lines[i:i+1])
			}
		}
	}
	var kept []line
	for i, l := range lines {
		if chosen[i] {
			kept = append(kept, l)
		}
	}
	return kept
}

// render writes lines as grep does, "12:" for a match and "12-" for the rest, and marks what is left out.
func (e *excerpt) render(room, lastLine int) (shown []string, abridged bool) {
	previous := 0
	gapTo := func(number int) {
		if previous > 0 && number > previous+1 {
			shown, abridged = append(shown, fmt.Sprintf("%d-… %d lines left out", previous+1, number-previous-1)), true
		}
	}
	for _, l := range slices.Concat(e.before, abridge(e.own, room), e.after) {
		gapTo(l.number)
		separator := "-"
		if l.hit {
			separator = ":"
		}
		shown, previous = append(shown, strconv.Itoa(l.number)+separator+l.text), l.number
	}
	gapTo(lastLine + 1)
	return shown, abridged
}
