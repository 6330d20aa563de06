package logs

import (
	"bytes"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
	"github.com/triage-mcp/triage-mcp/server/liberty/stamp"
)

const (
	// lookAhead is how much of a file is read before its format and date order are decided.
	lookAhead = 32 << 10
	// longestEntry bounds memory. What follows is read as a further entry of the same time.
	longestEntry = 1 << 20
)

// record is an entry as it was read. Its memory is used again for later entries.
type record struct {
	opening
	part *part
	text []byte
	time time.Time
	// line and lastLine are the numbers of the first and last lines.
	line, lastLine int
	json           *jsonEntry
	// headless and unfinished say that grep left out the entry's start, or perhaps its end.
	headless, unfinished bool
	isFirstOfRange       bool
	clock                *stamp.Clock
	// previous is the entry just above, if that was read.
	previous *record
	// clean caches redacted, and shown is for the sink's own use.
	clean string
	shown bool
}

// verdict is a sink's answer to an entry.
type verdict uint8

const (
	more verdict = iota
	// enough ends the reading of the file.
	enough
	// widen asks to read the file again, with more lines around each match.
	widen
)

// splitter joins the lines of one file, some of which may be missing, into entries.
type splitter struct {
	part *part
	sink sink
	// bridges says that lines after a gap may still belong to the entry above it.
	bridges bool

	// held is the text read before the clock was chosen, and heldNumbers its line numbers.
	held        []byte
	heldNumbers []int
	clock       *stamp.Clock
	// stamped says that entries open with a stamp, and liberty that a thread follows it.
	stamped, liberty bool

	records [4]record
	count   int
	current *record
	// bridged says that the current entry has been followed across a gap.
	bridged bool
	// keyLines counts down the lines that an open PEM block may still have.
	keyLines int
	verdict  verdict
	// refusal says why the file is not read as a log, if it is not.
	refusal string
	// startsRange says that the first line given is the first whole one of a range.
	startsRange bool
}

