package entry

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/logs/logfile"
	"github.com/triage-mcp/triage-mcp/server/liberty/msgid"
)

const (
	// CausedBy opens the line of a stack trace that names a cause.
	CausedBy = "Caused by: "
	// longestText bounds the text of an Entry.
	longestText  = 2000
	mostProblems = 16
)

// Message is what an entry says, once redacted.
type Message struct {
	Entry
	// Problems are the distinct warning and error IDs in it, its own first.
	Problems []string
	// Wrapper is the first exception named, and CauseLine the line that names the root.
	Wrapper, CauseLine string
}

// Message reads the entry's redacted text.
func (r *Record) Message() Message {
	m := Message{Entry: r.Place()}
	if r.level != 0 {
		m.Level = string(r.level)
	}
	var text strings.Builder
	isIncident := r.File.Kind == logfile.Incident
	for line := range r.bodyLines() {
		content := strings.TrimLeft(line, " \t")
		if content == "" || isFrame(content) {
			continue
		}
		// After its stack trace, an incident file dumps objects, which may hold other exceptions.
		if isIncident && strings.HasPrefix(content, "Dump of callerThis") {
			break
		}
		if !isIncident || namesIncident(line) {
			m.readIDs(line, text.Len() == 0)
			m.readException(line)
		} else if !strings.HasPrefix(line, "Source = ") {
			continue
		}
		if text.Len() > 0 && text.Len() < longestText {
			text.WriteByte('\n')
		}
		if text.Len() < longestText {
			text.WriteString(answer.Clip(line, longestText))
		}
	}
	m.Text = text.String()
	return m
}

// namesIncident recognises the lines of an FFDC file that give its exception. The last is traditional WebSphere's.
func namesIncident(line string) bool {
	return strings.HasPrefix(line, "Exception = ") || strings.HasPrefix(line, "Stack Dump = ") || strings.HasPrefix(line, CausedBy) || strings.HasPrefix(line, "FFDC Exception:")
}

func (m *Message) readIDs(line string, isFirstLine bool) {
	for id := range msgid.All(line) {
		if isFirstLine && m.ID == "" && (msgid.IsProblem(id) || strings.HasPrefix(line, id) || strings.Contains(line, id+":")) {
			m.ID = strings.Clone(id)
		}
		if msgid.IsProblem(id) && !slices.Contains(m.Problems, id) && len(m.Problems) < mostProblems {
			m.Problems = append(m.Problems, strings.Clone(id))
		}
	}
}

func (m *Message) readException(line string) {
	// An indented "Caused by" belongs to a suppressed exception, which is not the cause.
	content := strings.TrimLeft(line, " \t")
	if m.Exception != "" && (strings.HasPrefix(content, "Suppressed: ") || line[0] == '\t' && strings.HasPrefix(content, CausedBy)) {
		return
	}
	class := msgid.Exception(line)
	if cause, isCause := strings.CutPrefix(strings.TrimLeft(line, " "), CausedBy); class == "" && isCause {
		class = msgid.Thrown(cause)
	}
	if class == "" {
		return
	}
	m.Exception, m.CauseLine = strings.Clone(class), line
	if m.Wrapper == "" {
		head, _, _ := strings.Cut(line[strings.Index(line, "=")+1:], ":")
		m.Wrapper = strings.Clone(cmp.Or(msgid.Exception(head), class))
	}
}

func isFrame(content string) bool {
	return strings.HasPrefix(content, "at ") && (strings.HasSuffix(content, ")") || strings.HasSuffix(content, "]")) || strings.HasPrefix(content, "... ")
}

// bodyLines yields the redacted lines without the stamp and columns that open them.
func (r *Record) bodyLines() iter.Seq[string] {
	return func(yield func(string) bool) {
		if r.json != nil {
			strings.SplitSeq(r.JSONMessage(), "\n")(yield)
			return
		}
		opening := stringOf(r.text[:r.body])
		for line := range strings.SplitSeq(r.Redacted(), "\n") {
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
