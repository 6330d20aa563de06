package logs

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
)

// entryText bounds the text of an Entry.
const entryText = 2000

// Entry is one log entry, redacted.
type Entry struct {
	// Time is zero if the entry has none, as in console.log.
	Time time.Time `json:"time,omitzero"`
	File string    `json:"file"`
	// Line counts from FromByte, which is 0 unless the start of a very large file went unread.
	Line     int   `json:"line"`
	FromByte int64 `json:"from_byte,omitempty"`
	// Level is Liberty's letter (I, A, W, E, F; O and R are stdout and stderr), or empty.
	Level string `json:"level,omitempty"`
	// ID is the entry's own message ID, and Exception the class of its root cause. Either may be empty.
	ID        string `json:"id,omitempty"`
	Exception string `json:"exception,omitempty"`
	// Text is the message without its stamp and columns, and without stack frames.
	Text string `json:"text"`
}

func (e Entry) compare(other Entry) int {
	return cmp.Or(e.Time.Compare(other.Time), cmp.Compare(e.File, other.File), cmp.Compare(e.Line, other.Line))
}

// message is what an entry says, once redacted.
type message struct {
	Entry
	// problems are the distinct warning and error IDs in it, its own first.
	problems []string
	// wrapper is the first exception named, and causeLine the line that names the root.
	wrapper, causeLine string
}

// interpret reads an entry's redacted text.
func (r *record) interpret() message {
	m := message{Entry: Entry{Time: r.time, File: r.part.file.Path, Line: r.line, FromByte: r.part.origin()}}
	if r.level != 0 {
		m.Level = string(r.level)
	}
	var text strings.Builder
	isIncident, first := r.part.file.kind == ffdcFile, true
	for line := range r.bodyLines() {
		content := strings.TrimLeft(line, " \t")
		if content == "" || isFrame(content) {
			continue
		}
		// After its stack trace, an incident file dumps objects, which may hold other exceptions.
		if isIncident && strings.HasPrefix(content, "Dump of callerThis") {
			break
		}
		if !isIncident || strings.HasPrefix(line, "Exception = ") || strings.HasPrefix(line, "Stack Dump = ") || strings.HasPrefix(line, causedBy) {
			m.read(line, first)
		} else if !strings.HasPrefix(line, "Source = ") {
			continue
		}
		if !first && text.Len() < entryText {
			text.WriteByte('\n')
		}
		if first = false; text.Len() < entryText {
			text.WriteString(answer.Clip(line, entryText))
		}
	}
	m.Text = text.String()
	return m
}

const causedBy = "Caused by: "

func (m *message) read(line string, first bool) {
	for id := range msgid.All(line) {
		if first && m.ID == "" && (msgid.IsProblem(id) || strings.HasPrefix(line, id) || strings.Contains(line, id+":")) {
			m.ID = strings.Clone(id)
		}
		if msgid.IsProblem(id) && !slices.Contains(m.problems, id) && len(m.problems) < 16 {
			m.problems = append(m.problems, strings.Clone(id))
		}
	}
	// An indented "Caused by" belongs to a suppressed exception, which is not the cause.
	if content := strings.TrimLeft(line, " \t"); m.Exception != "" && (strings.HasPrefix(content, "Suppressed: ") || line[0] == '\t' && strings.HasPrefix(content, causedBy)) {
		return
	}
	class := msgid.Exception(line)
	if cause, isCause := strings.CutPrefix(strings.TrimLeft(line, " "), causedBy); class == "" && isCause {
		class = msgid.Thrown(cause)
	}
	if class != "" {
		m.Exception, m.causeLine = strings.Clone(class), line
		if m.wrapper == "" {
			head, _, _ := strings.Cut(line[strings.Index(line, "=")+1:], ":")
			m.wrapper = strings.Clone(cmp.Or(msgid.Exception(head), class))
		}
	}
}

func isFrame(content string) bool {
	return strings.HasPrefix(content, "at ") && (strings.HasSuffix(content, ")") || strings.HasSuffix(content, "]")) || strings.HasPrefix(content, "... ")
}

// bodyLines yields the redacted lines without the stamp and columns that open them.
func (r *record) bodyLines() iter.Seq[string] {
	return func(yield func(string) bool) {
		if r.json != nil {
			strings.SplitSeq(r.part.secrets.Text(r.json.message), "\n")(yield)
			return
		}
		opening := stringOf(r.text[:r.body])
		for line := range strings.SplitSeq(r.redacted(), "\n") {
			body, isFirst := strings.CutPrefix(line, opening)
			if !isFirst && r.isStream() {
				body = line[readOpening(bytesOf(line)).body:]
			}
			if !yield(body) {
				return
			}
		}
	}
}

// redacted returns the entry's lines as they may be shown. It is valid until the next entry is read.
func (r *record) redacted() string {
	if r.clean != "" {
		return r.clean
	}
	if r.json == nil {
		r.clean = r.part.secrets.Text(stringOf(r.text))
		return r.clean
	}
	r.clean = r.part.secrets.Text(string(bytes.ReplaceAll(r.text, []byte(`\/`), []byte("/"))))
	// Escapes can hide a secret from the rules. Then the entry is shown as its message alone.
	if decoded := r.part.secrets.Text(r.json.message); decoded != r.json.message {
		if shown := decodeJSON(bytesOf(r.clean)); shown == nil || shown.message != decoded {
			r.clean = r.json.encode(decoded)
		}
	}
	return r.clean
}