func (s *splitter) add(number int, line []byte) {
	line = bytes.TrimRight(line, "\r\n")
	if len(line) > 0 && line[0] == 0 { // What copytruncate leaves before the next entry.
		line = bytes.TrimLeft(line, "\x00")
	}
	if number == 1 {
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	if s.clock != nil {
		s.join(number, line)
		return
	}
	s.held, s.heldNumbers = append(append(s.held, line...), '\n'), append(s.heldNumbers, number)
	if len(s.held) >= lookAhead {
		s.decide()
	}
}

// decide chooses the format and the clock, and reads the lines that were held back.
func (s *splitter) decide() {
	p := s.part
	head := p.head
	if head == nil && p.from == 0 && len(s.heldNumbers) > 0 && s.heldNumbers[0] == 1 {
		head = s.held
	}
	if s.refusal = whyNotALog(head); s.refusal != "" {
		s.verdict = enough
	}
	s.clock = stamp.NewClock(p.zone, p.file.Modified, p.head, s.held, p.tail)
	for _, sample := range [][]byte{p.head, s.held, p.tail} {
		for line := range bytes.Lines(sample) {
			if s.liberty {
				break
			}
			o := readOpening(line)
			s.stamped, s.liberty = s.stamped || o.stamped, o.isLiberty()
		}
	}
	// Whatever else console.log holds, the JVM and the applications print to it too.
	if p.file.kind == consoleFile {
		s.stamped, s.liberty = false, false
	}
	i := 0
	for line := range bytes.Lines(s.held) {
		s.join(s.heldNumbers[i], line[:len(line)-1])
		i++
	}
	s.held, s.heldNumbers = nil, nil
}

func (s *splitter) join(number int, line []byte) {
	if s.verdict != more {
		return
	}
	o := readOpening(line)
	var object *jsonEntry
	// Among stamped entries an object is part of a message, unless the format was changed while running.
	if !s.stamped || bytes.HasPrefix(line, []byte(`{"type":"liberty_`)) {
		if object = decodeJSON(line); object != nil {
			o = object.opening
		}
	}
	r := s.current
	gap := r == nil && (number > 1 || s.part.from > 0) || r != nil && number > r.lastLine+1
	body := stringOf(line[o.body:])
	continues := object == nil && s.continues(&o, body)
	if gap || s.bridged {
		continues = continues && s.bridges && (isTrace(body) || s.part.file.kind == ffdcFile) && (r.lastLine > r.line || bytes.Contains(r.text, []byte("Exception")) || s.part.file.kind == ffdcFile)
	}
	if strings.Contains(body, "PRIVATE KEY") {
		if s.keyLines = 200; strings.Contains(body, "-----END") {
			s.keyLines = 0
		}
	}
	if continues && len(r.text) < longestEntry {
		r.text, r.lastLine, s.bridged = append(append(r.text, '\n'), line...), number, s.bridged || gap
		return
	}
	next := &s.records[s.count%len(s.records)]
	s.count++
	*next = record{opening: o, part: s.part, text: append(next.text[:0], line...), line: number, lastLine: number, json: object, clock: s.clock}
	next.isFirstOfRange = r == nil && s.part.from > 0 && s.startsRange
	next.headless = (gap || s.bridged) && object == nil && (!s.opens(&o) && (s.stamped || isTrace(body)) || o.isStream() && isTrace(body))
	s.setTime(next, continues)
	if r != nil {
		r.unfinished = gap && r.json == nil
		s.verdict = s.sink.take(r)
		if r.previous != nil {
			r.previous.previous = nil
		}
		if !gap {
			next.previous = r
		}
	}
	s.current, s.bridged = next, false
}

func (s *splitter) setTime(r *record, continues bool) {
	switch {
	case continues:
		r.time = s.current.time
	case r.stamped:
		r.time = s.clock.Time(r.stamp)
	case bytes.HasPrefix(r.text, []byte("JVMDUMP")): // OpenJ9 ends its notices with "at <time> - please wait."
		if at := bytes.LastIndex(r.text, []byte(" at ")); at >= 0 {
			if own, ok := stamp.At(r.text, at+len(" at ")); ok {
				r.time = s.clock.Time(own)
			}
		}
	}
}

// opens reports whether a line has an entry's opening. In Liberty's files, any other stamp is only quoted.
func (s *splitter) opens(o *opening) bool {
	if s.stamped {
		return o.stamped && (o.isLiberty() || !s.liberty)
	}
	return o.stamped || o.level != 0
}

// continues reports whether a line belongs to the entry above it.
func (s *splitter) continues(o *opening, body string) bool {
	r := s.current
	switch {
	case r == nil || r.json != nil || s.part.file.kind == summaryFile:
		return false
	case s.part.file.kind == ffdcFile:
		return r.stamped || !o.stamped
	case s.keyLines > 0:
		s.keyLines--
		return true
	case s.opens(o):
		return o.isStream() && o.level == r.level && o.thread == r.thread && isTrace(body)
	case s.stamped:
		return r.stamped || r.headless || !r.time.IsZero() || isTrace(body)
	case body == "" || body[0] == ' ' || body[0] == '\t' || isTrace(body):
		return true
	}
	// Without stamps, only a warning or an error goes on over unindented lines, until the JVM itself speaks.
	return (r.level == 'E' || r.level == 'W' || r.level == 'F') && !strings.HasPrefix(msgid.Leading(body), "JVM") && !strings.HasPrefix(body, "Exception in thread")
}

// isTrace recognises the lines of a stack trace after its first.
func isTrace(body string) bool {
	content := strings.TrimLeft(body, " \t")
	return isFrame(content) || strings.HasPrefix(content, causedBy) || strings.HasPrefix(content, "Suppressed: ")
}

// finish hands over the last entry. AtEnd says that no line can follow it.
func (s *splitter) finish(atEnd bool) {
	if s.clock == nil {
		s.decide()
	}
	if s.current != nil && s.verdict == more {
		s.current.unfinished = !atEnd
		s.verdict = s.sink.take(s.current)
	}
}
