// Package logtemplate folds log messages that differ only in their variable parts.
//
// Shape masks what is plainly variable in one message, and is cheap enough for
// every line. Merge then looks across the distinct shapes for words that vary.
package logtemplate

import "bytes"

// Wildcard stands for a variable part.
const Wildcard = "<*>"

// maxShape is how much of a message's first line decides its shape.
const maxShape = 400

const (
	inWord = 1 << iota
	isDigit
	notHex
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch lower := c | 0x20; {
		case c >= '0' && c <= '9':
			table[c] = inWord | isDigit
		case lower >= 'a' && lower <= 'f', c == '-':
			table[c] = inWord
		case lower >= 'g' && lower <= 'z', c == '_', c == '.', c >= 0x80:
			table[c] = inWord | notHex
		}
	}
	return table
}()

// Shape returns the first line of a message with numbers, addresses and identifiers
// masked. Message IDs such as CWWKE0001I stay. Redact the message first.
func Shape(message string) string { return string(AppendShape(nil, []byte(message))) }

// AppendShape is Shape for a hot loop.
func AppendShape(shape, message []byte) []byte {
	message = firstLine(message)
	copied, masked := 0, false
	for i := 0; i < len(message); i++ {
		start, kinds := i, uint8(0)
		for ; i < len(message) && classes[message[i]] != 0; i++ {
			kinds |= classes[message[i]]
		}
		const shortestHash = 8
		if kinds&isDigit == 0 && (kinds&notHex != 0 || i-start < shortestHash) {
			continue
		}
		word := message[start:i]
		if isMessageID(word) {
			continue
		}
		if word[0] >= 0x80 || word[len(word)-1] >= 0x80 {
			shape = appendUnspaced(append(shape, message[copied:start]...), word)
		} else if joined := masked && start == copied+1 && isJoiner(message[copied]); !joined {
			shape = append(append(shape, message[copied:start]...), Wildcard...)
		}
		copied, masked = i, true
	}
	return append(shape, message[copied:]...)
}

func firstLine(message []byte) []byte {
	if len(message) > maxShape {
		message = message[:maxShape]
		if space := bytes.LastIndexByte(message, ' '); space > maxShape/2 {
			message = message[:space]
		}
	}
	if end := bytes.IndexByte(message, '\n'); end >= 0 {
		return message[:end]
	}
	return message
}

// isJoiner reports whether two variables around c are one, as in 10:15:00 or 10.0.0.1:80.
func isJoiner(c byte) bool { return c == ':' || c == ',' || c == '+' || c == '/' }

// appendUnspaced masks only the numbers, since Chinese and Japanese put no spaces around them.
func appendUnspaced(shape, word []byte) []byte {
	inNumber := false
	for _, c := range word {
		wasInNumber := inNumber
		if inNumber = classes[c]&isDigit != 0 || wasInNumber && c < 0x80; !inNumber {
			shape = append(shape, c)
		} else if !wasInNumber {
			shape = append(shape, Wildcard...)
		}
	}
	return shape
}

// isMessageID knows IBM's (SQL0911N, J2CA0045E, CPF4131) and Oracle's (ORA-00942).
func isMessageID(word []byte) bool {
	if len(word) < 7 || len(word) > 10 || word[0] < 'A' || word[0] > 'Z' {
		return false
	}
	switch string(word[:3]) {
	case "ORA", "CPF", "MCH", "SQL":
		return true
	}
	last := len(word) - 1
	return bytes.IndexByte([]byte("AEINOW"), word[last]) >= 0 && word[last-5] >= 'A' && word[last-5] <= 'Z' &&
		len(bytes.Trim(word[last-4:last], "0123456789")) == 0
}
