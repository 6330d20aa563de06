package logline

import (
	"bytes"
	"unicode/utf8"
)

// A line here is a line of the file and any indented ones after it, such as a stack trace.

func isIndent(c byte) bool { return c == ' ' || c == '\t' }

// Next returns the line that starts at an offset, and where the one after it starts.
// The line is empty if it is blank.
func Next(text []byte, start int) (line []byte, next int) {
	for next = start; ; {
		length := bytes.IndexByte(text[next:], '\n')
		if length < 0 {
			next = len(text)
			break
		}
		if next += length + 1; next == len(text) || !isIndent(text[next]) {
			break
		}
	}
	line = text[start:next]
	if line[0] == 0 { // The hole that copytruncate leaves.
		line = bytes.TrimLeft(line, "\x00")
	}
	return trimSpaces(trimEnd(line)), next
}

func trimEnd(text []byte) []byte {
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// Start returns where the line around an offset starts, given that one starts at floor.
func Start(text []byte, floor, offset int) int {
	const stretch = 512
	for {
		// Searching forwards is vectorised, and backwards is not.
		for offset-floor > stretch && bytes.IndexByte(text[offset-stretch:offset], '\n') < 0 {
			offset -= stretch
		}
		start := floor + bytes.LastIndexByte(text[floor:offset], '\n') + 1
		if start == floor || !isIndent(text[start]) {
			return start
		}
		offset = start - 1
	}
}

// Boundary returns the first place after text[0] where text can be cut without
// splitting a line, or -1. In a pod's log it also keeps a line's pieces together.
func Boundary(text []byte, pod bool) int {
	if len(text) > 1 && text[0] == 0 && text[1] == 0 {
		return 1
	}
	for start, next := 0, 0; next < len(text); start = next {
		var line []byte
		if line, next = Next(text, start); next < len(text) && (!pod || start > 0 && !isPiece(line)) {
			return next
		}
	}
	return -1
}

func isStream(word []byte) bool { return string(word) == "stdout" || string(word) == "stderr" }

// podFields splits a line of the Kubernetes CRI format.
func podFields(line []byte) (stream, tag, content []byte, ok bool) {
	_, rest := field(line)
	stream, rest = field(rest)
	tag, content = field(rest)
	return stream, tag, content, isStream(stream) && len(tag) == 1
}

func isPiece(line []byte) bool {
	_, tag, _, ok := podFields(line)
	return ok && tag[0] == 'P'
}

// IsPodLog reports whether a file that starts with head is in the CRI format.
func IsPodLog(head []byte) bool {
	_, _, _, ok := podFields(head)
	return ok
}

// JoinPieces appends a pod's log to joined, with each line that the runtime cut into
// pieces made whole. It returns nil if there are no pieces.
func JoinPieces(joined, text []byte) []byte {
	if !bytes.Contains(text, []byte("t P ")) && !bytes.Contains(text, []byte("r P ")) {
		return nil
	}
	var unfinished [2][]byte // Standard output and error interleave.
	for line := range bytes.Lines(text) {
		stream, tag, content, ok := podFields(bytes.TrimSuffix(line, []byte("\n")))
		if !ok {
			joined = append(joined, line...)
			continue
		}
		whole := &unfinished[0]
		if string(stream) == "stderr" {
			whole = &unfinished[1]
		}
		if len(*whole) == 0 {
			content = bytes.TrimSuffix(line, []byte("\n"))
		}
		if *whole = append(*whole, content...); tag[0] != 'P' {
			joined, *whole = append(append(joined, *whole...), '\n'), (*whole)[:0]
		}
	}
	for _, whole := range unfinished {
		joined = append(append(joined, whole...), '\n')
	}
	return joined
}

// HasJSON reports whether any line of text may be a JSON object.
func HasJSON(text []byte) bool {
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(text[at:], '{')
		if skipped < 0 {
			return false
		}
		// A line may start with a hole or a byte order mark.
		if at += skipped; at < len("    ") || text[at-1] == '\n' || text[at-1] == 0 || text[at-1] == byteOrderMark[2] {
			return true
		}
	}
}

// AlteredInText reports whether a character of a message may be spelled differently in its line.
func AlteredInText(char rune) bool { return char < ' ' }

// AlteredInJSON is AlteredInText for JSON, whose writers escape what they like.
func AlteredInJSON(char rune) bool {
	return char <= ' ' || char >= utf8.RuneSelf-1 || bytes.ContainsRune([]byte("\"\\/<>&'=+`"), char)
}
