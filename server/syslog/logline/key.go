package logline

import (
	"bytes"
	"slices"

	"github.com/triage-mcp/triage-mcp/server/redact"
)

// MaskKeyLine masks a line of a private key at the end of a message. A key that is logged
// a line at a time has no BEGIN line to give it away, and package redact knows its lines
// only when they stand alone, without what a logger puts before them.
func MaskKeyLine(message []byte) []byte {
	const pemWidth, openSSHWidth, mimeWidth = 64, 70, 76
	for _, width := range [...]int{pemWidth, openSSHWidth, mimeWidth} {
		start := len(message) - width
		if start < 0 || start > 0 && message[start-1] > ' ' || bytes.ContainsAny(message[start:], " .-_:") {
			continue
		}
		if redact.Text(string(message[start:start+pemWidth])) == redact.Mask {
			return append(slices.Clip(message[:start]), redact.Mask...)
		}
	}
	return message
}
