// Package logline reads the line formats that log collectors write. Each line is
// recognised on its own, so one file may mix them.
package logline

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/triage-mcp/triage-mcp/server/redact"
)

// Record is one parsed line. Its slices point into the line or the Parser.
type Record struct {
	// Time is in nanoseconds since 1970.
	Time     int64
	Severity Severity
	// Level is the word in the severity's place, if that is Unknown.
	Level, Host, Program, Message []byte
}

// Origin is what a file's path and age say about its lines.
type Origin struct {
	Source string
	// Directory is the name of the file's own, which for a pod is the container's.
	Directory string
	// Daily is set for a file named YYYY-MM-DD.log, as the collector's are.
	Daily bool
	// Year, Month and Day are the latest date that a stamp without a year can mean.
	Year  int
	Month time.Month
	Day   int
	// Zone is for stamps without one. Nil is UTC.
	Zone *time.Location
}

// Parser reads the lines of one file at a time. It is not safe for concurrent use.
type Parser struct {
	Origin
	directory   []byte
	secretNames map[string]bool
	// forwarded is set for a line that is as its sender wrote it, perhaps with no tag.
	forwarded bool
	// decoded holds the messages that are not simply part of their line.
	decoded, fields []byte
	// The last date, minute and zone offset that were worked out.
	minuteText                              [16]byte
	date, midnight, minute, quarter, offset int64
}

// Reset prepares for more lines, and invalidates the records so far.
func (p *Parser) Reset(origin Origin) {
	p.Origin, p.directory, p.decoded = origin, append(p.directory[:0], origin.Directory...), p.decoded[:0]
	p.quarter = -1
}

const byteOrderMark = "\xef\xbb\xbf"

// Parse reads a line that Next returned. If it has no stamp, ok is false and the
// whole line is the message.
func (p *Parser) Parse(line []byte, r *Record) (ok bool) {
	*r = Record{Severity: Unknown}
	switch line = trimPrefix(line, byteOrderMark); {
	case len(line) == 0:
	case line[0] == '{':
		ok = p.json(line, r)
	case line[0] == '<':
		ok = p.prioritised(line, r)
	default:
		ok = p.stamped(line, r)
	}
	if !ok {
		*r = Record{Severity: Unknown, Message: line}
	}
	r.Message = p.unescape(trimPrefix(trimSpaces(r.Message), byteOrderMark))
	return ok
}

func (p *Parser) stamped(line []byte, r *Record) (ok bool) {
	var rest []byte
	bracketed := len(line) > 0 && line[0] == '['
	if bracketed {
		line = line[1:]
	}
	if r.Time, rest, ok = p.isoStamp(line); ok {
		if bracketed || line[10] == ' ' {
			applicationLine(trimPrefix(rest, "]"), r)
		} else {
			p.afterISO(trimSpaces(rest), r)
		}
	} else if r.Time, rest, ok = p.bsdStamp(line); ok {
		p.hostAndTag(trimSpaces(trimPrefix(rest, ":")), r)
	} else if r.Time, rest, ok = p.ctimeStamp(line); ok {
		r.Message = bytes.TrimLeft(rest, ":]")
	}
	return ok
}

// afterISO tells apart the formats that start with an RFC 3339 stamp.
func (p *Parser) afterISO(text []byte, r *Record) {
	host, rest := field(text)
	source, rest := field(rest)
	switch {
	case isStream(host) && len(source) == 1:
		r.Program, r.Message = p.directory, rest
	case len(source) > 0 && source[len(source)-1] != ':' && source[len(source)-1] != ']' && p.collectorLine(source, rest, r):
		r.Host = host
	case libraryLevel(bytes.Trim(host, "[]:")) != Unknown && string(host) != p.Source:
		applicationLine(text, r)
	default:
		p.hostAndTag(text, r)
	}
}

// collectorLine reads "program SEVERITY message", or the older "SEVERITY message".
func (p *Parser) collectorLine(source, text []byte, r *Record) bool {
	fourth, afterFourth := field(text)
	if severity := syslogLevel(fourth); severity != Unknown {
		r.Severity, r.Program, r.Message = severity, source, afterFourth
		return true
	}
	fifth, message := field(afterFourth)
	severity := syslogLevel(fifth)
	if severity == Unknown {
		// These could be the first words of a message, so the file must vouch for them.
		own := string(source) == p.Source
		switch lower := syslogLevel(bytes.ToUpper(fourth)); {
		case !own && !p.Daily:
			return false
		case syslogLevel(bytes.ToUpper(fifth)) != Unknown:
			severity = syslogLevel(bytes.ToUpper(fifth))
		case lower != Unknown:
			r.Severity, r.Program, r.Message = lower, source, afterFourth
			return true
		case isName(fourth) && isName(fifth) && (own && p.Daily || bytes.Equal(fifth, bytes.ToUpper(fifth))):
			r.Level = fifth
		default:
			return false
		}
	}
	r.Severity, r.Program, r.Message = severity, fourth, message
	return true
}

// applicationLine reads what a program writes to a file of its own: perhaps a level, then text.
func applicationLine(text []byte, r *Record) {
	r.Message = trimSpaces(text)
	word, rest := field(r.Message)
	if r.Severity = libraryLevel(bytes.Trim(word, "[]:")); r.Severity != Unknown {
		r.Message = rest
	}
}

