package logs

import (
	"bytes"
	"cmp"
	"strings"
	"unsafe"

	"github.com/segmentio/encoding/json"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/stamp"
)

// These avoid a copy of every line. What they return must be cloned before it is kept.
func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesOf(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// opening is what comes before the message on an entry's first line.
type opening struct {
	stamp   stamp.Stamp
	stamped bool
	// thread is set in Liberty's and WebSphere's own formats only.
	thread [8]byte
	// level is 0 if the line has none. Without a stamp, it comes from a tag of console.log.
	level byte
	// body is the offset of the message.
	body int
}

func (o *opening) isLiberty() bool { return o.thread[0] != 0 }

// isRequest reports whether the line is an access log's, whose text is the client's and not an error.
func (r *record) isRequest() bool { return r.stamped && r.body == 0 && r.json == nil }

// isStream reports whether the line was printed to stdout or stderr, where each line gets an opening of its own.
func (o *opening) isStream() bool { return o.level == 'R' || o.level == 'O' }

var consoleTags = [...]struct {
	tag   string
	level byte
}{{"[AUDIT   ] ", 'A'}, {"[WARNING ] ", 'W'}, {"[ERROR   ] ", 'E'}, {"[INFO    ] ", 'I'}, {"[FATAL   ] ", 'F'}, {"[err] ", 'R'}}

func readOpening(line []byte) (o opening) {
	text := stringOf(line)
	if o.stamp, o.stamped = stamp.Find(line); !o.stamped {
		if strings.HasPrefix(text, "[") {
			o.readTag(text)
		}
		return o
	}
	if o.body = o.stamp.End; o.readColumns(text) {
		return o
	}
	if text[0] != '[' && strings.Contains(text[:o.body], " [") && text[0] != '-' && levelIn(text[:o.body]) == 0 { // An access log starts with the client.
		o.body = 0
		return o
	}
	o.level = levelIn(text[:min(len(text), o.body+64)])
	o.body = len(text) - len(strings.TrimLeft(text[o.body:], " "))
	return o
}

func (o *opening) readTag(text string) {
	for _, t := range consoleTags {
		if strings.HasPrefix(text, t.tag) {
			o.level, o.body = t.level, len(t.tag)
			return
		}
	}
	// The tags are translated, and keep their width.
	if end := strings.Index(text[:min(len(text), 24)], "] "); end >= len("[err") && !strings.ContainsAny(text[1:end], "0123456789[") {
		o.level, o.body = cmp.Or(levelIn(text[:end]), 'A'), end+len("] ")
	}
}

// readColumns reads "thread logger level", where the logger may follow trace's object ID.
func (o *opening) readColumns(text string) bool {
	rest := text[o.body:]
	if len(rest) < 12 || rest[0] != ' ' || rest[9] != ' ' {
		return false
	}
	for i := range o.thread {
		if c := rest[1+i]; c-'0' >= 10 && (c|0x20)-'a' >= 6 {
			return false
		}
	}
	copy(o.thread[:], rest[1:])
	at := o.body + 10
	o.body = at
	for range 3 {
		blank := strings.IndexByte(text[at:], ' ')
		if blank < 0 {
			break
		}
		for at += blank; at+8 <= len(text) && text[at:at+8] == "        "; {
			at += 8
		}
		for at < len(text) && text[at] == ' ' {
			at++
		}
		if at < len(text) && (at+1 == len(text) || text[at+1] == ' ' || text[at+1] == '\t') && strings.IndexByte("IAWEFORCD123<>", text[at]) >= 0 {
			o.level, o.body = text[at], min(len(text), at+2)
			if !o.isStream() {
				o.body = len(text) - len(strings.TrimLeft(text[o.body:], " "))
			}
			break
		}
	}
	return true
}

// levelIn returns the letter for the first level that an application's log names.
func levelIn(text string) byte {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 'A' || r > 'z' || r == '[' || r == ']' }) {
		switch word {
		case "FATAL":
			return 'F'
		case "ERROR", "SEVERE":
			return 'E'
		case "WARN", "WARNING":
			return 'W'
		case "AUDIT":
			return 'A'
		case "INFO":
			return 'I'
		case "DEBUG", "TRACE", "FINE", "FINER", "FINEST", "ENTRY", "EXIT":
			return '1'
		case "SystemOut":
			return 'O'
		case "SystemErr":
			return 'R'
		}
	}
	return 0
}

// jsonEntry is a line of a JSON log.
type jsonEntry struct {
	opening
	datetime, message string
}

// decodeJSON returns nil for a line that is not an object. Liberty lets fields be renamed,
// so where the usual name is missing, a field is known by what it holds.
func decodeJSON(line []byte) *jsonEntry {
	if len(line) < 2 || line[0] != '{' || line[len(line)-1] != '}' {
		return nil
	}
	var e jsonEntry
	var name, longest, trace, id string
	var usualTime bool
	tokens := json.NewTokenizer(line)
	for tokens.Next() {
		if tokens.Depth != 1 || !tokens.Value.String() {
			continue
		}
		value := string(tokens.String())
		if tokens.IsKey {
			name = strings.ToLower(value)
			continue
		}
		switch s, isTime := stamp.At(bytesOf(value), 0); {
		case name == "message" || name == "msg":
			e.message = value
		case isTime && s.End == len(value):
			if !usualTime && (!e.stamped || strings.HasSuffix(name, "datetime") || strings.HasSuffix(name, "timestamp")) {
				e.stamp, e.stamped, e.datetime, usualTime = s, true, value, name == "ibm_datetime"
			}
		case strings.Contains(name, "stack"):
			trace = value
		case strings.HasSuffix(name, "messageid"):
			id = value
		case strings.HasSuffix(name, "threadid"):
			copy(e.thread[:], value)
		case strings.Contains(name, "level") || name == "severity":
			e.level = levelIn(value)
		case name == "ibm_exceptionname":
			trace = cmp.Or(trace, value)
		case len(value) > len(longest) && strings.Contains(value, " "):
			longest = value
		}
	}
	if tokens.Err != nil {
		return nil
	}
	if e.message = cmp.Or(e.message, longest); !strings.Contains(e.message, id) {
		e.message = id + ": " + e.message
	}
	if trace != "" {
		e.message += "\n" + trace
	}
	e.message = strings.ReplaceAll(e.message, "\r\n", "\n")
	return &e
}

func (e *jsonEntry) encode(message string) string {
	encoded, _ := answer.JSON(struct { // Strings always encode.
		Datetime string `json:"ibm_datetime,omitempty"`
		Message  string `json:"message"`
	}{e.datetime, message})
	return string(bytes.TrimSpace(encoded))
}
