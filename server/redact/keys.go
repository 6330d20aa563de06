package redact

import "strings"

// This file recognises private keys in PEM format, whole or a line at a time.

// pem masks a private key's body, to the end of the text if it was cut short.
func (f *finder) pem(at, after int) {
	from := max(0, at-24)
	switch label := f.text[from:at]; {
	case at < f.pemTo:
	case strings.Contains(label, "BEGIN "):
		f.pemTo = after + indexOrEnd(f.text[after:], "-----END")
		f.take(span{after, f.pemTo})
	case strings.Contains(label, "-----END "):
		f.keyLinesAbove(from + strings.Index(label, "-----END "))
	}
}

// keyLinesAbove masks the body of a key whose first line is missing, as when a file is read from its middle.
func (f *finder) keyLinesAbove(end int) {
	for byteAt(f.text, end-1) == '\n' && end > 0 {
		last := skipBack(f.text, end, isSpace)
		if end = skipBack(f.text, last, isBase64); end == last || byteAt(f.text, end-1) != '\n' {
			return
		}
		f.mask(span{end, last})
	}
}

// KeyLine returns the offset of a line of a private key that ends a log message, or -1.
// A key that is logged a line at a time has no BEGIN line to give it away. Text masks the full
// lines too, but not a short last line, which outside a log could be any identifier.
func KeyLine(message string) int {
	s := finalBase64(message)
	if word := message[s.start:s.end]; isFullKeyLine(word) || skipBack(message, s.start, isBlank) == 0 && isLastKeyLine(word) {
		return s.start
	}
	return -1
}

// strayKeyLines masks the lines of a key that has neither its BEGIN nor its END line.
func (f *finder) strayKeyLines() {
	// column is where the key starts in the line above, if that was a full line.
	for start, end, column := 0, 0, -1; start < len(f.text); start = end + 1 {
		end = lineEnd(f.text, start)
		line := f.text[start:end]
		s := finalBase64(line)
		word, before := line[s.start:s.end], line[:s.start]
		full := isFullKeyLine(word)
		// Liberty logs each line of standard output and standard error as an entry, of level O or R.
		printed := strings.HasSuffix(before, "  O ") || strings.HasSuffix(before, "  R ")
		alonePadded := len(word) == len(f.text) && len(word) >= 16 && strings.HasSuffix(word, "=")
		if full || s.start == column || (printed || alonePadded) && isLastKeyLine(word) {
			if column < 0 && strings.Contains(f.text[max(0, start-lookAround/4):start], "-----BEGIN ") {
				// The label says whether it is private.
				end = lineEnd(f.text, start+indexOrEnd(f.text[start:], "-----END"))
				continue
			}
			f.mask(span{start + s.start, start + s.end})
		}
		if column = -1; full {
			column = s.start
		}
	}
}

// finalBase64 returns a line's last word if all of it is in base64's alphabet, or else an empty span.
func finalBase64(line string) span {
	end := skipBack(line, len(line), isSpace)
	start := skipBack(line, skipBack(line, end, func(c byte) bool { return c == '=' }), func(c byte) bool { return c != '=' && isBase64(c) })
	if !isSpace(byteAt(line, start-1)) {
		start = end
	}
	return span{start, end}
}

const pemWidth, openSSHWidth, mimeWidth = 64, 70, 76

func isFullKeyLine(word string) bool {
	return (len(word) == pemWidth || len(word) == openSSHWidth || len(word) == mimeWidth) && looksEncoded(word)
}

func isLastKeyLine(word string) bool {
	return len(word) >= 4 && len(word) < mimeWidth && len(word)%2 == 0 && looksEncoded(word)
}

// looksEncoded tells base64 from a number or a digest, which have one case, and from
// a word, a class or a path, whose letters are mostly runs of small ones.
func looksEncoded(word string) bool {
	var small, capital, inRuns, digitsInside int
	for i := range len(word) {
		switch c, next := word[i], byteAt(word, i+1); {
		case isUpper(c):
			capital++
		case isLower(c):
			if small++; isLower(next) || isLower(byteAt(word, i-1)) {
				inRuns++
			}
		case c == '+' || isDigit(c) && isLetter(next):
			digitsInside++
		}
	}
	if strings.HasSuffix(word, "==") {
		return small+capital > 0
	}
	return small > 0 && capital > 0 && (10*inRuns < 6*(small+capital) || digitsInside > len(word)/32)
}