// hostAndTag reads "host tag[pid]: message". The host, the tag and the colon may each be absent.
func (p *Parser) hostAndTag(text []byte, r *Record) {
	whole := text
	word, rest := field(text)
	if isName(word) && word[len(word)-1] != ':' && len(rest) > 0 {
		r.Host, text = word, rest
		word, rest = field(text)
	}
	if len(word) > 0 && word[len(word)-1] != ':' {
		if severity := facilityLevel(word); severity != Unknown {
			r.Severity, text = severity, rest
			word, rest = field(text)
		}
	}
	end := 0
	for end < len(word) && word[end] != '[' && word[end] != ':' {
		end++
	}
	r.Message = text
	if isName(word[:end]) && (end == len(word) || word[len(word)-1] == ':' || word[len(word)-1] == ']') && len(word)-end <= len("[4194304]: ") && len(rest) > 0 {
		if r.Program = orEmpty(word[:end]); len(word)-end > len(":") || !p.namesSecret(word[:end]) {
			r.Message = rest
		}
	}
	// With no colon or process ID, what was taken for names may be the message's first
	// words. Where that is likely they stay in it too, or no search could find them.
	switch {
	case end < len(word):
	case startsSentence(r.Host):
		r.Message = whole
	case startsSentence(word) || p.forwarded && string(word) != "-" || bytes.HasPrefix(text, []byte("last message repeated")):
		r.Message = text
	}
}

func startsSentence(word []byte) bool {
	return len(word) > 1 && word[0] >= 'A' && word[0] <= 'Z' && !bytes.ContainsFunc(word[1:], func(c rune) bool { return c < 'a' || c > 'z' })
}

// namesSecret reports whether what looks like a tag could be the start of a message such
// as "password: hunter2", whose redaction depends on it.
func (p *Parser) namesSecret(tag []byte) bool {
	const most = 1000
	verdict, known := p.secretNames[string(tag)]
	if !known {
		if p.secretNames == nil || len(p.secretNames) == most {
			p.secretNames = map[string]bool{}
		}
		probe := string(tag) + ": x7Kq2mZp9w"
		verdict = redact.Text(probe) != probe
		p.secretNames[string(tag)] = verdict
	}
	return verdict
}

// prioritised reads "<27>" and then RFC 5424, or a stamp as forwarders send it.
func (p *Parser) prioritised(line []byte, r *Record) (ok bool) {
	priority, end := 0, 1
	for ; end < min(len(line), 4) && isDigit(line[end]); end++ {
		priority = priority*10 + int(line[end]-'0')
	}
	if end == 1 || end == len(line) || line[end] != '>' {
		return false
	}
	if rest := line[end+1:]; bytes.HasPrefix(rest, []byte("1 ")) {
		ok = p.rfc5424(rest[2:], r)
	} else {
		p.forwarded = true
		ok = p.stamped(trimSpaces(rest), r)
		p.forwarded = false
	}
	r.Severity, r.Level = Severity(priority%8), nil
	return ok
}

func (p *Parser) rfc5424(text []byte, r *Record) (ok bool) {
	if r.Time, text, ok = p.isoStamp(text); !ok {
		return false
	}
	host, text := field(trimSpaces(text))
	program, text := field(text)
	_, text = field(text) // The process ID.
	_, text = field(text) // The message ID.
	r.Host, r.Program, r.Message = orEmpty(host), orEmpty(program), text
	if word, rest := field(text); string(word) == "-" {
		r.Message = rest
	} else if rest := text[structuredDataLength(text):]; len(rest) > 0 {
		r.Message = rest
	}
	return true
}

func structuredDataLength(text []byte) (length int) {
	quoted := false
	for i := 0; i < len(text) && text[length] == '['; i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case text[i] == ']' && !quoted:
			length = i + 1
		}
	}
	return length
}

// Escaped are the characters whose rsyslog escapes (#011, #012, #015) are decoded.
// Others stay, since "#001" is more often a number than a control character.
const Escaped = "\t\n\r"

func (p *Parser) unescape(message []byte) []byte {
	at := bytes.IndexByte(message, '#')
	if at < 0 {
		return message
	}
	decoded := p.decoded
	for ; at >= 0; at = bytes.IndexByte(message, '#') {
		char, length := byte('#'), 1
		if at+4 <= len(message) && message[at+1] == '0' && message[at+2] == '1' {
			if escaped := 0o10 + message[at+3] - '0'; escaped == Escaped[0] || escaped == Escaped[1] || escaped == Escaped[2] {
				char, length = escaped, 4
			}
		}
		decoded, message = append(append(decoded, message[:at]...), char), message[at+length:]
	}
	start := len(p.decoded)
	p.decoded = append(decoded, message...) //nolint:gocritic // Decoded is p.decoded, grown.
	return bytes.TrimRight(p.decoded[start:], " \r\n")
}

// field cuts text at its first space. Fields are too short for bytes.IndexByte to
// repay its call, so this tests eight bytes at a time itself.
func field(text []byte) (word, rest []byte) {
	const ones = 0x0101010101010101
	at := 0
	for ; at+8 <= len(text); at += 8 {
		distances := binary.LittleEndian.Uint64(text[at:]) ^ ' '*ones
		if spaces := (distances - ones) &^ distances & (0x80 * ones); spaces != 0 {
			at += bits.TrailingZeros64(spaces) / 8
			return text[:at], text[at+1:]
		}
	}
	word, rest, _ = bytes.Cut(text, []byte(" "))
	return word, rest
}

// isName reports whether a word could name a host or a program. What could not stays
// in the message, where it is searched and redacted.
func isName(word []byte) bool {
	for _, c := range word {
		if c < ' ' || c == '=' || c == '"' || c == '[' || c == '{' {
			return false
		}
	}
	return len(word) > 0 && len(word) < 256
}

func orEmpty(word []byte) []byte {
	if string(word) == "-" {
		return nil
	}
	return word
}

func trimPrefix(text []byte, prefix string) []byte {
	if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
		return text[len(prefix):]
	}
	return text
}

func trimSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	return text
}
